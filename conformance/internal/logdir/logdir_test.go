package logdir_test

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isrsim/isrsim/conformance/internal/logdir"
	"github.com/isrsim/isrsim/conformance/internal/rpc"
	"github.com/isrsim/isrsim/log"
)

func batch(offset uint64, values ...string) []byte {
	var records []log.Record
	for _, value := range values {
		records = append(records, log.Record{Value: []byte(value)})
	}
	data := rpc.RecordBatch(records)
	binary.BigEndian.PutUint64(data, offset)
	return data
}

func TestReadingAndPowerLoss(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, data ...[]byte) logdir.Log {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), slices.Concat(data...), 0o644))
		l, err := logdir.Read(dir)
		require.NoError(t, err)
		return l
	}
	write("leader-epoch-checkpoint", []byte("0\n2\n0 5\n3 7\n"))
	write("00000000000000000005.log", batch(5, "a", "b"))
	kept := batch(7, "c")
	flushed := write("00000000000000000007.log", kept, batch(8, "truncated since"))
	flushed.Batches = flushed.Batches[1:] // a segment that has rolled is safe without a flush

	l := write("00000000000000000007.log", kept, batch(8, "d", "e"), batch(10, "half written")[:30])
	assert.Equal(t, []int64{5, 7, 10}, []int64{l.Start, l.Active, l.LEO})
	assert.Equal(t, []log.EpochStart{{Epoch: 0, Offset: 5}, {Epoch: 3, Offset: 7}}, l.Epochs)
	assert.Equal(t, []logdir.Record{{Offset: 8, Value: []byte("d")}, {Offset: 9, Value: []byte("e")}}, l.Batches[2].Records)

	require.NoError(t, l.CutBack(flushed))
	l, err := logdir.Read(dir)
	require.NoError(t, err)
	assert.EqualValues(t, 8, l.LEO)
	assert.Len(t, l.Batches, 2)

	_, err = logdir.Read(filepath.Join(dir, "absent"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}
