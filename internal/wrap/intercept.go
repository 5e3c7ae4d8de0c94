package wrap

import (
	"cmp"
	"context"
	"database/sql/driver"

	"github.com/ngrok/sqlmw"

	"github.com/rowjson/rowjson/internal/capture"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
)

// Interceptor returns the sqlmw interceptor that records one statement.
type Interceptor func(*Captured) sqlmw.Interceptor

// Captured is one statement on its way through a capture's interceptor.
type Captured struct {
	Recorder  *capture.Recorder
	Statement capture.Statement
	// The interceptor also leaves its answer here, because sqlmw wraps what it
	// returns, and so hides methods that drivers have added.
	Rows   driver.Rows
	Result driver.Result
}

// adapter is the connection that sqlmw sits on for one statement, and the driver
// that opens it, since sqlmw wraps only what it has opened itself. It sends that
// statement on its way down, so a captured call never comes back into a conn.
type adapter struct {
	driver.Conn
	query func(context.Context) (driver.Rows, error)
	exec  func(context.Context) (driver.Result, error)
}

func (a *adapter) Open(string) (driver.Conn, error) { return a, nil }

func (a *adapter) QueryContext(ctx context.Context, _ string, _ []driver.NamedValue) (driver.Rows, error) {
	return a.query(ctx)
}

func (a *adapter) ExecContext(ctx context.Context, _ string, _ []driver.NamedValue) (driver.Result, error) {
	return a.exec(ctx)
}

func (r route) intercepted(ctx context.Context, a *adapter) (driver.Conn, *Captured) {
	captured := &Captured{Recorder: r.request.Recorder, Statement: capture.Statement{
		Context:   ctx,
		TxContext: cmp.Or(r.conn.txContext, context.Background()),
		Name:      r.request.Name,
		Engine:    r.conn.engine,
	}}
	a.Conn = r.conn.bare
	conn, _ := sqlmw.Driver(a, r.request.Intercept(captured)).Open("") // an adapter never fails to open
	return conn, captured
}

func (r route) recordQuery(ctx context.Context, s cursor.Statement, send func(context.Context) (driver.Rows, error)) (_ driver.Rows, err error) {
	conn, captured := r.intercepted(ctx, &adapter{query: send})
	if r.request.Recorder.WantsTypes() && !r.oneCell {
		captured.Statement.Values, err = engine.Types(Plain(ctx), r.conn.engine, s, true)
		r.request.Recorder.Note(err)
	}
	if err == nil {
		_, err = conn.(driver.QueryerContext).QueryContext(ctx, r.sql, r.args)
	}
	return captured.Rows, err
}

func (r route) recordExec(ctx context.Context, send func(context.Context) (driver.Result, error)) (driver.Result, error) {
	conn, captured := r.intercepted(ctx, &adapter{exec: send})
	_, err := conn.(driver.ExecerContext).ExecContext(ctx, r.sql, r.args)
	return captured.Result, err
}
