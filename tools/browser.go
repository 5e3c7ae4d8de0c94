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
	catalog  catalog.Reader
	tx       *transaction
	hidden   *catalog.Hidden
	cache    *catalogCache
	database string // "" for the connection's own
	foreign  bool   // database is not the connection's own
	schemas  []catalog.Schema
	// tablesOf has the schemas that have been read, so that one call reads each once.
	tablesOf map[string][]*catalog.Table
}

// browse runs fn on the source's catalog, in a read-only transaction.
func (s *source) browse(ctx context.Context, fn func(*browser) error) error {
	_, err := s.transact(ctx, false, func(tx *transaction) error {
		b := &browser{catalog: s.agent.Catalog(), tx: tx, hidden: s.hidden, cache: s.cache}
		if s.agent.Hider != nil {
			b.hidden = s.agent.Hider.HiddenIn(tx.Session)
		}
		return fn(b)
	})
	return agent.OwnFailure("read the catalog", err)
}

// browsing makes a tool of a function that reads the catalog.
func browsing(fn func(*call, context.Context, *browser) (result, error)) toolFunc {
	return func(c *call, ctx context.Context) (r result, err error) {
		err = c.source.browse(ctx, func(b *browser) (err error) {
			r, err = fn(c, ctx, b)
			return err
		})
		return r, err
	}
}

// open picks the database, and reads its schemas.
func (b *browser) open(ctx context.Context, database string) (err error) {
	if database != "" {
		databases, err := b.catalog.Databases(ctx, b.tx)
		if err != nil {
			return err
		}
		d, err := pick(envelope.DatabaseNotFound, "database", database, databases, func(d catalog.Database) string { return d.Name })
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

// searchedSchemas opens the call's database, and returns the schemas that it searches.
func (b *browser) searchedSchemas(ctx context.Context, a arguments) (schemas []string, err error) {
	if err := b.open(ctx, a.database); err != nil {
		return nil, err
	}
	if a.schema != "" {
		s, err := pick(envelope.SchemaNotFound, "schema", a.schema, b.schemas, func(s catalog.Schema) string { return s.Name })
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
	for _, schema := range slices.Compact(slices.Sorted(slices.Values(schemas))) {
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

// describe is readDetails with the operator's joins, and their notes on columns.
func (b *browser) describe(ctx context.Context, tables []*catalog.Table) error {
	if _, err := b.readDetails(ctx, tables); err != nil {
		return err
	}
	for _, t := range tables {
		for i, c := range t.Columns {
			t.Columns[i].Comment = dberror.Sentences(c.Comment, b.tx.source.notes.Column(t, c.Name))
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
		*t = catalog.Table{Schema: t.Schema, Name: t.Name, Partition: t.Partition, Type: t.Type, EstimatedRows: t.EstimatedRows, Comment: t.Comment}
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

// sqlName returns name as SQL has to write it.
func (b *browser) sqlName(name string) string { return b.tx.agent.SQLName(b.tx.Syntax(), name) }

// schemasIn returns, in lower case, each schema that one of names may begin with.
func schemasIn(names ...string) map[string]bool {
	schemas := map[string]bool{}
	for _, name := range names {
		name = strings.ToLower(name)
		for i := range len(name) {
			if name[i] == '.' {
				schemas[name[:i]] = true
			}
		}
		if parts := splitName(name); len(parts) > 1 {
			schemas[parts[len(parts)-2]] = true
		}
	}
	return schemas
}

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
