package rowjson

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"

	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/stream"
)

// Querier is met by *sql.DB, *sql.Conn and *sql.Tx, wrapped or not.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Execer is met by *sql.DB, *sql.Conn and *sql.Tx, wrapped or not.
type Execer interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Query runs query and streams its result sets to w as one envelope, in memory
// that does not grow with the number of rows. If w fails, the query is stopped,
// which may end a transaction that q is in.
func Query(ctx context.Context, w io.Writer, q Querier, query string, args ...any) error {
	return plain.Query(ctx, w, q, query, args...)
}

// Exec runs a statement that returns no rows, and writes an envelope with its
// rowsAffected and lastInsertId to w. On a wrapped driver, the end of ctx stops
// the statement on the server too, unless it has just finished.
func Exec(ctx context.Context, w io.Writer, e Execer, query string, args ...any) error {
	return plain.Exec(ctx, w, e, query, args...)
}

// Query is [Query] with s's options. A passed limit undoes no write, and a
// transaction that q is in survives it, except on Trino.
func (s *Streamer) Query(ctx context.Context, w io.Writer, q Querier, query string, args ...any) error {
	_, pooled := q.(interface{ Driver() driver.Driver })
	job := &stream.Job{
		Context:  ctx,
		SQL:      query,
		Keep:     !pooled && s.options.Limited(),
		Captured: recorderOf(ctx).Active(),
	}
	if db, ok := q.(*sql.DB); ok {
		_, job.Wrapped = db.Driver().(*wrappedDriver)
	}
	var doc document.Writer
	doc.Stream(ctx, w, s.optionsFor(queryTool))
	return doc.Finish(dberror.Failure(ctx, job.Run(&doc, q, args)))
}

// Exec is [Exec] with s's options. The limits do not apply: a statement that
// has run is never reported as failed.
func (s *Streamer) Exec(ctx context.Context, w io.Writer, e Execer, query string, args ...any) error {
	switch {
	case ctx.Done() == nil:
	case recorderOf(ctx).Active():
		ctx = context.WithValue(ctx, stream.BelowCapture{}, stream.Stoppable{})
	default:
		ctx = context.WithValue(ctx, stream.Key{}, stream.Stoppable{})
	}
	result, err := e.ExecContext(ctx, query, args...)
	var doc document.Writer
	doc.Stream(ctx, w, document.Options{Tool: s.optionsFor(execTool).Tool})
	if err == nil {
		doc.Statement(engine.Of(result).Outcome(query, result))
	}
	return doc.Finish(dberror.Failure(ctx, err))
}
