package agent

import (
	"context"
	"database/sql"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// catalogReader treats each attached database as a database. Its queries name
// functions in full, since a macro can take the place of a built-in one.
type catalogReader struct {
	current string // the connection's own database, once Schemas has been called
}

// inDatabase is the condition for the database that is bound to $1.
const inDatabase = "database_name = CASE $1::VARCHAR WHEN '' THEN system.main.current_database() ELSE $1::VARCHAR END"

// inSchemas is inDatabase for the schemas that are bound to $2.
const inSchemas = inDatabase + " AND system.main.list_contains($2::VARCHAR[], schema_name)"

// relations lists tables and views together.
const relations = `(
	SELECT database_name, schema_name, table_name, 'table' AS kind, estimated_size, comment FROM system.main.duckdb_tables()
	UNION ALL SELECT database_name, schema_name, view_name, 'view', NULL, comment FROM system.main.duckdb_views())`

func (*catalogReader) Databases(ctx context.Context, q catalog.Querier) (list []catalog.Database, err error) {
	var d catalog.Database
	err = catalog.Scan(ctx, q, "SELECT database_name, database_name = system.main.current_database(), internal, comment FROM system.main.duckdb_databases()",
		nil, func() { list = append(list, d) }, &d.Name, &d.Current, &d.System, &d.Comment)
	return list, err
}

func (r *catalogReader) Schemas(ctx context.Context, q catalog.Querier, database string) (list []catalog.Schema, err error) {
	var s catalog.Schema
	err = catalog.Scan(ctx, q, "SELECT system.main.current_database(), schema_name, database_name = 'system', comment FROM system.main.duckdb_schemas() WHERE "+inDatabase,
		[]any{database}, func() {
			s.Default = !s.System || database != ""
			list = append(list, s)
		}, &r.current, &s.Name, &s.System, &s.Comment)
	return list, err
}

func (*catalogReader) Tables(ctx context.Context, q catalog.Querier, database string, schemas []string) ([]*catalog.Table, error) {
	return catalog.CollectTables(ctx, q, "SELECT schema_name, table_name FROM "+relations+" WHERE "+inSchemas, []any{database, schemas}, nil)
}

func (*catalogReader) Summarize(ctx context.Context, q catalog.Querier, database string, tables []*catalog.Table) error {
	var kind, comment string
	var rows sql.Null[int64]
	return scanTables(ctx, q, database, tables, "kind, estimated_size, comment FROM "+relations, "table_name",
		func(t *catalog.Table) { t.Type, t.EstimatedRows, t.Comment = kind, rows, comment }, &kind, &rows, &comment)
}

// Reference always names the database. Without it, DuckDB prefers a temporary table
// of the same name, and refuses a schema that has the name of a database.
func (r *catalogReader) Reference(database string, t *catalog.Table) string {
	if database == "" {
		database = r.current
	}
	return syntax.QuoteName(database) + "." + syntax.QuoteName(t.Schema) + "." + syntax.QuoteName(t.Name)
}

func (*catalogReader) Search(ctx context.Context, q catalog.Querier, database string, schemas, fragments []string, found func(catalog.Entry)) error {
	var e catalog.Entry
	return catalog.Scan(ctx, q, `
		SELECT schema_name, table_name, column_name, data_type, comment FROM (
			SELECT database_name, schema_name, table_name, column_name, data_type, comment FROM system.main.duckdb_columns()
			UNION ALL SELECT database_name, schema_name, table_name, NULL, NULL, comment FROM `+relations+` WHERE comment <> '')
		WHERE `+inSchemas+` AND system.main.regexp_matches(system.main.concat_ws(' ', column_name, comment), $3::VARCHAR, 'i')`,
		[]any{database, schemas, strings.Join(fragments, "|")}, func() { found(e) }, &e.Schema, &e.Table, &e.Column, &e.Type, &e.Comment)
}

// scanTables runs a query, given its text from the third column to the end of
// its FROM clause, and calls row for each row about one of tables.
func scanTables(ctx context.Context, q catalog.Querier, database string, tables []*catalog.Table, text, order string, row func(*catalog.Table), dest ...any) error {
	if len(tables) == 0 {
		return nil
	}
	query := "SELECT schema_name, table_name, " + text + " WHERE " + inSchemas + " AND table_name IN (FROM system.main.unnest($3::VARCHAR[])) ORDER BY " + order
	return catalog.ScanTables(ctx, q, tables, query, []any{database, catalog.SchemasOf(tables), catalog.NamesOf(tables)}, row, dest...)
}
