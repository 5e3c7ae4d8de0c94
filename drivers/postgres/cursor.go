package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/scalar"
)

// Open is the fast path: it reads pgx's wire bytes, and fails as stdlib does.
func (postgresEngine) Open(ctx context.Context, s cursor.Statement, p *cursor.Plan) (cursor.Cursor, error) {
	if err := refuseClientCopy(s.SQL); err != nil {
		return nil, err
	}
	conn := pgxConn(s.Top)
	if conn == nil || p.Override != nil {
		return s.Open(ctx)
	}
	args := append(make([]any, 0, 1+len(s.Args)), resultFormats)
	for _, arg := range s.Args {
		if _, ok := arg.Value.(pgx.QueryResultFormatsByOID); ok { // formats that we may not read
			return s.Open(ctx)
		}
		args = append(args, arg.Value)
	}
	if conn.IsClosed() {
		return nil, driver.ErrBadConn
	}
	rows, err := conn.Query(ctx, s.SQL, args...)
	if pgconn.SafeToRetry(err) {
		return nil, driver.ErrBadConn
	} else if err != nil {
		return nil, err
	}
	c, err := newWireCursor(conn, rows)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func formatsFor(*pgx.Conn, bool) pgx.QueryResultFormatsByOID { return resultFormats }

// wireRows is the part of [pgx.Rows] that a [pipeline] has too.
type wireRows interface {
	FieldDescriptions() []pgconn.FieldDescription
	Next() bool
	RawValues() [][]byte
	CommandTag() pgconn.CommandTag
	Err() error
	Close()
}

// newWireCursor reads the first row, after which the columns are known.
func newWireCursor(conn *pgx.Conn, rows wireRows) (*wireCursor, error) {
	c := &wireCursor{conn: conn, rows: rows, ahead: rows.Next()}
	return c, rows.Err()
}

// wireCursor encodes values from the bytes that the server sent.
type wireCursor struct {
	conn        *pgx.Conn
	rows        wireRows
	cells       []wireFunc // nil for plain text
	ahead       bool       // a row has been read and not yet appended
	maxRowBytes int
}

func (c *wireCursor) Columns(p *cursor.Plan) []cursor.Column {
	fields := c.rows.FieldDescriptions()
	columns := make([]cursor.Column, len(fields))
	c.cells, c.maxRowBytes = make([]wireFunc, len(fields)), p.MaxRowBytes
	for i, field := range fields {
		codec := codecOf(field.DataTypeOID)
		columns[i] = p.Column(field.Name, typeName(field.DataTypeOID))
		// The exec and simple modes answer in text, whatever was asked for.
		switch binary := field.Format == pgx.BinaryFormatCode; {
		case binary && codec.binary == nil: // a binary cursor's FETCH
			c.cells[i] = byteaCodec.binary
		case binary:
			c.cells[i] = codec.binary
		case !codec.plain:
			c.cells[i] = codec.text
		}
	}
	return columns
}

func (c *wireCursor) SkipRow() error {
	if !c.ahead && !c.rows.Next() {
		return cmp.Or(c.rows.Err(), io.EOF)
	}
	c.ahead = false
	return nil
}

func (c *wireCursor) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	if err := c.SkipRow(); err != nil {
		return nil, err
	}
	values := c.rows.RawValues()
	if c.maxRowBytes > 0 {
		if err := cursor.CheckRowSize(values, c.maxRowBytes, func(v []byte) int { return len(v) }); err != nil {
			return nil, err
		}
	}
	for i, src := range values {
		dst = keys.Cell(dst, i)
		switch cell := c.cells[i]; {
		case src == nil:
			dst = append(dst, "null"...)
		case cell == nil:
			dst = scalar.AppendText(dst, src)
		default:
			dst = cell(dst, src)
		}
	}
	return dst, nil
}

func (c *wireCursor) NextResultSet() error { return io.EOF }

func (c *wireCursor) Outcome() document.Outcome {
	tag := c.rows.CommandTag()
	return document.Outcome{RowsAffected: tag.RowsAffected(), Counted: tag.RowsAffected() > 0 || tag.Insert() || tag.Update() || tag.Delete()}
}

func (c *wireCursor) Close() error {
	c.rows.Close()
	return c.rows.Err()
}
