package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
)

// index opens a database, and reads the tables that names may mean. Those are in the given
// schema. Without one they are in the schemas that are searched by default, and in any other
// that one of names begins with. A table of such another schema is found only by its full name.
func (b *browser) index(ctx context.Context, database, schema string, names ...string) error {
	schemas, err := b.searchedSchemas(ctx, database, schema)
	if err != nil {
		return err
	}
	named, qualifiedOnly := schemasIn(names...), map[string]bool{}
	for _, s := range b.schemas {
		if schema == "" && !s.Default && named[strings.ToLower(s.Name)] {
			schemas, qualifiedOnly[s.Name] = append(schemas, s.Name), true
		}
	}
	b.indexed, err = b.tables(ctx, schemas)
	b.byName = map[string][]*catalog.Table{}
	for _, t := range b.indexed {
		name := strings.ToLower(t.Name)
		qualified := strings.ToLower(t.Schema) + "." + name
		b.byName[qualified] = append(b.byName[qualified], t)
		if !qualifiedOnly[t.Schema] {
			b.byName[name] = append(b.byName[name], t)
		}
	}
	return err
}

// listed returns those of the indexed tables that a listing would show.
func (b *browser) listed() []*catalog.Table {
	return filtered(b.indexed, func(t *catalog.Table) bool { return !t.Partition })
}

// resolve finds the table that each name in a call's table or tables fits, without repeats.
// unresolved has sentences about the names that fit no table, or several. If no name is left,
// they are the failure instead.
func (b *browser) resolve(ctx context.Context, a arguments) (found []*catalog.Table, unresolved string, err error) {
	names, err := b.indexArguments(ctx, a)
	if err != nil {
		return nil, "", err
	}
	var missing, ambiguities []string
	for _, name := range names {
		switch fits := b.fitting(name); {
		case len(fits) == 0:
			missing = appendNew(missing, name)
		case len(fits) > 1:
			ambiguities = appendNew(ambiguities, "table "+quoted(name)+" is ambiguous. Name one of "+listOf(mapped(fits, qualifiedName))+".")
		default:
			found = appendNew(found, fits[0])
		}
	}
	code, problems := envelope.InvalidArgument, first(ambiguities, mostListed)
	if missing != nil {
		code, problems = envelope.TableNotFound, append([]string{b.tablesNotFound(missing)}, problems...)
	}
	unresolved = strings.Join(problems, " Also, ")
	if found == nil {
		return nil, "", cmp.Or[error](b.unknownDatabase(ctx, missing), dberror.New(code, unresolved, nil))
	}
	return found, unresolved, nil
}

// indexArguments indexes the database that a call's tables are in, and returns their names.
// It splits an item of tables at its commas, unless a table has that very name.
func (b *browser) indexArguments(ctx context.Context, a arguments) (names []string, err error) {
	parts := []string{a.table}
	if a.tables != nil {
		parts = slices.Concat(mapped(a.tables, splitList)...)
	}
	if len(parts) > maxTables {
		return nil, fail(envelope.InvalidArgument, `"tables" must name from 1 to %d tables`, maxTables)
	}
	if a.database == "" {
		if a.database, err = b.databaseOf(ctx, parts); err != nil {
			return nil, err
		}
	}
	err = b.index(ctx, a.database, a.schema, slices.Concat(a.tables, parts)...)
	// A connection without a database of its own asks for one. The call may have named one, misspelt.
	if worded, ok := errors.AsType[*envelope.Error](err); ok && worded.Code == envelope.InvalidArgument {
		err = cmp.Or(b.unknownDatabase(ctx, parts), err)
	}
	if err != nil || a.tables == nil {
		return parts, err
	}
	for _, item := range a.tables {
		if len(b.fitting(item)) > 0 {
			names = append(names, item)
		} else {
			names = append(names, splitList(item)...)
		}
	}
	return names, nil
}

// databaseOf returns the one database that names are in, or "" if none of them says.
// A name that does not say is in the connection's own, if it has one.
func (b *browser) databaseOf(ctx context.Context, names []string) (string, error) {
	found, err := b.databasesIn(ctx, names)
	if err != nil || found == nil {
		return "", err
	}
	current := slices.IndexFunc(b.databases, func(d catalog.Database) bool { return d.Current }) // databasesIn has read them
	if current >= 0 && slices.ContainsFunc(names, func(name string) bool { return len(splitName(name)) != 3 }) {
		found = appendNew(found, b.databases[current].Name)
	}
	if len(found) > 1 {
		return "", fail(envelope.InvalidArgument, "the tables are in the databases %s. Make one call for each.", choices(found))
	}
	return found[0], nil
}

// unknownDatabase fails if a name of three parts begins with neither a database nor a schema.
func (b *browser) unknownDatabase(ctx context.Context, names []string) error {
	for _, name := range names {
		parts := splitName(name)
		if len(parts) != 3 || slices.ContainsFunc(b.schemas, func(s catalog.Schema) bool { return strings.EqualFold(s.Name, parts[0]) }) {
			continue
		}
		databases, err := b.allDatabases(ctx)
		if err == nil {
			_, err = pickDatabase(parts[0], databases)
		}
		return err
	}
	return nil
}

// databasesIn returns the databases that names of three parts begin with.
func (b *browser) databasesIn(ctx context.Context, names []string) (found []string, _ error) {
	for _, name := range names {
		parts := splitName(name)
		if len(parts) != 3 {
			continue
		}
		databases, err := b.allDatabases(ctx)
		if err != nil {
			return nil, err
		}
		if d, err := pickDatabase(parts[0], databases); err == nil {
			found = appendNew(found, d.Name)
		}
	}
	return found, nil
}

// fitting returns the indexed tables that name may mean. It reads name as it stands and then
// as SQL with quotes, and prefers tables whose letter case matches too.
func (b *browser) fitting(name string) []*catalog.Table {
	fits := b.byName[strings.ToLower(name)]
	if parts := splitName(name); len(fits) == 0 && parts != nil {
		if len(parts) == 3 && strings.EqualFold(parts[0], b.database) {
			parts = parts[1:]
		}
		name = strings.Join(parts, ".")
		fits = filtered(b.byName[strings.ToLower(name)], func(t *catalog.Table) bool { return strings.EqualFold(t.Name, parts[len(parts)-1]) })
	}
	if exact := filtered(fits, func(t *catalog.Table) bool { return t.Name == name || t.Schema+"."+t.Name == name }); len(exact) > 0 {
		return exact
	}
	return fits
}
