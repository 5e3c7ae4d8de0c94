package tools

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// browser turns the names that a model gives into the catalog's own. Only
// those ever reach a query.
type browser struct {
	catalog  catalog.Reader
	tx       *session
	database string // "" for the connection's own
	schemas  []catalog.Schema
}

// browse runs fn on the catalog of the call's source.
func (c *call) browse(ctx context.Context, fn func(*browser) error) error {
	return c.source.browse(ctx, fn)
}

// browsing makes a tool of a function that reads the catalog.
func browsing(fn func(*call, context.Context, *browser) (result, error)) toolFunc {
	return func(c *call, ctx context.Context) (r result, err error) {
		err = c.browse(ctx, func(b *browser) (err error) {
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
		// Where one database is separate all are, the ones that this account cannot see included.
		if !d.Current && slices.ContainsFunc(databases, func(d catalog.Database) bool { return d.Separate }) {
			return fail(envelope.DatabaseNotFound, "database %s cannot be reached from this connection. Add it as a datasource of its own.", quoted(database))
		}
		if err != nil {
			return err
		}
		b.database = d.Name
	}
	b.schemas, err = b.catalog.Schemas(ctx, b.tx, b.database)
	slices.SortFunc(b.schemas, func(a, b catalog.Schema) int { return cmp.Compare(a.Name, b.Name) })
	return err
}

// tables returns, sorted, the tables of the schemas that a call searches. others
// are those of any further schema that one of names may begin with.
func (b *browser) tables(ctx context.Context, a arguments, names []string) (tables, others []*catalog.Table, err error) {
	if err := b.open(ctx, a.database); err != nil {
		return nil, nil, err
	}
	var schemas []string
	searched := map[string]bool{}
	if a.schema != "" {
		s, err := pick(envelope.SchemaNotFound, "schema", a.schema, b.schemas, func(s catalog.Schema) string { return s.Name })
		if err != nil {
			return nil, nil, err
		}
		schemas, searched[s.Name] = []string{s.Name}, true
	} else {
		for _, s := range b.schemas {
			if searched[s.Name] = s.Default; s.Default || slices.ContainsFunc(names, func(name string) bool { return mayBeIn(s.Name, name) }) {
				schemas = append(schemas, s.Name)
			}
		}
	}
	if schemas == nil {
		return nil, nil, nil
	}
	all, err := b.catalog.Tables(ctx, b.tx, b.database, schemas)
	slices.SortFunc(all, func(a, b *catalog.Table) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
	for _, t := range all {
		if searched[t.Schema] {
			tables = append(tables, t)
		} else {
			others = append(others, t)
		}
	}
	return tables, others, err
}

func mayBeIn(schema, name string) bool {
	parts := splitName(name)
	return strings.HasPrefix(strings.ToLower(name), strings.ToLower(schema)+".") ||
		len(parts) > 1 && strings.EqualFold(parts[len(parts)-2], schema)
}

// resolve finds the one table that each name fits, without repeats.
func (b *browser) resolve(ctx context.Context, a arguments, names []string) (found []*catalog.Table, err error) {
	if a.database == "" {
		switch databases, err := b.databasesIn(ctx, names); {
		case err != nil:
			return nil, err
		case len(databases) > 1:
			return nil, fail(envelope.InvalidArgument, "the tables are in the databases %s. Make one call for each.", choices(databases))
		case len(databases) == 1:
			a.database = databases[0]
		}
	}
	tables, others, err := b.tables(ctx, a, names)
	if err != nil {
		return nil, err
	}
	// index holds each way to write a table, with the letter case folded.
	index := map[string][]*catalog.Table{}
	for i, t := range slices.Concat(tables, others) {
		name := strings.ToLower(t.Name)
		qualified := strings.ToLower(t.Schema) + "." + name
		if index[qualified] = append(index[qualified], t); i < len(tables) {
			index[name] = append(index[name], t)
		}
	}
	for _, name := range names {
		switch fits := b.fitting(index, name); {
		case len(fits) == 0:
			return nil, fail(envelope.TableNotFound, "%s", dberror.Sentences(
				"table "+quoted(name)+" does not exist, or this account may not read it", suggestTables(name, slices.Concat(tables, others))))
		case len(fits) > 1:
			var candidates []string
			for _, t := range fits {
				candidates = append(candidates, qualifiedName(t))
			}
			return nil, fail(envelope.InvalidArgument, "table %s is ambiguous. Name one of %s.", quoted(name), listOf(candidates))
		case !slices.Contains(found, fits[0]):
			found = append(found, fits[0])
		}
	}
	return found, nil
}

// databasesIn returns the databases that names of three parts begin with.
func (b *browser) databasesIn(ctx context.Context, names []string) (found []string, err error) {
	var databases []catalog.Database
	for _, name := range names {
		parts := splitName(name)
		if len(parts) != 3 {
			continue
		}
		if databases == nil {
			if databases, err = b.catalog.Databases(ctx, b.tx); err != nil {
				return nil, err
			}
		}
		d, err := pick(envelope.DatabaseNotFound, "database", parts[0], databases, func(d catalog.Database) string { return d.Name })
		if err == nil && !slices.Contains(found, d.Name) {
			found = append(found, d.Name)
		}
	}
	return found, nil
}

// fitting reads name as it stands and then as SQL with quotes, and prefers
// tables whose letter case matches too.
func (b *browser) fitting(index map[string][]*catalog.Table, name string) []*catalog.Table {
	fits := index[strings.ToLower(name)]
	if parts := splitName(name); len(fits) == 0 && parts != nil {
		if len(parts) == 3 && strings.EqualFold(parts[0], b.database) {
			parts = parts[1:]
		}
		name = strings.Join(parts, ".")
		fits = slices.DeleteFunc(slices.Clone(index[strings.ToLower(name)]), func(t *catalog.Table) bool {
			return !strings.EqualFold(t.Name, parts[len(parts)-1])
		})
	}
	exact := slices.DeleteFunc(slices.Clone(fits), func(t *catalog.Table) bool { return t.Name != name && t.Schema+"."+t.Name != name })
	if len(exact) > 0 {
		return exact
	}
	return fits
}

// splitName returns the parts of a."b c", or nil if name is not written so.
func splitName(name string) (parts []string) {
	wantName := true
	for t := range (sqltext.Dialect{Backticks: true, Brackets: true}).Tokens(name) {
		switch {
		case wantName && (t.Kind == sqltext.Word || t.Kind == sqltext.Name):
			parts = append(parts, t.Text)
		case wantName || !t.Is("."):
			return nil
		}
		wantName = !wantName
	}
	if wantName {
		return nil
	}
	return parts
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// qualifiedName returns a name that fits t alone.
func qualifiedName(t *catalog.Table) string {
	parts := []string{t.Schema, t.Name}
	for i, part := range parts {
		if !plainName.MatchString(part) {
			parts[i] = quoted(part)
		}
	}
	return strings.Join(parts, ".")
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
