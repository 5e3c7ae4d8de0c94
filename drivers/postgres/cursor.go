package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/scalar"
)

// Open is the fast path: it reads pgx's wire bytes. Under database/sql it fails as
// pgx's own driver does.
func (postgresEngine) Open(ctx context.Context, s cursor.Statement, p *cursor.Plan) (cursor.Cursor, error) {
	if err := refuseClientCopy(s.SQL); err != nil {
		return nil, err
	}
	conn := pgxConn(s.Top)
	if conn == nil {
		return s.Open(ctx)
	}
	var q Querier = conn
	native, isNative := s.Top.(*nativeConn)
	switch {
	case isNative:
		q = native.querier
	case conn.IsClosed():
		return nil, driver.ErrBadConn
	}
	rows, err := q.Query(ctx, s.SQL, withFormats(formatsFor(conn, p.Override != nil), argumentsOf(s))...)
	if !isNative && pgconn.SafeToRetry(err) {
		return nil, driver.ErrBadConn
	}
	var c *wireCursor
	if err == nil {
		c, err = newWireCursor(conn, rows)
	}
	if err != nil {
		if types, ok := p.Values.(*userTypes); ok {
			types.forgetStatements() // pgx fails a statement once when its columns have changed
		}
		return nil, err
	}
	return c, nil
}

// withFormats puts formats before args, in place of any that the caller has asked
// for: those would change no value, and we may be unable to read them.
func withFormats(formats pgx.QueryResultFormatsByOID, args []any) []any {
	all := append(make([]any, 0, 1+len(args)), formats)
	for _, arg := range args {
		if _, ok := arg.(pgx.QueryResultFormatsByOID); !ok {
			all = append(all, arg)
		}
	}
	return all
}

// wireRows is the part of [pgx.Rows] that a [pipeline] has too.
type wireRows interface {
	FieldDescriptions() []pgconn.FieldDescription
	Next() bool
	RawValues() [][]byte
	CommandTag() pgconn.CommandTag
	Err() error
	Close()
}

// wireCursor encodes values from the bytes that the server sent.
type wireCursor struct {
	conn        *pgx.Conn
	rows        wireRows
	cells       []wireFunc // nil for plain text
	custom      []bool     // which of them take NULL too; nil if none does
	ahead       bool       // a row has been read and not yet appended
	maxRowBytes int
	driverRows  int    // how many rows pgx has read
	inbox       *inbox // nil while pgx reads every row
	err         error  // of a value that pgx could not decode for a program's encoder
}

// newWireCursor reads the first row, after which the columns are known.
func newWireCursor(conn *pgx.Conn, rows wireRows) (*wireCursor, error) {
	c := &wireCursor{conn: conn, rows: rows, ahead: rows.Next()}
	return c, rows.Err()
}

func (c *wireCursor) Columns(p *cursor.Plan) []cursor.Column {
	fields := c.rows.FieldDescriptions()
	c.maxRowBytes = p.MaxRowBytes
	if _, usual := p.Values.(postgresEngine); !usual || p.Override != nil {
		return c.plan(p, fields)
	}
	plans := &stateOf(c.conn).plans
	kept := plans.find(fields)
	if kept == nil {
		kept = &keptPlan{fields: slices.Clone(fields), columns: c.plan(p, fields)}
		kept.cells = c.cells
		plans.add(kept)
	}
	c.cells, p.Names = kept.cells, &kept.names
	return kept.columns
}

// plan asks p about each field, and picks the functions that write its cells.
func (c *wireCursor) plan(p *cursor.Plan, fields []pgconn.FieldDescription) []cursor.Column {
	columns := make([]cursor.Column, len(fields))
	c.cells = make([]wireFunc, len(fields))
	types, _ := p.Values.(*userTypes)
	for i, field := range fields {
		codec := types.codecOf(field.DataTypeOID)
		columns[i] = p.Column(field.Name, typeName(c.conn, field.DataTypeOID))
		// The exec and simple modes answer in text, whatever was asked for.
		switch binary := field.Format == pgx.BinaryFormatCode; {
		case columns[i].Custom:
			if c.custom == nil {
				c.custom = make([]bool, len(fields))
			}
			c.cells[i], c.custom[i] = c.customCell(field, columns[i].Encode), true
		case binary && codec.binary == nil: // a binary cursor's FETCH
			c.cells[i] = scalar.AppendHex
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
	if c.inbox != nil {
		if row := c.inbox.takeRow(); row != nil {
			return c.appendMessage(dst, keys, row)
		}
		c.inbox.makeRoom()
	}
	if err := c.SkipRow(); err != nil {
		return nil, err
	}
	if c.driverRows++; c.driverRows == shortResult && c.custom == nil {
		c.inbox = inboxOf(c.conn.PgConn(), c.rows)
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
		case src == nil && (c.custom == nil || !c.custom[i]):
			dst = append(dst, "null"...)
		case cell == nil:
			dst = scalar.AppendText(dst, src)
		default:
			dst = cell(dst, src)
		}
	}
	return dst, c.err
}

// shortResult is the number of rows that is not worth setting up an inbox for.
const shortResult = 16

var errBadRow = errors.New("the server has sent a row that does not fit its columns")

// appendMessage appends a row in its form on the wire: the number of cells, and
// each after its length, which is -1 for NULL.
func (c *wireCursor) appendMessage(dst []byte, keys document.Keys, row []byte) ([]byte, error) {
	if len(row) < 2 || int(binary.BigEndian.Uint16(row)) != len(c.cells) {
		return nil, errBadRow
	}
	at := 2
	for i, cell := range c.cells {
		dst = keys.Cell(dst, i)
		if at+4 > len(row) {
			return nil, errBadRow
		}
		length := int(int32At(row[at : at+4]))
		at += 4
		switch {
		case length == -1:
			dst = append(dst, "null"...)
			continue
		case uint(length) > uint(len(row)-at):
			return nil, errBadRow
		case cell == nil:
			dst = scalar.AppendText(dst, row[at:at+length])
		default:
			dst = cell(dst, row[at:at+length])
		}
		at += length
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
	if c.inbox != nil {
		c.inbox.close()
	}
	return c.rows.Err()
}
