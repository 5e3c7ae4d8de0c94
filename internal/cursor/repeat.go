package cursor

import (
	"context"
	"sync/atomic"
	"time"
)

// repeater sends a statement's cancel again and again, on a goroutine of its own.
type repeater struct {
	answered context.CancelFunc
	done     chan struct{}
	// delivered says that the server has taken a cancel.
	delivered atomic.Bool
	// These are final once done is closed.
	sent, undelivered bool
}

// repeat begins after delay, and goes on until wait is called or ctx ends.
func repeat(ctx context.Context, c Canceler, delay time.Duration) *repeater {
	waiting, answered := context.WithCancel(ctx)
	r := &repeater{answered: answered, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for {
			select {
			case <-waiting.Done():
				return
			case <-time.After(delay):
			}
			delay = min(max(2*delay, firstRepeat), slowestRepeat)
			if c.Connect != nil && c.Connect(waiting) != nil || waiting.Err() != nil {
				continue
			}
			// The statement's answer does not cut a Send short: we have to learn
			// whether the cancel has arrived, or may yet hit the next statement.
			sending, cancel := context.WithTimeout(ctx, answerTime)
			err := c.Send(sending)
			cancel()
			r.sent, r.undelivered = true, r.undelivered || err != nil
			if err == nil {
				r.delivered.Store(true)
			}
		}
	}()
	return r
}

// wait ends the repeating. It reports whether any cancel was sent, and whether
// one of them may still be on its way.
func (r *repeater) wait() (sent, undelivered bool) {
	r.answered()
	<-r.done
	return r.sent, r.undelivered
}
