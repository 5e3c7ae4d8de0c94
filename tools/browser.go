package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
)

// browser turns the names that a model gives into the catalog's own. Only
// those ever reach a query.
type browser struct {
	source  *source
	catalog catalog.Reader
	tx      *transaction
	hidden  *catalog.Hidden
	// databases is nil until it has been read.
	databases []catalog.Database

	// These are set by open.
	database string // "" for the connection's own
	foreign  bool   // database is not the connection's own
	schemas  []catalog.Schema
	tablesOf map[string][]*catalog.Table // by schema, so that one call reads each schema once

	// These are set by index.
	indexed []*catalog.Table            // sorted
	byName  map[string][]*catalog.Table // by each way to write a table, in lower case
}

// browse runs fn on the source's catalog, in a read-only transaction.
func (s *source) browse(ctx context.Context, fn func(*browser) error) error {
	_, err := s.transact(ctx, false, func(tx *transaction) error {
		b := &browser{source: s, catalog: s.agent.Catalog(), tx: tx, hidden: s.hidden}
		if s.agent.Hider != nil {
			b.hidden = s.agent.Hider.HiddenIn(tx.Session)
		}
		return fn(b)
	})
	return agent.OwnFailure("read the catalog", err)
}

// browsing makes a tool of a function that reads the catalog.
func browsing(fn func(*call, context.Context, *browser) error) func(*call, context.Context) error {
	return func(c *call, ctx context.Context) error {
		return c.source.browse(ctx, func(b *browser) error { return fn(c, ctx, b) })
	}
}

func (b *browser) allDatabases(ctx context.Context) (_ []catalog.Database, err error) {
	if b.databases == nil {
		if b.databases, err = b.catalog.Databases(ctx, b.tx); err != nil {
			b.databases = nil
		}
	}
	return b.databases, err
}

func pickDatabase(name string, databases []catalog.Database) (catalog.Database, error) {
	return pick(envelope.DatabaseNotFound, "database", name, databases, func(d catalog.Database) string { return d.Name })
}

// open picks a database, which is the connection's own for "", and reads its schemas.
func (b *browser) open(ctx context.Context, database string) (err error) {
	b.database, b.foreign = "", false
	if database != "" {
		databases, err := b.allDatabases(ctx)
		if err != nil {
			return err
		}
		d, err := pickDatabase(database, databases)
		// If the server needs a connection for each database, that is the answer even
		// for a name that this account cannot see.
		if !d.Current && slices.ContainsFunc(databases, func(d catalog.Database) bool { return d.Separate }) {
			return fail(envelope.DatabaseNotFound, "database %s cannot be reached from this connection. Add it as a datasource of its own.", quoted(database))
		}
		if err != nil {
			return err
		}
		b.database, b.foreign = d.Name, !d.Current
	}
	b.tablesOf = map[string][]*catalog.Table{}
	b.schemas, err = b.catalog.Schemas(ctx, b.tx, b.database)
	slices.SortFunc(b.schemas, func(a, b catalog.Schema) int { return cmp.Compare(a.Name, b.Name) })
	return err
}

func schemaName(s catalog.Schema) string { return s.Name }

// searchedSchemas opens a database. It returns the given schema or, for "", those that
// are searched by default.
func (b *browser) searchedSchemas(ctx context.Context, database, schema string) (schemas []string, err error) {
	if err := b.open(ctx, database); err != nil {
		return nil, err
	}
	if schema != "" {
		s, err := pick(envelope.SchemaNotFound, "schema", schema, b.schemas, schemaName)
		return []string{s.Name}, err
	}
	for _, s := range b.schemas {
		if s.Default {
			schemas = append(schemas, s.Name)
		}
	}
	return schemas, nil
}

// tables returns, sorted, the tables of schemas that are not hidden.
func (b *browser) tables(ctx context.Context, schemas []string) (tables []*catalog.Table, err error) {
	schemas = slices.Compact(slices.Sorted(slices.Values(schemas)))
	var unread []string
	for _, schema := range schemas {
		if _, read := b.tablesOf[schema]; !read {
			unread, b.tablesOf[schema] = append(unread, schema), nil
		}
	}
	if unread != nil {
		found, err := b.catalog.Tables(ctx, b.tx, b.database, unread)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(found, compareTables)
		for _, t := range found {
			if !b.hidden.Table(t.Schema, t.Name) {
				b.tablesOf[t.Schema] = append(b.tablesOf[t.Schema], t)
			}
		}
	}
	for _, schema := range schemas {
		tables = append(tables, b.tablesOf[schema]...)
	}
	return tables, nil
}

// summarize gives tables their type, size and comment.
func (b *browser) summarize(ctx context.Context, tables []*catalog.Table) error {
	if len(tables) == 0 {
		return nil
	}
	return b.catalog.Summarize(ctx, b.tx, b.database, tables)
}

// describe is readDetails, and then adds the operator's joins and notes on columns.
func (b *browser) describe(ctx context.Context, tables []*catalog.Table) error {
	if _, err := b.readDetails(ctx, tables); err != nil {
		return err
	}
	for _, t := range tables {
		for i, c := range t.Columns {
			t.Columns[i].Comment = dberror.Sentences(c.Comment, b.source.notes.Column(t, c.Name))
		}
	}
	return b.addJoins(ctx, tables)
}

// readDetails fills in tables, without their hidden columns or anything that names one.
// It reports whether some table has such a column.
func (b *browser) readDetails(ctx context.Context, tables []*catalog.Table) (hasHidden bool, err error) {
	if len(tables) == 0 {
		return false, nil
	}
	for _, t := range tables { // it may have been described before
		*t = *t.WithoutDetails()
	}
	if err := b.catalog.Describe(ctx, b.tx, b.database, tables); err != nil || b.hidden == nil {
		return false, err
	}
	for _, t := range tables {
		hasHidden = b.hideColumns(t) || hasHidden
		if b.namesHidden(t.Schema, t.Definition) {
			t.Definition = ""
		}
	}
	return hasHidden, nil
}

func compareTables(a, b *catalog.Table) int {
	return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
}

// findTable looks in sorted tables. It returns nil if none has this very name.
func findTable(tables []*catalog.Table, schema, name string) *catalog.Table {
	if i, found := slices.BinarySearchFunc(tables, &catalog.Table{Schema: schema, Name: name}, compareTables); found {
		return tables[i]
	}
	return nil
}

// sqlName returns name as SQL has to write it.
func (b *browser) sqlName(name string) string { return b.source.agent.SQLName(b.tx.Syntax(), name) }

// pick returns the item with this name, or the only one with it in another letter case.
func pick[T any](code envelope.Code, noun, name string, items []T, nameOf func(T) string) (found T, err error) {
	var all, fits []string
	for _, item := range items {
		all = append(all, nameOf(item))
		if nameOf(item) == name {
			return item, nil
		}
		if strings.EqualFold(nameOf(item), name) {
			found, fits = item, append(fits, nameOf(item))
		}
	}
	switch len(fits) {
	case 0:
		err = notFound(code, noun, name, all)
	case 1:
	default:
		err = fail(envelope.InvalidArgument, "%s %s is ambiguous. Name one of %s.", noun, quoted(name), choices(fits))
	}
	return found, err
}
