package agent

import (
	"cmp"
	"context"
	"io"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
)

// wrap takes the result of opening a cursor, which may know its columns even beside an
// error. The cursor that it returns reports a row that pgx has refused as too large.
func (l *messageLimit) wrap(ctx context.Context, c cursor.Cursor, err error) (cursor.Cursor, error) {
	if l == nil {
		return c, err
	}
	b := &boundedCursor{ctx: ctx, limit: l, rows: c}
	if err != nil && !b.noteRefusal(err) {
		_ = b.Close() // err says more
		return nil, err
	}
	return b, nil
}

type boundedCursor struct {
	ctx     context.Context
	limit   *messageLimit
	rows    cursor.Cursor // may be nil if the first row was too large
	columns []cursor.Column
}

// noteRefusal records and reports whether err is pgx's refusal of a row.
func (b *boundedCursor) noteRefusal(err error) bool {
	b.limit.refusedRow = err != nil && b.limit.refusedKind() == rows.DataRowMessage
	return b.limit.refusedRow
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
	if !b.limit.refusedRow {
		if row, err := b.rows.AppendRow(dst, keys); !b.noteRefusal(err) {
			return row, err
		}
	}
	return nil, &cursor.RowTooLargeError{Widest: b.onlyWideColumn()}
}

func (b *boundedCursor) SkipRow() error {
	if !b.limit.refusedRow {
		if err := b.rows.SkipRow(); !b.noteRefusal(err) {
			return err
		}
	}
	return cmp.Or[error](b.limit.awaitEnd(b.ctx), &cursor.RowTooLargeError{Widest: -1})
}

func (b *boundedCursor) NextResultSet() error { return io.EOF }

func (b *boundedCursor) Outcome() document.Outcome { return cursor.OutcomeOf(b.rows) }

func (b *boundedCursor) Close() error {
	if b.rows == nil {
		return nil
	}
	return b.rows.Close()
}
