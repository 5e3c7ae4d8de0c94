package call

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/wrap"
)

// realRows opens a query whose rows a capture or middleware has to see, so that the
// engine's own cursor cannot be used.
type realRows struct {
	caller context.Context
	engine engine.Engine
	in     wrap.Incoming
}

func (r realRows) Open(ctx context.Context, s cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	err := checkBefore(ctx, r.engine, engine.Unsent{SQL: s.SQL, Driver: engine.PackageOf(s.Driver), Preparable: s.Stmt == nil, Try: func(sql string) error {
		return cursor.Statement{Conn: s.Conn, SQL: sql, Args: s.Args}.Try(ctx)
	}})
	if err != nil && !errors.Is(err, driver.ErrSkip) {
		return nil, err
	}
	var prepared driver.Stmt
	if err != nil { // what the server will not prepare is sent as it is, and its result is checked
		if stmt, err := drivercall.Prepare(ctx, s.Top, s.SQL); err == nil {
			prepared, s.Stmt = stmt, stmt
		}
	}
	rows := new(recordedRows)
	rows.recorded, err = r.in.RecordQuery(r.caller, s, func() (driver.Rows, error) {
		bare, err := s.Query(ctx)
		if err != nil {
			return nil, err
		}
		rows.Rows.Rows = checked(ctx, r.engine, s, bare)
		return underCapture{rows.Rows, rows}, nil
	})
	if err != nil {
		if prepared != nil {
			_ = prepared.Close() // the query's error says more
		}
		return nil, err
	}
	return &recordedReader{cursor.Reader{Rows: rows, Stmt: prepared}, rows}, nil
}

// recordedRows are a driver's rows, read through any capture until the call begins to stop
// their query. The capture sees neither what is skipped, nor the error that stopping causes.
type recordedRows struct {
	drivercall.Rows
	recorded driver.Rows // the capture's, which lie on underCapture
	stopping bool
	closeErr error
}

func (r *recordedRows) source() drivercall.Rows {
	if r.stopping {
		return r.Rows
	}
	return drivercall.Rows{Rows: r.recorded}
}

func (r *recordedRows) Next(dest []driver.Value) error { return r.source().Next(dest) }
func (r *recordedRows) NextResultSet() error           { return r.source().NextResultSet() }

func (r *recordedRows) Close() error {
	err := r.recorded.Close()
	return cmp.Or(err, r.closeErr)
}

type underCapture struct {
	drivercall.Rows
	above *recordedRows
}

func (u underCapture) Close() error {
	if u.above.closeErr = u.Rows.Close(); u.above.stopping {
		return nil
	}
	return u.above.closeErr
}

type recordedReader struct {
	cursor.Reader
	rows *recordedRows
}

func (r *recordedReader) SkipRow() error {
	r.rows.stopping = true
	return r.Reader.SkipRow()
}
