package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
)

// bounded has pgx refuse a row that is over the call's limit by its length alone,
// before any memory is spent on it. That costs the connection. Beside an error,
// open may return a cursor that knows the columns.
func (s *session) bounded(ctx context.Context, open func() (cursor.Cursor, error)) (cursor.Cursor, error) {
	if s.pgx == nil || s.MaxRowBytes == 0 {
		return open()
	}
	b := s.limitMessages(ctx)
	var err error
	b.rows, err = open()
	if err != nil && b.passes(err) {
		_ = b.Close() // err says more
		return nil, err
	}
	return b, nil
}

// boundedExec is [session.bounded] for a statement without rows, whose error or
// warning can quote a huge value. It cannot serve under middleware, since pgx's own
// Exec reports such a refusal only as a closed connection.
func (s *pipelinedSession) boundedExec(ctx context.Context, exec func() (driver.Result, error)) (driver.Result, error) {
	if s.MaxRowBytes == 0 {
		return exec()
	}
	b := s.limitMessages(ctx)
	defer b.Close() // with no rows it cannot fail
	result, err := exec()
	if b.passes(err) {
		return result, err
	}
	if err := b.awaitEnd(); err != nil {
		return nil, err
	}
	return nil, &envelope.Error{Code: envelope.ResultTooLarge, Summary: fmt.Sprintf(
		"the server's error or warning about the statement is over the limit of %d bytes, so it probably quotes a long value.", s.MaxRowBytes)}
}

// limitMessages has pgx refuse a server's message over MaxRowBytes, until the returned cursor is closed.
func (s *session) limitMessages(ctx context.Context) *boundedCursor {
	b := &boundedCursor{ctx: ctx, conn: s.pgx, ownLimit: stateOf(s.pgx).maxMessage}
	if b.ownLimit == 0 || s.MaxRowBytes < b.ownLimit {
		s.pgx.PgConn().Frontend().SetMaxBodyLen(s.MaxRowBytes)
	}
	return b
}

type boundedCursor struct {
	ctx      context.Context
	conn     *pgx.Conn
	ownLimit int           // the application's
	rows     cursor.Cursor // may be nil if the first row was too large
	columns  []cursor.Column
	refused  bool
}

// passes reports whether err is anything but pgx's refusal of a row, and notes if it is not.
func (b *boundedCursor) passes(err error) bool {
	_, b.refused = errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	return !b.refused
}

func (b *boundedCursor) Columns(p *cursor.Plan) []cursor.Column {
	if b.rows != nil {
		b.columns = b.rows.Columns(p)
	}
	return b.columns
}

// onlyWideColumn returns the index of the one column whose values can be large, or -1.
func (b *boundedCursor) onlyWideColumn() int {
	found := -1
	for i, c := range b.columns {
		switch c.Type {
		case envelope.TypeInteger, envelope.TypeDecimal, envelope.TypeFloat, envelope.TypeBoolean, envelope.TypeDate, envelope.TypeTimestamp, envelope.TypeInstant:
		default:
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

func (b *boundedCursor) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	if !b.refused {
		if row, err := b.rows.AppendRow(dst, keys); b.passes(err) {
			return row, err
		}
	}
	return nil, &cursor.RowTooLargeError{Widest: b.onlyWideColumn()}
}

func (b *boundedCursor) SkipRow() error {
	if !b.refused {
		if err := b.rows.SkipRow(); b.passes(err) {
			return err
		}
	}
	return cmp.Or[error](b.awaitEnd(), &cursor.RowTooLargeError{Widest: -1})
}

// awaitEnd waits, once pgx has given up the connection, for the server to close
// its end. That shows that the statement is over.
func (b *boundedCursor) awaitEnd() error {
	select {
	case <-b.conn.PgConn().CleanupDone():
		return nil
	case <-b.ctx.Done():
		return b.ctx.Err()
	}
}

func (b *boundedCursor) NextResultSet() error { return io.EOF }

func (b *boundedCursor) Outcome() (o document.Outcome) {
	if counter, ok := b.rows.(cursor.Counter); ok {
		o = counter.Outcome()
	}
	return o
}

func (b *boundedCursor) Close() (err error) {
	if b.rows != nil {
		err = b.rows.Close()
	}
	b.conn.PgConn().Frontend().SetMaxBodyLen(b.ownLimit)
	return err
}
