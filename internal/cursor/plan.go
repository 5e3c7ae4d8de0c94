package cursor

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/scalar"
)

// Column is all that is decided about a column before its first row.
type Column struct {
	Name, DatabaseType string
	Type               envelope.Type
	// Encode takes the values that the driver's own rows would give.
	Encode encode.Func
	// Check, if set, is asked about each value before Encode. It refuses one that Encode
	// would get wrong, and its error ends the sentence "the column ... ".
	Check func(driver.Value) error
	// Custom says that Encode is the program's own. A cursor that reads values in
	// some faster way may do so only for the other columns.
	Custom bool
}

// Values are an engine's value rules.
type Values interface {
	// Column returns the rule for the type that a driver calls databaseType. It
	// leaves Name and Custom unset.
	Column(databaseType string) Column
	// ColumnOf returns the rule for the i'th column of a driver's own rows, if Column would lose
	// something. rows may be nil. Its Encode is called while they are still at the value's row.
	ColumnOf(rows driver.Rows, i int) (Column, bool)
}

// Plan decides the columns of one call's results. Every reader of rows asks it,
// so that they all give the same JSON. It is not safe for concurrent use.
type Plan struct {
	Values Values
	// Override, if set, is the program's Rules.Encoder.
	Override func(Column) (encode.Func, envelope.Type)
	// Types adds "types" to each result.
	Types bool
	// Name, if set, is the "name" of each result.
	Name string
	// MaxRowBytes, if not 0, is the size past which a row cannot fit the document,
	// so that a cursor fails with a [RowTooLargeError] instead of encoding it.
	MaxRowBytes int
	// Query is the statement behind the results. A [Copier] fills in all but its Args.
	Query document.Query

	err     error
	room    *room // nil until it is first needed
	borrows bool
}

// MaxRowBytes returns [Plan.MaxRowBytes] for a document with this MaxBytes. It
// leaves room for values that shrink, such as JSON that is full of white space.
func MaxRowBytes(maxBytes int) int {
	const most = 1 << 30
	if maxBytes == 0 || maxBytes > most {
		return 0
	}
	return maxBytes + slack
}

const slack = 4 << 20

// MaxVerbatimBytes is [Plan.MaxRowBytes] for a row none of whose cells can shrink.
func (p *Plan) MaxVerbatimBytes() int { return max(0, p.MaxRowBytes-slack) }

// RowTooLargeError is a row that is over [Plan.MaxRowBytes].
type RowTooLargeError struct {
	Widest int // the index of its largest cell, or -1 if that is not known
}

func (*RowTooLargeError) Error() string { return "a row is over the size limit" }

// Column plans one column.
func (p *Plan) Column(name, databaseType string) Column {
	return p.ColumnWithRule(name, p.Values.Column(databaseType))
}

// columnOf plans the i'th column of rows, which are nil if they cannot be reached.
func (p *Plan) columnOf(rows driver.Rows, i int, name, databaseType string) Column {
	if c, ok := p.Values.ColumnOf(drivercall.Bare(rows), i); ok {
		return p.ColumnWithRule(name, c)
	}
	return p.Column(name, databaseType)
}

// ColumnWithRule plans a column whose rule the cursor has chosen itself.
func (p *Plan) ColumnWithRule(name string, c Column) Column {
	c.Name = name
	if c.Check != nil {
		c.Encode = p.refusing(c)
	}
	if p.Override != nil {
		p.override(&c)
	}
	return c
}

// Columns plans the columns of a driver's rows.
func (p *Plan) Columns(rows driver.Rows) []Column {
	names := rows.Columns()
	typed, _ := rows.(driver.RowsColumnTypeDatabaseTypeName)
	columns := p.NewColumns(len(names))
	for i, name := range names {
		var databaseType string
		if typed != nil {
			databaseType = typed.ColumnTypeDatabaseTypeName(i)
		}
		columns[i] = p.columnOf(rows, i, name, databaseType)
	}
	return columns
}

// Header returns what a document says of columns before their rows.
func (p *Plan) Header(columns []Column) document.Header {
	h := document.Header{Name: p.Name, Query: p.Query, Columns: p.newNames(len(columns))}
	for i, c := range columns {
		h.Columns[i] = c.Name
	}
	if p.Types {
		h.Types = make([]envelope.Type, len(columns))
		for i, c := range columns {
			h.Types[i] = c.Type
		}
	}
	return h
}

// Err returns the first failure of the program's own rules. A row that was
// encoded since then must be dropped.
func (p *Plan) Err() error { return p.err }

// Encoders returns the encoder of each column.
func Encoders(columns []Column) []encode.Func {
	encoders := make([]encode.Func, len(columns))
	for i, c := range columns {
		encoders[i] = c.Encode
	}
	return encoders
}

var vocabulary = []envelope.Type{
	envelope.TypeInteger, envelope.TypeDecimal, envelope.TypeFloat, envelope.TypeBoolean, envelope.TypeText, envelope.TypeBinary,
	envelope.TypeDate, envelope.TypeTimestamp, envelope.TypeInstant, envelope.TypeJSON, envelope.TypeAny,
}

func (p *Plan) override(c *Column) {
	defer func() {
		if cause := recover(); cause != nil {
			p.fail("Rules.Encoder panicked on the column %q: %v", c.Name, cause)
		}
	}()
	encoder, word := p.Override(*c)
	if encoder != nil {
		c.Encode, c.Custom = p.checked(c.Name, encoder), true
	}
	switch {
	case word == "":
	case slices.Contains(vocabulary, envelope.Type(strings.TrimSuffix(string(word), "[]"))):
		c.Type = word
	default:
		p.fail("Rules.Encoder gave the column %q the type %q, which is not one of %q", c.Name, word, vocabulary)
	}
}

// checked keeps a program's encoder from spoiling the document: it writes to a
// buffer of its own, and only one valid JSON value is copied from there.
func (p *Plan) checked(name string, encoder encode.Func) encode.Func {
	scratch := make([]byte, 0, 256)
	return func(dst []byte, v driver.Value) (out []byte) {
		defer func() {
			if cause := recover(); cause != nil {
				p.fail("the encoder of the column %q panicked: %v", name, cause)
				out = dst
			}
		}()
		cell := encoder(scratch, v)
		if len(cell) > cap(scratch) {
			scratch = make([]byte, 0, len(cell)) // not cell itself, which may be the driver's
		}
		out, valid := scalar.AppendCheckedJSON(dst, cell)
		if !valid {
			p.fail("the encoder of the column %q wrote something that is not one JSON value", name)
			return dst
		}
		return out
	}
}

func (p *Plan) fail(format string, args ...any) {
	if p.err == nil {
		p.err = dberror.New(envelope.InternalError, fmt.Sprintf(format, args...), nil)
	}
}

// refusing returns c's encoder, which fails the plan at a value that c.Check refuses.
func (p *Plan) refusing(c Column) encode.Func {
	name, check, encoder := c.Name, c.Check, c.Encode
	return func(dst []byte, v driver.Value) []byte {
		if err := check(v); err != nil && p.err == nil {
			p.err = dberror.New(envelope.SQLError, fmt.Sprintf("the column %q %v", name, err), nil)
		}
		return encoder(dst, v)
	}
}
