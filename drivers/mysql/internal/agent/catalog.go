package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// catalogReader treats each database as the one schema of the same name.
type catalogReader struct{}

// everyRow ends each query, since only a LIMIT of its own overrides sql_select_limit.
const everyRow = " LIMIT 9223372036854775807"

func (catalogReader) Databases(ctx context.Context, q catalog.Querier) (list []catalog.Database, err error) {
	var d catalog.Database
	err = catalog.Scan(ctx, q, `
		SELECT schema_name, CAST(schema_name AS BINARY) <=> CAST(DATABASE() AS BINARY),
			schema_name IN ('information_schema', 'performance_schema', 'mysql', 'sys'),
			COALESCE(/*M!100500 schema_comment, */ NULL)
		FROM information_schema.schemata`+everyRow,
		nil, func() { list = append(list, d) }, &d.Name, &d.Current, &d.System, &d.Comment)
	return list, err
}

func (c catalogReader) Schemas(ctx context.Context, q catalog.Querier, database string) ([]catalog.Schema, error) {
	databases, err := c.Databases(ctx, q)
	return catalog.DatabasesAsSchemas(databases, database), err
}

func (catalogReader) Tables(ctx context.Context, q catalog.Querier, _ string, schemas []string) ([]*catalog.Table, error) {
	inSchemas, args := oneOf("table_schema", schemas)
	var global, granted int
	if err := catalog.Scan(ctx, q, `
		SELECT (SELECT count(*) FROM information_schema.user_privileges WHERE privilege_type = 'SELECT' AND grantee = `+grantee+`),
			(SELECT count(*) FROM information_schema.schema_privileges
			WHERE privilege_type = 'SELECT' AND grantee = `+grantee+` AND `+inSchemas+`)`+everyRow,
		args, func() {}, &global, &granted); err != nil {
		return nil, err
	}
	// information_schema.tables lists each table on which the account has any privilege. Only
	// information_schema.columns tells which it may read, but that is slow: it opens every table.
	query := "SELECT table_schema, table_name FROM information_schema.tables WHERE " + inSchemas
	if global == 0 && granted < len(schemas) {
		query = "SELECT table_schema, table_name FROM information_schema.columns WHERE privileges LIKE '%select%' AND " + inSchemas
	}
	tables, err := catalog.CollectTables(ctx, q, query+everyRow, args, nil)
	// The server may ignore letter case in the names of schemas.
	return slices.DeleteFunc(tables, func(t *catalog.Table) bool { return !slices.Contains(schemas, t.Schema) }), err
}

func (catalogReader) Summarize(ctx context.Context, q catalog.Querier, _ string, tables []*catalog.Table) error {
	var s catalog.Table
	return scanTables(ctx, q, tables, `
		CASE WHEN table_type LIKE '%VIEW' THEN 'view'
			WHEN engine IN ('FEDERATED', 'CONNECT', 'SPIDER') THEN 'foreign table'
			WHEN create_options LIKE '%partitioned%' THEN 'partitioned table' ELSE 'table' END,
		CASE WHEN table_type NOT LIKE '%VIEW' THEN table_rows END,
		CASE WHEN table_type NOT LIKE '%VIEW' THEN table_comment END
		FROM information_schema.tables WHERE`, "",
		func(t *catalog.Table) { t.Type, t.EstimatedRows, t.Comment = s.Type, s.EstimatedRows, s.Comment },
		&s.Type, &s.EstimatedRows, &s.Comment)
}

func (catalogReader) Reference(_ string, t *catalog.Table) string {
	return qualifiedName{t.Schema, t.Name}.sql()
}

// scanTables selects from a view of information_schema, given its text from the
// third column up to the last condition, and calls row for each row about one
// of tables.
func scanTables(ctx context.Context, q catalog.Querier, tables []*catalog.Table, text, order string, row func(*catalog.Table), dest ...any) error {
	inSchemas, schemaArgs := oneOf("table_schema", catalog.SchemasOf(tables))
	inNames, nameArgs := oneOf("table_name", catalog.NamesOf(tables))
	query := "SELECT table_schema, table_name, " + text + " " + inSchemas + " AND " + inNames
	if order != "" {
		query += " ORDER BY " + order
	}
	return catalog.ScanTables(ctx, q, tables, query+everyRow, append(schemaArgs, nameArgs...), row, dest...)
}

// oneOf returns the condition that column is one of names, and its arguments. There must be at least one.
func oneOf(column string, names []string) (string, []any) {
	var args []any
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		args = append(args, name)
	}
	return isAmong(column, slices.Repeat([]string{"?"}, len(args))), args
}

// isAmong returns the condition that a column of information_schema is one of some values, given as SQL.
//
// MariaDB takes names that differ only in case or accents for one name, and then
// opens only one of the tables. It needs the bare column to look up a single name.
func isAmong(column string, values []string) string {
	if len(values) > 1 {
		column += " /*M! COLLATE utf8mb3_bin */"
	}
	return column + " IN (" + strings.Join(values, ", ") + ")"
}
