package console

import "context"

// UnlessDone leaves work behind if ctx ends first. It is for work that cannot be
// cancelled and whose only effect is its result, such as a read of standard input.
func UnlessDone[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var none, result T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = work()
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
