package wrap

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/engine"
)

// standIn is what database/sql gets for the rows of a call that reads them itself.
// database/sql thus still owns the pool, the retries and the locks. There are no
// columns, and each Next fills one buffer of the document.
type standIn Call

func (s *standIn) Columns() []string         { return nil }
func (s *standIn) Next([]driver.Value) error { return s.copier.Fill() }
func (s *standIn) Close() error              { return forMiddleware(s.copier.Close()) }

// watchedRows are a driver's rows, whose statement is stopped if they are closed early.
type watchedRows struct {
	drivercall.Rows
	copier cursor.Copier // for its Watch and its Cursor; it copies nothing
	answer error
}

// openWatched returns rows even if it fails, for their Watch.
func openWatched(ctx context.Context, e engine.Engine, r route, s cursor.Statement) (*watchedRows, error) {
	rows := new(watchedRows)
	open := engine.OpenerFunc(func(watched context.Context, s cursor.Statement, _ *cursor.Plan) (_ cursor.Cursor, err error) {
		if r.captured {
			rows.Rows.Rows, err = r.recordQuery(ctx, s, func(context.Context) (driver.Rows, error) { return s.Query(watched) })
		} else {
			rows.Rows.Rows, err = s.Query(watched)
		}
		return &cursor.Reader{Rows: rows.Rows.Rows}, err
	})
	return rows, engine.Query(Plain(ctx), e, open, s, &rows.copier)
}

//nolint:errorlint // io.EOF ends rows only when it is not wrapped, as in database/sql
func (r *watchedRows) Next(dest []driver.Value) error {
	err := r.Rows.Next(dest)
	if err != nil && (err != io.EOF || !r.HasNextResultSet()) {
		r.answer = err
	}
	return err
}

func (r *watchedRows) NextResultSet() error {
	r.answer = r.Rows.NextResultSet()
	return r.answer
}

func (r *watchedRows) Close() error {
	return forMiddleware(r.copier.Watch.Close(r.copier.Cursor, r.answer))
}

// forMiddleware leaves out what is no failure to whoever has closed rows early.
func forMiddleware(err error) error {
	if errors.Is(err, cursor.ErrUnread) {
		return nil
	}
	return err
}

// overWatchedRows reads, through database/sql, rows that are watchedRows beneath.
// It leaves the draining to their Close, since database/sql reads nothing once
// the caller's context has ended.
type overWatchedRows struct{ cursor.SQLRows }

func (*overWatchedRows) SkipRow() error { return cursor.ErrUnread }
