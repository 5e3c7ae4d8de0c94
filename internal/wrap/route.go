package wrap

import (
	"context"
	"database/sql/driver"

	"github.com/rowjson/rowjson/internal/cursor"
)

// route is the way that one statement takes to the driver.
type route struct {
	conn *conn
	stmt *stmt // nil if the SQL goes straight to the connection
	sql  string
	args []driver.NamedValue

	request  *Request
	call     *Call // set if the statement is to be watched for a Query or an Exec
	captured bool  // it goes through a capture's interceptor
	oneCell  bool  // its answer is an envelope in one cell
}

// route is the one place that decides how a statement runs. That is decided when it
// runs, so one that was prepared earlier can be captured.
func (c *conn) route(ctx context.Context, s *stmt, sql string, args []driver.NamedValue) route {
	request := requestOf(ctx)
	r := route{conn: c, stmt: s, sql: sql, args: args, request: request, captured: request.Recorder.Active()}
	if request.call != nil && request.call.isSending() {
		r.call = request.call
	}
	r.oneCell = c.oneCell && request.call == nil && !request.plain
	return r
}

// query runs a statement that returns rows.
func (r route) query(ctx context.Context) (driver.Rows, error) {
	s, err := r.statement(ctx)
	switch {
	case r.oneCell && r.captured:
		return r.captureCell(ctx, s, err)
	case r.oneCell:
		return r.conn.queryIntoCell(ctx, s, err)
	case err != nil:
		r.request.Recorder.Note(err)
		return nil, err
	case r.call != nil:
		return r.call.query(ctx, r, s)
	case r.captured:
		return r.captureQuery(ctx, s)
	}
	return s.Query(ctx)
}

// exec runs a statement that returns no rows.
func (r route) exec(ctx context.Context) (driver.Result, error) {
	s, err := r.statement(ctx)
	switch {
	case err != nil:
		r.request.Recorder.Note(err)
		return nil, err
	case r.captured:
		return r.captureExec(ctx, s)
	case r.call != nil:
		return r.call.exec(ctx, r.conn.engine, s)
	}
	return s.Exec(ctx)
}

func (r route) statement(ctx context.Context) (_ cursor.Statement, err error) {
	s := cursor.Statement{Conn: r.conn.link, SQL: r.sql, Args: r.args}
	if r.stmt != nil {
		err = r.stmt.ready(ctx, r.args)
		s.Stmt = r.stmt.bare
	}
	return s, err
}

// The captured routes are functions of their own, because their closures would
// otherwise move every statement to the heap, captured or not.

func (r route) captureQuery(ctx context.Context, s cursor.Statement) (driver.Rows, error) {
	return r.recordQuery(ctx, s, func(ctx context.Context) (driver.Rows, error) { return s.Query(uncaptured(ctx)) })
}

func (r route) captureCell(ctx context.Context, s cursor.Statement, unprepared error) (driver.Rows, error) {
	return r.recordQuery(ctx, s, func(ctx context.Context) (driver.Rows, error) { return r.conn.queryIntoCell(ctx, s, unprepared) })
}

func (r route) captureExec(ctx context.Context, s cursor.Statement) (driver.Result, error) {
	return r.recordExec(ctx, func(ctx context.Context) (driver.Result, error) {
		if r.call != nil {
			return r.call.exec(ctx, r.conn.engine, s)
		}
		return s.Exec(uncaptured(ctx))
	})
}

// uncaptured keeps a second wrapper beneath this one from recording a statement again.
func uncaptured(ctx context.Context) context.Context { return &Request{Context: ctx} }
