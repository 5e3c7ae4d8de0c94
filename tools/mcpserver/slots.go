package mcpserver

import (
	"context"
	"errors"
	"sync"
	"time"
)

// slots bound the calls that run at once: all of them together, and each caller's.
type slots struct {
	all   chan struct{}
	share int

	mu     sync.Mutex
	shares map[callerKey]*share // of the callers that have a call running or waiting
}

type share struct {
	taken chan struct{}
	calls int
}

func newSlots(total, each int) *slots {
	return &slots{all: make(chan struct{}, total), share: each, shares: map[callerKey]*share{}}
}

// join returns the caller's share, which is kept until leave is called.
func (s *slots) join(caller callerKey) (taken chan struct{}, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.shares[caller]
	if own == nil {
		own = &share{taken: make(chan struct{}, s.share)}
		s.shares[caller] = own
	}
	own.calls++
	return own.taken, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		own.calls--
		if own.calls == 0 {
			delete(s.shares, caller)
		}
	}
}

var errBusy = errors.New("no slot came free in time")

// acquire waits for a slot. It fails with errBusy after maxWait, or with ctx's error.
func (s *slots) acquire(ctx context.Context, caller callerKey, maxWait time.Duration) (release func(), err error) {
	own, leave := s.join(caller)
	deadline := time.Now().Add(maxWait)
	// The caller's own share comes first, so that its backlog waits outside the common queue.
	if err := take(ctx, own, deadline); err != nil {
		leave()
		return nil, err
	}
	if err := take(ctx, s.all, deadline); err != nil {
		<-own
		leave()
		return nil, err
	}
	return func() {
		<-s.all
		<-own
		leave()
	}, nil
}

func take(ctx context.Context, taken chan<- struct{}, deadline time.Time) error {
	select {
	case taken <- struct{}{}: // most calls need no timer
		return nil
	default:
	}
	select {
	case taken <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(deadline)):
		return errBusy
	}
}
