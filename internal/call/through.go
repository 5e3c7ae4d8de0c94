package call

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"reflect"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/private"
	"github.com/rowjson/rowjson/internal/wrap"
)

// This file sends a call's statement through a Querier's or an Execer's own method. A wrapped
// connection on the way hands it back to the call, in serve.go. If there is none, the statement
// is watched and checked from up here, as closely as the driver can be reached.

func (c *Call) sendThrough(target any, to destination) (err error) {
	e := c.options.EngineFor(to.engine)
	c.driverPath = to.driver
	if to.bare {
		if err := c.checkThrough(e, target); err != nil {
			return err
		}
	}
	var outside *cursor.Watch
	if !to.wrapped {
		// Check as late as possible: if database/sql is the first to see that the context has
		// ended, the watch cannot tell that nothing was sent, and reports the stop as unconfirmed.
		if outside, err = engine.Watch(c.ctx, e, cursor.Statement{SQL: c.sql, InTransaction: c.inTransaction}); err != nil {
			return err
		}
		defer func() { _ = outside.Finish(cursor.ErrPanicked) }() // it counts only if nothing else has finished it
	}
	if c.returnsRows {
		err = c.queryThrough(target.(Querier), outside)
	} else {
		err = c.execThrough(target.(Execer), outside)
	}
	if served := c.copier.Watch != outside || to.wrapped && c.served != nil; err != nil || to.bare || served {
		return err
	}
	// The engine was not known in time to refuse the statement, but its result can be refused.
	return c.checkThrough(c.engine, target)
}

// checkThrough has e check the call's statement, with queries of its own through target.
func (c *Call) checkThrough(e engine.Engine, target any) error {
	ctx := wrap.Plain(c.ctx)
	return checkBefore(ctx, e, engine.Unsent{SQL: c.sql, Exec: !c.returnsRows, Driver: c.driverPath, Try: func(query string) error {
		if !c.returnsRows {
			_, err := target.(Execer).ExecContext(ctx, query, c.args...)
			return err
		}
		rows, err := target.(Querier).QueryContext(ctx, query, c.args...)
		if err != nil {
			return err
		}
		return cmp.Or(rows.Close(), rows.Err())
	}})
}

// whileSending calls send with the context that leads a wrapped connection to c.
func (c *Call) whileSending(outside *cursor.Watch, send func(context.Context)) {
	request := *c.request
	request.Call = c
	if outside != nil {
		request.Context = outside.Context()
	}
	c.setSending(true)
	defer c.setSending(false)
	c.lostToPanic = true
	send(&request)
	c.lostToPanic = false
}

func (c *Call) execThrough(e Execer, outside *cursor.Watch) (err error) {
	var result driver.Result
	run := func(context.Context) (result driver.Result, err error) {
		c.whileSending(outside, func(ctx context.Context) { result, err = e.ExecContext(ctx, c.sql, c.args...) })
		if err == nil && isHollow(result) {
			result = nil
		}
		return result, err
	}
	if outside == nil {
		result, err = run(c.ctx)
	} else {
		result, err = engine.Exec(outside, run)
	}
	if own := c.ownExec(result, err, outside); own != nil {
		c.engine, c.copier.Watch = own.engine, own.copier.Watch
		c.addResult(own.sql, own.result, err)
		return err
	}
	c.engine, c.copier.Watch = c.options.EngineFor(engine.Of(result)), outside
	if err == nil {
		c.addOutcome(engine.CheckedOutcome(c.engine, c.sql, result, func(query string) error {
			_, err := e.ExecContext(wrap.Plain(c.ctx), query)
			return err
		}))
	}
	return err
}

// isHollow reports whether database/sql has wrapped a nil result, whose methods would
// panic. modernc.org/sqlite gives one for SQL that holds no statement.
func isHollow(result sql.Result) bool {
	v := reflect.ValueOf(result)
	return v.Kind() == reflect.Struct && v.Type().PkgPath() == "database/sql" && private.Only[driver.Result](result) == nil
}

func (c *Call) queryThrough(q Querier, outside *cursor.Watch) (err error) {
	var rows *sql.Rows
	c.whileSending(outside, func(ctx context.Context) { rows, err = q.QueryContext(ctx, c.sql, c.args...) }) //nolint:rowserrcheck // its cursor does
	if err != nil {
		if outside != nil {
			_ = outside.Finish(err) // which returns err
		}
		c.copier.Watch = outside
		if own := c.ownFailure(err, outside); own != nil {
			c.copier.Watch = own.copier.Watch
		}
		return err
	}
	own := c.ownRows(rows)
	if own == nil {
		return c.copyUnserved(rows, outside)
	}
	c.plan.Values, c.copier.Watch = own.values, own.copier.Watch
	if own.standIn != nil {
		c.copier.Cursor = own.copier.Cursor // so that the call is not tried again
		return own.copier.Err(own.standIn.pump(rows))
	}
	c.copier.Cursor = &overServedRows{cursor.SQLRows{Rows: rows, Beneath: rowsBeneath(rows)}}
	return c.copier.Copy()
}

// copyUnserved copies rows that have come from a driver that is not wrapped.
func (c *Call) copyUnserved(rows *sql.Rows, w *cursor.Watch) error {
	c.engine, c.driverPath = c.options.EngineFor(engine.Of(rows)), engine.PackageOf(rows)
	s := cursor.Statement{SQL: c.sql, InTransaction: c.inTransaction}
	if w == nil { // the Querier has not passed the context on
		w = cursor.Start(c.ctx, s, cursor.Canceler{})
	}
	c.plan.Values, c.copier.Watch = c.engine, w
	beneath := rowsBeneath(rows)
	c.copier.Cursor = &cursor.SQLRows{Rows: rows, Beneath: beneath}

	l, leased := leaseOf(rows)
	if leased {
		defer l.release()
		s.Conn = wrap.Link(l.top, nil)
		s.Args, _ = drivercall.Convert(nil, l.top, nil, c.args) // none if the Querier has its own way with them
	}
	var canceler cursor.Canceler
	if stopper, ok := c.engine.(engine.RowsStopper); ok {
		canceler = stopper.RowsCanceler(s.Driver, beneath)
	}
	w.Adopt(c.engine.Syntax(), c.engine.Location(), canceler)

	switch _, checks := c.engine.(engine.Checker); {
	case checks && leased && beneath != nil:
		reader := &cursor.Reader{Rows: checked(w.Context(), c.engine, s, beneath)}
		c.copier.Cursor = &leasedRows{lockedCursor{reader, l.lock}, l, rows}
	case checks && rows.Err() == nil:
		_ = w.Close(c.copier.Cursor, nil) // the failure below says more
		return dberror.New(envelope.InternalError, "the query cannot be checked on this connection: pass a *sql.DB, or use a +json driver", nil)
	case leased:
		l.release()
	}
	return c.copier.Copy()
}

// rowsBeneath returns the driver's rows under rows, or nil.
func rowsBeneath(rows *sql.Rows) driver.Rows { return private.Only[driver.Rows](rows) }

// leasedRows reads the driver's rows under a *sql.Rows. Its own Next would give the
// connection back at their end, before the engine could check the query.
type leasedRows struct {
	lockedCursor
	lease *lease
	rows  *sql.Rows
}

func (r *leasedRows) Close() error {
	r.lease.release()
	return r.rows.Close()
}
