package cursor

import (
	"database/sql/driver"
	"fmt"
	"slices"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/drivercall"
)

// Column is all that is decided about a column before its first row.
type Column struct {
	Name, DatabaseType string
	Type               envelope.Type
	// Encode takes the values that the driver's own rows would give.
	Encode encode.Func
	// Check, if set, is asked about each value before Encode. It refuses one that Encode
	// would get wrong. In the summary, its error follows the words `the column "name"`.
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
	// ColumnOf returns the rule for the i'th column of a driver's own rows, where the type's
	// name is not enough. rows may be nil. The rule's Encode is called while rows are still
	// at the value's row, so it may ask them for more.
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

	err  error
	room []Column // for NewColumns; a [Copier] lends it
}

// NewColumns returns n columns for a cursor to fill in. They last until its next result.
func (p *Plan) NewColumns(n int) []Column { return slices.Grow(p.room[:0], n)[:n] }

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
		c.Encode = p.withCheck(c)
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
func (p *Plan) Header(columns []Column) document.Header { return p.header(columns, nil) }

// header is Header, and puts the columns' names into room if they fit.
func (p *Plan) header(columns []Column, room []string) document.Header {
	h := document.Header{Name: p.Name, Query: p.Query, Columns: slices.Grow(room[:0], len(columns))}
	for _, c := range columns {
		h.Columns = append(h.Columns, c.Name)
	}
	if p.Types {
		h.Types = make([]envelope.Type, len(columns))
		for i, c := range columns {
			h.Types[i] = c.Type
		}
	}
	return h
}

// Err returns the first failure of the program's own rules, or of a [Column.Check].
// A row that was encoded since then must be dropped.
func (p *Plan) Err() error { return p.err }

// withCheck returns c's encoder, made to fail the plan at a value that c.Check refuses.
func (p *Plan) withCheck(c Column) encode.Func {
	name, check, encoder := c.Name, c.Check, c.Encode
	return func(dst []byte, v driver.Value) []byte {
		if err := check(v); err != nil && p.err == nil {
			p.err = dberror.New(envelope.SQLError, fmt.Sprintf("the column %q %v", name, err), nil)
		}
		return encoder(dst, v)
	}
}
