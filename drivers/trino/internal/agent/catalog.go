package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// catalogReader treats each of Trino's catalogs as a database. Names are quoted and
// not bound, since the client sends a statement with arguments in an HTTP
// header, which holds only a few KiB.
type catalogReader struct{}

func (catalogReader) Databases(ctx context.Context, q catalog.Querier) ([]catalog.Database, error) {
	own, _, err := current(ctx, q)
	if err != nil {
		return nil, err
	}
	var list []catalog.Database
	var name string
	err = catalog.Scan(ctx, q, "SHOW CATALOGS", nil, func() {
		list = append(list, catalog.Database{Name: name, Current: name == own, System: name == "system"})
	}, &name)
	return list, err
}

// Schemas makes the connection's own schema the default, if database has it. Otherwise
// every schema is a default, except information_schema.
func (c catalogReader) Schemas(ctx context.Context, q catalog.Querier, database string) ([]catalog.Schema, error) {
	ownCatalog, ownSchema, err := current(ctx, q)
	if err != nil {
		return nil, err
	}
	if database == "" && ownCatalog == "" {
		return nil, c.noDatabase(ctx, q)
	}
	var names []string
	var name string
	err = catalog.Scan(ctx, q, "SELECT schema_name FROM "+prefix(database)+"information_schema.schemata", nil,
		func() { names = append(names, name) }, &name)
	onlyOwn := (database == "" || database == ownCatalog) && slices.Contains(names, ownSchema)
	list := make([]catalog.Schema, len(names))
	for i, name := range names {
		system := name == "information_schema"
		list[i] = catalog.Schema{Name: name, System: system, Default: onlyOwn && name == ownSchema || !onlyOwn && !system}
	}
	return list, err
}

func (c catalogReader) noDatabase(ctx context.Context, q catalog.Querier) error {
	databases, err := c.Databases(ctx, q)
	if err != nil {
		return err
	}
	var names []string
	for _, d := range databases {
		names = append(names, sqltext.Quote(d.Name, `"`))
	}
	return dberror.New(envelope.InvalidArgument,
		`"database" is required, as the connection has no catalog of its own. It is one of `+strings.Join(names, ", ")+".", nil)
}

func (catalogReader) Tables(ctx context.Context, q catalog.Querier, database string, schemas []string) ([]*catalog.Table, error) {
	query := "SELECT table_schema, table_name FROM " + prefix(database) + "information_schema.tables WHERE table_schema IN " + inList(schemas)
	return catalog.CollectTables(ctx, q, query, nil, nil)
}

// Summarize gives no estimate of the rows: that takes a SHOW STATS for each table.
func (catalogReader) Summarize(ctx context.Context, q catalog.Querier, database string, tables []*catalog.Table) error {
	inCatalog := whereCatalog(database)
	var kind, comment string
	return scanTables(ctx, q, tables, `kind, comment FROM (
		SELECT table_schema, table_name, if(table_type = 'VIEW', 'view', 'table') AS kind, '' AS comment FROM `+prefix(database)+`information_schema.tables
		UNION ALL SELECT schema_name, name, 'materialized view', '' FROM system.metadata.materialized_views`+inCatalog+`
		UNION ALL SELECT schema_name, table_name, '', coalesce(comment, '') FROM system.metadata.table_comments`+inCatalog+`)`, "kind DESC",
		func(t *catalog.Table) {
			if kind == "" {
				t.Comment = comment
			} else {
				t.Type = kind
			}
		}, &kind, &comment)
}

// Describe gives no keys, indexes or checks, as Trino has none. Of the connectors
// that partition tables, only those that mark the columns get a PartitionKey.
func (r catalogReader) Describe(ctx context.Context, q catalog.Querier, database string, tables []*catalog.Table) error {
	var c catalog.Column
	var extra string
	partitionColumns := map[*catalog.Table][]string{}
	if err := scanTables(ctx, q, tables, `column_name, data_type, is_nullable = 'YES', column_default, comment, extra_info
		FROM `+prefix(database)+"information_schema.columns", "ordinal_position",
		func(t *catalog.Table) {
			t.Columns = append(t.Columns, c)
			if extra == "partition key" {
				partitionColumns[t] = append(partitionColumns[t], sqltext.Quote(c.Name, `"`))
			}
		}, &c.Name, &c.Type, &c.Nullable, &c.Default, &c.Comment, &extra); err != nil {
		return err
	}
	for t, names := range partitionColumns {
		t.PartitionKey = strings.Join(names, ", ")
	}
	if err := catalog.RequireColumns(ctx, r, q, database, tables); err != nil {
		return err
	}
	var definition string
	return scanTables(ctx, q, tables, `view_definition FROM (
		SELECT table_schema, table_name, view_definition FROM `+prefix(database)+`information_schema.views
		UNION ALL SELECT schema_name, name, definition FROM system.metadata.materialized_views`+whereCatalog(database)+")", "table_name",
		func(t *catalog.Table) { t.Definition = catalog.OneLine(syntax, definition) }, &definition)
}

func (catalogReader) ForeignKeys(context.Context, catalog.Querier, string, []string, []*catalog.Table) ([]*catalog.Table, error) {
	return nil, nil
}

func (catalogReader) Reference(database string, t *catalog.Table) string {
	return prefix(database) + sqltext.Quote(t.Schema, `"`) + "." + sqltext.Quote(t.Name, `"`)
}

// current returns the connection's catalog and schema, or "" for one it lacks.
func current(ctx context.Context, q catalog.Querier) (ownCatalog, ownSchema string, err error) {
	err = catalog.Scan(ctx, q, "SELECT lower(coalesce(current_catalog, '')), lower(coalesce(current_schema, ''))", nil, func() {}, &ownCatalog, &ownSchema)
	return ownCatalog, ownSchema, err
}

// whereCatalog picks the rows of a table in system.metadata that are about database.
func whereCatalog(database string) string {
	if database == "" {
		return " WHERE catalog_name = lower(current_catalog)"
	}
	return " WHERE catalog_name = " + sqltext.Quote(database, "'")
}

// prefix returns what comes before a schema's name to place it in database.
func prefix(database string) string {
	if database == "" {
		return ""
	}
	return sqltext.Quote(database, `"`) + "."
}

// scanTables runs a query, given its text from the third column to the end of
// its FROM clause, and calls row for each row about one of tables.
func scanTables(ctx context.Context, q catalog.Querier, tables []*catalog.Table, text, order string, row func(*catalog.Table), dest ...any) error {
	query := "SELECT table_schema, table_name, " + text +
		" WHERE table_schema IN " + inList(catalog.SchemasOf(tables)) + " AND table_name IN " + inList(catalog.NamesOf(tables)) + " ORDER BY " + order
	return catalog.ScanTables(ctx, q, tables, query, nil, row, dest...)
}

// inList returns ('a','b'). There must be at least one name.
func inList(names []string) string {
	literals := slices.Compact(slices.Sorted(slices.Values(names)))
	for i, name := range literals {
		literals[i] = sqltext.Quote(name, "'")
	}
	return "(" + strings.Join(literals, ",") + ")"
}
