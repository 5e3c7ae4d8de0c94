package call

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"sync/atomic"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/wrap"
)

// This file serves the statements that reach a wrapped connection while a call is being sent.
// Middleware may have changed the text of the call's own, and hooks may send others under its
// context. So each is watched, and identify.go tells afterwards which one was the call's.

var _ wrap.Call = (*Call)(nil)

// served is a statement that a wrapped connection has handed to a call.
type served struct {
	sql    string
	engine engine.Engine
	copier cursor.Copier // its Watch is nil if the statement was never sent
	err    error
	asked  atomic.Bool // somebody has asked for its columns or its count

	values  cursor.Values // of a query
	standIn *standIn      // set if a query's sender has got that in place of real rows
	result  driver.Result // of an Exec
}

// Sending implements [wrap.Call].
func (c *Call) Sending() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sending
}

func (c *Call) setSending(sending bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sending = sending
}

func (c *Call) note(s *served) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sending {
		c.served = append(c.served, s)
	}
}

// ServeQuery implements [wrap.Call]. Only a query with exactly the call's SQL gets
// stand-in rows, since whoever sent any other may expect real ones.
func (c *Call) ServeQuery(ctx context.Context, in wrap.Incoming) (rows driver.Rows, err error) {
	in.Statement.InTransaction = c.inTransaction
	this := &served{sql: in.Statement.SQL, engine: c.options.EngineFor(in.Engine)}
	defer func() {
		this.err = err
		c.note(this)
	}()
	if this.values, err = engine.Types(wrap.Plain(ctx), this.engine, in.Statement); err != nil {
		return nil, err
	}
	if c.returnsRows && this.sql == c.sql && c.reserveStandIn() {
		return c.openStandIn(ctx, this, in)
	}
	if err := refuseScript(this.engine, this.sql); err != nil {
		return nil, err
	}
	if err := engine.Query(wrap.Plain(ctx), this.engine, realRows{ctx, this.engine, in}, in.Statement, &this.copier); err != nil {
		return nil, err
	}
	reader := this.copier.Cursor.(*recordedReader)
	return &servedRows{Rows: drivercall.Rows{Rows: reader.Rows}, reader: reader, of: this}, nil
}

// ServeExec implements [wrap.Call].
func (c *Call) ServeExec(ctx context.Context, in wrap.Incoming) (driver.Result, error) {
	this := &served{sql: in.Statement.SQL, engine: c.options.EngineFor(in.Engine)}
	defer c.note(this)
	result, err := in.RecordExec(ctx, func() (driver.Result, error) {
		if this.copier.Watch, this.err = engine.Watch(wrap.Plain(ctx), this.engine, in.Statement); this.err == nil {
			this.result, this.err = engine.Exec(this.copier.Watch, func(context.Context) (driver.Result, error) {
				return engine.Run(this.copier.Watch, this.engine, in.Statement)
			})
		}
		return this.result, this.err
	})
	if err != nil {
		return nil, err
	}
	return servedResult{result, this}, nil
}

type servedResult struct {
	driver.Result
	of *served
}

func (r servedResult) RowsAffected() (int64, error) {
	r.of.asked.Store(true)
	return r.Result.RowsAffected()
}

// servedRows are a driver's rows, whose statement is stopped if they are closed early.
type servedRows struct {
	drivercall.Rows
	of     *served
	reader *recordedReader
	answer error
}

func (r *servedRows) Columns() []string {
	r.of.asked.Store(true)
	return r.Rows.Columns()
}

//nolint:errorlint // io.EOF ends rows only when it is not wrapped, as in database/sql
func (r *servedRows) Next(dest []driver.Value) error {
	err := r.Rows.Next(dest)
	if err != nil && (err != io.EOF || !r.HasNextResultSet()) {
		r.answer = err
	}
	return err
}

func (r *servedRows) NextResultSet() error {
	r.answer = r.Rows.NextResultSet()
	return r.answer
}

func (r *servedRows) Close() error { return forMiddleware(r.of.copier.Watch.Close(r.reader, r.answer)) }

// forMiddleware leaves out what is no failure to whoever has closed rows early.
func forMiddleware(err error) error {
	if errors.Is(err, cursor.ErrUnread) {
		return nil
	}
	return err
}

// overServedRows reads, through database/sql, rows that are servedRows beneath.
// It leaves the draining to their Close, since database/sql reads nothing once
// the caller's context has ended.
type overServedRows struct{ cursor.SQLRows }

func (*overServedRows) SkipRow() error { return cursor.ErrUnread }
