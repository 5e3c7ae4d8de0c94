package tools

import (
	"context"
	"errors"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/guard"
)

// session is an engine's session and what it must be told at its end.
type session struct {
	engine.Session
	sent guard.Statement
}

// transact runs fn in a transaction on a borrowed connection, and rolls back
// whatever fn has not committed. caveat is that of [engine.Session.End].
func (s *source) transact(ctx context.Context, write bool, fn func(*session) error) (caveat string, err error) {
	inner, err := s.begin(ctx, write)
	if err != nil {
		return "", err
	}
	tx := &session{Session: inner}
	end := func(stopped bool) string {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engine.StopTimeout)
		defer cancel()
		return tx.End(ctx, engine.Ending{Statement: tx.sent, Stopped: stopped})
	}
	returned := false
	defer func() {
		if !returned {
			endAfterPanic(func() { end(true) })
		}
	}()
	err = fn(tx)
	returned = true
	failure, _ := errors.AsType[*envelope.Error](err)
	return end(err != nil && ctx.Err() != nil || failure != nil && failure.Code == envelope.ResultTooLarge), err
}

// endAfterPanic does not wait long for end. A driver that panics in a query
// leaves database/sql holding a lock, for which closing the connection waits for ever.
func endAfterPanic(end func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }() // the first panic is the one reported
		end()
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

// begin passes over pooled connections that have died, as database/sql does for
// its own calls. Nothing of the caller's has run yet, so that is safe for writes too.
func (s *source) begin(ctx context.Context, write bool) (engine.Session, error) {
	for retries := s.DB.Stats().Idle; ; retries-- {
		conn, err := s.DB.Conn(ctx)
		if err != nil {
			return nil, connectError{err}
		}
		tx, err := s.engine.Tools.Begin(ctx, s.DB, conn, write)
		if err == nil || retries <= 0 || dberror.Failure(ctx, err).Code != envelope.ConnectionFailed {
			return tx, err
		}
	}
}

// connectError marks a failure from before the call had a connection.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

// browse runs fn on the source's catalog, in a read-only transaction.
func (s *source) browse(ctx context.Context, fn func(*browser) error) error {
	_, err := s.transact(ctx, false, func(tx *session) error {
		return fn(&browser{catalog: s.engine.Tools.Catalog, tx: tx})
	})
	return err
}
