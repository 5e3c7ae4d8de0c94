package tools

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
	"github.com/rowjson/rowjson/internal/wrap"
)

// cleanupTime is how long after a call's deadline its connection is given up.
const cleanupTime = 4500 * time.Millisecond

// transaction is an engine's session on a borrowed connection. Each of its statements
// runs under a [cursor.Watch], as those of rowjson.Query do.
type transaction struct {
	agent.Session
	source *source
	conn   *sql.Conn
	link   cursor.Conn
	watch  *cursor.Watch  // of the latest statement
	sent   sqltext.Tokens // the caller's statement, once it has been sent
}

// unconfirmedError is the failure of a call whose statement may still be running.
type unconfirmedError struct{ error }

func (e unconfirmedError) Unwrap() error { return e.error }

// connectError marks a failure from before the call had a connection.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

// transact runs fn in a transaction on a borrowed connection, and rolls back
// whatever fn has not committed. caveat is that of [agent.SessionEnd].
func (s *source) transact(ctx context.Context, write bool, fn func(*transaction) error) (caveat string, err error) {
	hiddenNames, err := s.checkHidden(ctx)
	if err != nil {
		return "", err
	}
	cleanup, cancel := cursor.Outlast(ctx, cleanupTime)
	defer cancel()
	o := agent.SessionOptions{
		Write: write, MaxRowBytes: s.maxRowBytes,
		Role: s.caller.role, Settings: s.caller.settings,
		Hidden: s.hidden, HiddenNames: hiddenNames,
	}
	err = drivercall.Retry(s.DB, func() (lost bool, err error) {
		conn, err := s.DB.Conn(ctx)
		if err != nil {
			return false, connectError{err}
		}
		tx := &transaction{source: s, conn: conn}
		if err := tx.begin(ctx, o); err != nil {
			tx.end(cleanup, err)
			// Nothing of the caller's has run yet, so another attempt is safe for a write too.
			return dberror.Failure(ctx, err).Code == envelope.ConnectionFailed, err
		}
		caveat, err = tx.run(cleanup, fn)
		// A session that begins with its first statement finds only then that its connection has died.
		return !write && errors.Is(err, agent.ErrNotBegun), err
	})
	if errors.Is(err, agent.ErrExposed) {
		err = s.exposed()
	}
	return caveat, err
}

// run calls fn, and ends the transaction.
func (tx *transaction) run(cleanup context.Context, fn func(*transaction) error) (caveat string, err error) {
	returned := false
	defer func() {
		if !returned {
			endAfterPanic(func() { tx.end(cleanup, context.Canceled) })
		}
	}()
	err = fn(tx)
	returned = true
	end := tx.end(cleanup, err)
	if err != nil && end.Failure != nil {
		err = end.Failure
	}
	if err != nil && tx.watch != nil && !tx.watch.Confirmed() {
		err = unconfirmedError{err}
	}
	return end.Caveat, err
}

// endAfterPanic calls end, and waits a second at most. A driver that panics in a query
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

func (tx *transaction) begin(ctx context.Context, o agent.SessionOptions) error {
	err := tx.conn.Raw(func(top any) error {
		tx.link = wrap.Link(top.(driver.Conn), tx.source.DB)
		return nil
	})
	if err != nil {
		return err
	}
	o.SQLConn, o.Conn = tx.conn, tx.link
	if deadline, ok := ctx.Deadline(); ok {
		o.Timeout = time.Until(deadline)
	}
	return agent.OwnFailure("begin the call's transaction", tx.watched(ctx, func(ctx context.Context) (err error) {
		tx.Session, err = tx.source.agent.Begin(ctx, o)
		return err
	}))
}

// end returns the connection to its pool as it was, or closes it. err is the
// result of the call so far.
func (tx *transaction) end(cleanup context.Context, err error) (end agent.SessionEnd) {
	tx.finishWatch(err)
	if tx.Session != nil {
		end = tx.End(cleanup, tx.sent)
	}
	if !end.Reusable {
		_ = tx.conn.Raw(func(any) error { return driver.ErrBadConn }) // which has database/sql close it
	}
	_ = tx.conn.Close()
	return end
}

func (tx *transaction) finishWatch(err error) {
	if tx.watch != nil {
		_ = tx.watch.Finish(err) // if it has sent a cancel, the next statement finds the context ended
	}
}

// startWatch ends the watch of the statement before, and starts one for the next.
func (tx *transaction) startWatch(ctx context.Context, query string) error {
	tx.finishWatch(nil)
	return tx.conn.Raw(func(any) error {
		watch, err := engine.Watch(ctx, tx.source.engine, cursor.Statement{Conn: tx.link, SQL: query})
		if err == nil {
			tx.watch = watch
		}
		return err
	})
}

// watched has a watch follow the statements that run sends for the session's own purposes.
func (tx *transaction) watched(ctx context.Context, run func(context.Context) error) error {
	if err := tx.startWatch(ctx, ""); err != nil {
		return err
	}
	err := run(tx.watch.Context())
	tx.finishWatch(err)
	return err
}

// QueryContext runs one of the tools' own queries. It is watched until the
// session's next statement, or its end.
func (tx *transaction) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := tx.startWatch(ctx, query); err != nil {
		return nil, err
	}
	rows, err := tx.Session.QueryContext(tx.watch.Context(), query, args...)
	if err != nil {
		tx.finishWatch(err)
	}
	return rows, err
}

// copyRows adds the rows of the caller's statement to doc.
func (tx *transaction) copyRows(ctx context.Context, doc *document.Writer, query string, args ...driver.NamedValue) (err error) {
	plan := &cursor.Plan{Values: tx.source.engine, Types: doc.Format.IsCSV(), MaxRowBytes: cursor.MaxRowBytes(doc.MaxBytes)}
	tx.finishWatch(nil)
	copier := cursor.Copier{Doc: doc, Plan: plan, RollsBack: true}
	rawErr := tx.conn.Raw(func(any) error {
		err = engine.Query(ctx, tx.source.engine, tx.Session, cursor.Statement{Conn: tx.link, SQL: query, Args: args}, &copier)
		if err == nil {
			err = copier.Copy()
		}
		return nil
	})
	if copier.Watch != nil {
		tx.watch = copier.Watch
	}
	return cmp.Or(rawErr, err)
}

// exec runs a statement of the caller's that returns no rows.
func (tx *transaction) exec(ctx context.Context, query string, args ...driver.NamedValue) (result driver.Result, err error) {
	if err := tx.startWatch(ctx, query); err != nil {
		return nil, err
	}
	rawErr := tx.conn.Raw(func(any) error {
		result, err = engine.Exec(tx.watch, func(ctx context.Context) (driver.Result, error) {
			return tx.Exec(ctx, cursor.Statement{Conn: tx.link, SQL: query, Args: args})
		})
		return nil
	})
	return result, cmp.Or(rawErr, err)
}
