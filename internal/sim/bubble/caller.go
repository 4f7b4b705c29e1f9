package bubble

import "context"

type callerKey struct{}

// WithCaller numbers whoever dials with the context, so that the order of callers that act at one moment is no race.
func WithCaller(ctx context.Context, number int) context.Context {
	return context.WithValue(ctx, callerKey{}, number)
}

// Caller returns the number from [WithCaller], or 0.
func Caller(ctx context.Context) int {
	number, _ := ctx.Value(callerKey{}).(int)
	return number
}
