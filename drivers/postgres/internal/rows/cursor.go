package rows

import (
	"cmp"
	"context"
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

// Source is the part of [pgx.Rows] that a [Cursor] reads.
type Source interface {
	FieldDescriptions() []pgconn.FieldDescription
	Next() bool
	RawValues() [][]byte
	CommandTag() pgconn.CommandTag
	Err() error
	Close()
}

// Cursor encodes values from the bytes that the server sent.
type Cursor struct {
	ctx         context.Context // the statement's, for a look-up of types
	conn        *pgx.Conn
	rows        Source
	inScript    bool
	cells       []wireFunc // one for each column, which is nil for plain text
	custom      []bool     // which columns have a [Cursor.customCell], which takes NULL too; nil if none has
	ahead       bool       // a row has been read and not yet appended
	maxRowBytes int
	driverRows  int           // how many rows pgx has read
	shared      *sharedBuffer // nil while pgx reads every row
	err         error         // of a value that pgx could not decode for a program's encoder
}

// NewCursor reads the first row, after which the columns are known. It returns a cursor
// even with an error.
func NewCursor(ctx context.Context, conn *pgx.Conn, rows Source) (*Cursor, error) {
	c := &Cursor{ctx: ctx, conn: conn, rows: rows, ahead: rows.Next()}
	return c, rows.Err()
}

// Columns implements [cursor.Cursor].
func (c *Cursor) Columns(p *cursor.Plan) []cursor.Column {
	c.maxRowBytes = p.MaxRowBytes
	state := StateOf(c.conn)
	e, ownRules := p.Values.(Engine)
	cacheable := ownRules && p.Override == nil && !c.inScript
	var cached *cachedPlan
	if cacheable {
		cached = state.plans.find(e, c.rows.FieldDescriptions())
	}
	if cached == nil {
		typesKnown := c.lookUpTypes(&state.types)
		columns := c.plan(p, e, &state.types)
		if !cacheable || !typesKnown {
			return columns
		}
		cached = &cachedPlan{fields: slices.Clone(c.rows.FieldDescriptions()), engine: e, columns: columns, cells: c.cells}
		state.plans.add(cached)
	}
	c.cells = cached.cells
	return cached.columns
}

// lookUpTypes reports whether the type of every column is known. If one is not, it
// reads a short result to its end, which frees the connection to look the type up.
func (c *Cursor) lookUpTypes(types *userTypes) bool {
	unknown := func(f pgconn.FieldDescription) bool { return mayBeArray(f) && !types.knows(f.DataTypeOID) }
	if !slices.ContainsFunc(c.rows.FieldDescriptions(), unknown) {
		return true
	}
	if types.refused {
		return false
	}
	c.rows = readAhead(c.rows, c.ahead)
	c.ahead = c.ahead && c.rows.Next()
	if c.conn.PgConn().IsBusy() {
		types.loadOnSecondConn(c.conn)
	} else {
		_ = types.load(c.ctx, c.conn.PgConn()) // the type then stays unknown
	}
	return !slices.ContainsFunc(c.rows.FieldDescriptions(), unknown)
}

func mayBeArray(f pgconn.FieldDescription) bool { return f.DataTypeSize < 0 }

// plan asks p about each field, and picks the functions that write its cells.
func (c *Cursor) plan(p *cursor.Plan, e Engine, types *userTypes) []cursor.Column {
	fields := c.rows.FieldDescriptions()
	columns := make([]cursor.Column, len(fields))
	c.cells = make([]wireFunc, len(fields))
	for i, field := range fields {
		codec := types.codecOf(field.DataTypeOID, e.Offsets)
		columns[i] = p.ColumnWithRule(field.Name, e.columnOfField(c.conn, types, field))
		// The exec and simple modes answer in text, whatever was asked for.
		switch {
		case columns[i].Custom || columns[i].Check != nil:
			if c.custom == nil {
				c.custom = make([]bool, len(fields))
			}
			c.cells[i], c.custom[i] = c.customCell(field, columns[i].Encode), true
		case field.Format == pgx.BinaryFormatCode && codec.binary != nil:
			c.cells[i] = codec.binary
		case !codec.plain:
			c.cells[i] = codec.text
		}
	}
	return columns
}

// SkipRow implements [cursor.Rows].
func (c *Cursor) SkipRow() error {
	if !c.ahead && !c.rows.Next() {
		return cmp.Or(c.rows.Err(), io.EOF)
	}
	c.ahead = false
	return nil
}

// AppendRow implements [cursor.Cursor].
func (c *Cursor) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	if c.shared != nil {
		if row := c.shared.takeRow(); row != nil {
			return c.appendMessage(dst, keys, row)
		}
	}
	if err := c.SkipRow(); err != nil {
		return nil, err
	}
	if c.driverRows++; c.driverRows == shortResult && c.custom == nil {
		c.shared = shareBuffer(c.conn, c.rows)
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

// shortResult is the number of rows that is not worth sharing the buffer for.
const shortResult = 2

var errBadRow = errors.New("the server has sent a row that does not fit its columns")

// appendMessage appends a row in its form on the wire: the number of cells, and
// each after its length, which is -1 for NULL.
func (c *Cursor) appendMessage(dst []byte, keys document.Keys, row []byte) ([]byte, error) {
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

// NextResultSet implements [cursor.Rows].
func (c *Cursor) NextResultSet() error { return io.EOF }

// Outcome implements [cursor.Counter].
func (c *Cursor) Outcome() document.Outcome { return outcomeOf(c.rows.CommandTag()) }

// Close implements [cursor.Rows].
func (c *Cursor) Close() error {
	c.rows.Close()
	return c.rows.Err()
}
