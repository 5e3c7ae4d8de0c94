// Package catalog describes what a database holds, in the same terms on every engine.
package catalog

import (
	"context"
	"database/sql"
	"slices"

	"github.com/rowjson/rowjson/envelope"
)

// Reader reads what a database holds, as far as this account may read it. Names
// given to it are exact, and a database of "" is the connection's own. Its
// answers do not depend on the session's settings, and it takes a fixed number
// of queries, plus one for each table that the server's catalog gets wrong.
type Reader interface {
	Databases(ctx context.Context, q Querier) ([]Database, error)
	Schemas(ctx context.Context, q Querier, database string) ([]Schema, error)
	// Tables returns only the Schema, Name and Partition of each table, and is cheap.
	Tables(ctx context.Context, q Querier, database string, schemas []string) ([]*Table, error)
	// Summarize fills in Type, EstimatedRows and Comment, without a scan. It passes
	// over a table that Tables would no longer list.
	Summarize(ctx context.Context, q Querier, database string, tables []*Table) error
	// Describe fills in the rest: columns, keys, indexes, checks and so on. It gives
	// only what holds for every row that a SELECT from the table returns. If the
	// server cannot tell one table's columns, it sets that table's Unreadable and
	// goes on with the others.
	Describe(ctx context.Context, q Querier, database string, tables []*Table) error
	// ForeignKeys returns the tables of schemas that have a foreign key or a join, with
	// only their Schema, Name, ForeignKeys and Joins. The keys are those that Describe
	// gives. It may include tables that Tables does not list. If to is not nil, it may
	// leave out those that refer to none of these tables.
	ForeignKeys(ctx context.Context, q Querier, database string, schemas []string, to []*Table) ([]*Table, error)
	// Reference returns t's quoted name, for a FROM clause.
	Reference(database string, t *Table) string
	// Search calls found, in any order, for each column that this account may read
	// and for each table's comment. It may also give entries about tables that
	// [Reader.Tables] does not list, which the caller ignores.
	//
	// To save time it may leave out an entry unless its column's name or its comment
	// matches one of fragments, in any letter case. Each is a regular expression: a
	// few ASCII letters or digits in lower case, or [NonASCII]. If there are none,
	// every entry is wanted.
	Search(ctx context.Context, q Querier, database string, schemas, fragments []string, found func(Entry)) error
	// Shorten returns two expressions for a select list, which keep long cells on the
	// server, or "" twice for a column whose
	// cells are never very long.
	//
	// For a cell of at most maxBytes, value is the cell with its own type, and stub is
	// NULL. For a longer one value is NULL, and stub is text: the cell's size in bytes
	// and, unless it is binary, a colon and its first startLength characters.
	Shorten(c Column, maxBytes, startLength int) (value, stub string)
}

// Versioner is a [Reader] that can tell cheaply whether its catalog has changed, so
// that what has been read of a large one can be kept. Its answers must not depend on a
// caller's role.
type Versioner interface {
	// Version returns text that changes whenever the tables, comments or privileges of
	// schemas may have, or "" if the server will not tell.
	Version(ctx context.Context, q Querier, schemas []string) (string, error)
}

// Database is one of a server's databases.
type Database struct {
	Name            string
	Current, System bool
	// Separate says that it takes another connection to reach it.
	Separate bool
	Comment  string
}

// Schema is one of a database's schemas.
type Schema struct {
	Name   string
	System bool
	// Default says that it is searched when a call names no schema.
	Default bool
	Comment string
}

// Table is a table or anything else that can be selected from.
type Table struct {
	Schema, Name  string
	Partition     bool   // of another table: it can be named, but is not listed
	Type          string // as envelope.Result has it
	EstimatedRows sql.Null[int64]
	Comment       string
	Columns       []Column
	PrimaryKey    []string
	ForeignKeys   []envelope.ForeignKey
	// Joins are keys that do not hold for every row, such as one that only some of the
	// table's partitions have.
	Joins        []envelope.ForeignKey
	Indexes      []envelope.Index
	Checks       []string // the conditions, as SQL, that every row meets
	Definition   string   // a view's query
	PartitionKey string   // as SQL, such as "RANGE (created)"
	RowSecurity  bool     // policies may hide some of its rows
	// Unreadable comes from [Unreadable], for a table whose columns are not known.
	Unreadable error
}

// Column is one of a table's columns. Default is SQL, or "" for none.
type Column struct {
	Name, Type string
	// Detail says what a type of the database's own is made of: enum('a','b'),
	// domain(text CHECK (VALUE <> '')) or composite(street text, zip integer).
	Detail           string
	Nullable         bool
	Default, Comment string
}

// KeyColumn is one column of a foreign key, and what it refers to.
type KeyColumn struct {
	First                     bool // of its key
	Join                      bool // its key belongs in [Table.Joins]
	Name                      string
	Schema, Table, References string
}

// AddKeyColumn adds to t's foreign keys or joins. Each key's columns come together, in order.
func (t *Table) AddKeyColumn(c KeyColumn) {
	keys := &t.ForeignKeys
	if c.Join {
		keys = &t.Joins
	}
	if c.First || *keys == nil {
		*keys = append(*keys, envelope.ForeignKey{Schema: c.Schema, Table: c.Table})
	}
	key := &(*keys)[len(*keys)-1]
	key.Columns, key.References = append(key.Columns, c.Name), append(key.References, c.References)
}

// IndexColumn is one column or expression of an index.
type IndexColumn struct {
	Index           string
	Primary, Unique bool
	Name            string
	Where           string // the condition of a partial index
}

// AddIndexColumn adds to t's indexes or primary key. Each index's columns come
// together, in order.
func (t *Table) AddIndexColumn(c IndexColumn) {
	if c.Primary {
		t.PrimaryKey = append(t.PrimaryKey, c.Name)
		return
	}
	if t.Indexes == nil || t.Indexes[len(t.Indexes)-1].Name != c.Index {
		t.Indexes = append(t.Indexes, envelope.Index{Name: c.Index, Unique: c.Unique, Where: c.Where})
	}
	index := &t.Indexes[len(t.Indexes)-1]
	index.Columns = append(index.Columns, c.Name)
}

// DatabasesAsSchemas serves an engine that has one level of names. With no
// database named, the current one is searched, or all if there is none.
func DatabasesAsSchemas(databases []Database, named string) (schemas []Schema) {
	anyCurrent := slices.ContainsFunc(databases, func(d Database) bool { return d.Current })
	for _, d := range databases {
		if named == "" || named == d.Name {
			searched := named != "" || d.Current || !anyCurrent && !d.System
			schemas = append(schemas, Schema{Name: d.Name, System: d.System, Default: searched, Comment: d.Comment})
		}
	}
	return schemas
}
