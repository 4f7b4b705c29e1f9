package ack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/ack"
	"github.com/isrsim/isrsim/kafka"
)

func TestLevelSpellings(t *testing.T) {
	for _, c := range []struct {
		text, name string
		level      ack.Level
		wire       int16
	}{
		{"ALL", "all", ack.All, -1}, {"-1", "all", ack.All, -1},
		{"0", "0", ack.None, 0}, {"1", "1", ack.Leader, 1}, {"2", "2", 2, 2},
	} {
		level, err := ack.Parse(c.text)
		require.NoError(t, err)
		assert.Equal(t, c.level, level)
		assert.Equal(t, c.wire, level.Wire())
		assert.Equal(t, c.name, level.String())
		assert.True(t, level.Valid())
	}
	for _, text := range []string{"", "-2", "some", "40000"} {
		_, err := ack.Parse(text)
		assert.ErrorIs(t, err, kafka.ErrInvalidRequiredAcks, text)
	}
	assert.False(t, ack.Level(-1).Valid())
}

func TestOnlyAllNeedsMinISR(t *testing.T) {
	assert.Equal(t, kafka.ErrNotEnoughReplicas, ack.Admit(ack.All, 1, 2))
	assert.Equal(t, kafka.NoError, ack.Admit(ack.All, 2, 2))
	for _, level := range []ack.Level{ack.None, ack.Leader, 2} {
		assert.Equal(t, kafka.NoError, ack.Admit(level, 1, 2))
	}
}
