// Package catalog describes what a database holds, in the same terms on every engine.
package catalog

import (
	"context"
	"slices"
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
	// server. Both are "" for a column whose cells are never very long.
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

// Version returns the version of r's catalog, or "" if r is not a [Versioner].
func Version(ctx context.Context, r Reader, q Querier, schemas []string) (string, error) {
	if v, ok := r.(Versioner); ok {
		return v.Version(ctx, q, schemas)
	}
	return "", nil
}

// Entry is one column, or the comment of a table if Column is "".
type Entry struct {
	Schema, Table string
	Column, Type  string
	Comment       string
}

// NonASCII is the fragment for text that may have accents, or be in another script.
// Servers do not agree on how to compare such text, so it is all read and matched here.
const NonASCII = "[^ -~]"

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
