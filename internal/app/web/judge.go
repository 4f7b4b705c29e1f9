package web

import (
	"context"

	"github.com/isrsim/isrsim/internal/app/challenge"
)

// judgeRequest asks for the verdict on an answer to a challenge.
type judgeRequest struct {
	Text string `json:"text"`
}

func (r judgeRequest) answer(ctx context.Context) (*challenge.Verdict, error) {
	s, _, err := sideOf(r.Text, "")
	if err != nil {
		return nil, err
	}
	return challenge.Judge(ctx, s)
}
