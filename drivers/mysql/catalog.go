package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/catalog"
)

// catalogReader treats each database as the one schema of the same name.
type catalogReader struct{}

func (catalogReader) Databases(ctx context.Context, q catalog.Querier) (list []catalog.Database, err error) {
	var d catalog.Database
	err = catalog.Scan(ctx, q, `
		SELECT schema_name, CAST(schema_name AS BINARY) <=> CAST(DATABASE() AS BINARY),
			schema_name IN ('information_schema', 'performance_schema', 'mysql', 'sys')
		FROM information_schema.schemata`,
		nil, func() { list = append(list, d) }, &d.Name, &d.Current, &d.System)
	return list, err
}

func (c catalogReader) Schemas(ctx context.Context, q catalog.Querier, database string) ([]catalog.Schema, error) {
	databases, err := c.Databases(ctx, q)
	return catalog.DatabasesAsSchemas(databases, database), err
}

func (catalogReader) Tables(ctx context.Context, q catalog.Querier, _ string, schemas []string) (list []*catalog.Table, err error) {
	in, args := inList(schemas)
	var global, granted int
	if err := catalog.Scan(ctx, q, `
		SELECT (SELECT count(*) FROM information_schema.user_privileges WHERE privilege_type = 'SELECT' AND grantee = `+grantee+`),
			(SELECT count(*) FROM information_schema.schema_privileges
			WHERE privilege_type = 'SELECT' AND grantee = `+grantee+` AND table_schema IN `+in+`)`,
		args, func() {}, &global, &granted); err != nil {
		return nil, err
	}
	// The list of tables has those with any privilege. Only the list of columns
	// says which, and it has to open every table.
	query := "SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema IN " + in
	if global == 0 && granted < len(schemas) {
		query = "SELECT table_schema, table_name FROM information_schema.columns WHERE privileges LIKE '%select%' AND table_schema IN " + in
	}
	var name tableName
	seen := map[tableName]bool{}
	err = catalog.Scan(ctx, q, query, args, func() {
		if !seen[name] && slices.Contains(schemas, name.schema) {
			seen[name], list = true, append(list, &catalog.Table{Schema: name.schema, Name: name.table})
		}
	}, &name.schema, &name.table)
	return list, err
}

func (catalogReader) Summarize(ctx context.Context, q catalog.Querier, _ string, tables []*catalog.Table) error {
	var s catalog.Table
	return scanTables(ctx, q, tables, `
		CASE WHEN table_type LIKE '%VIEW' THEN 'view'
			WHEN engine IN ('FEDERATED', 'CONNECT', 'SPIDER') THEN 'foreign table'
			WHEN create_options LIKE '%partitioned%' THEN 'partitioned table' ELSE 'table' END,
		CASE WHEN table_type NOT LIKE '%VIEW' THEN table_rows END,
		CASE WHEN table_type LIKE '%VIEW' THEN '' ELSE COALESCE(table_comment, '') END
		FROM information_schema.tables WHERE`, "",
		func(t *catalog.Table) { t.Type, t.EstimatedRows, t.Comment = s.Type, s.EstimatedRows, s.Comment },
		&s.Type, &s.EstimatedRows, &s.Comment)
}

func (catalogReader) Describe(ctx context.Context, q catalog.Querier, _ string, tables []*catalog.Table) error {
	var c catalog.Column
	var d columnDefault
	if err := scanTables(ctx, q, tables, `
		column_name, column_type, is_nullable = 'YES', column_comment,
		column_default, data_type, extra, COALESCE(generation_expression, ''), VERSION() LIKE '%MariaDB%'
		FROM information_schema.columns WHERE privileges LIKE '%select%' AND`, "ordinal_position",
		func(t *catalog.Table) { c.Default = d.sql(); t.Columns = append(t.Columns, c) },
		&c.Name, &c.Type, &c.Nullable, &c.Comment, &d.value, &d.dataType, &d.extra, &d.generated, &d.mariaDB); err != nil {
		return err
	}
	// table_constraints is empty for an account that has only SELECT; these two are not.
	var k catalog.KeyColumn
	if err := scanTables(ctx, q, tables, `
		ordinal_position = 1, column_name, referenced_table_schema, referenced_table_name, referenced_column_name
		FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND`, "constraint_name, ordinal_position",
		func(t *catalog.Table) { t.AddKeyColumn(k) },
		&k.First, &k.Name, &k.Schema, &k.Table, &k.References); err != nil {
		return err
	}
	// Only MySQL has indexes on expressions, and only it runs that comment.
	var x catalog.IndexColumn
	return scanTables(ctx, q, tables, `
		index_name, index_name = 'PRIMARY', non_unique = 0, COALESCE(column_name, /*!80013 expression, */ '')
		FROM information_schema.statistics WHERE`, "index_name, seq_in_index",
		func(t *catalog.Table) { t.AddIndexColumn(x) },
		&x.Index, &x.Primary, &x.Unique, &x.Name)
}

func (catalogReader) Reference(_ string, t *catalog.Table) string {
	return syntax.QuoteName(t.Schema) + "." + syntax.QuoteName(t.Name)
}

type tableName struct{ schema, table string }

// scanTables selects from a view of information_schema, given its text from the
// third column up to the last condition, and calls row for each row about one
// of tables. The server may ignore letter case, so the exact match is made here.
func scanTables(ctx context.Context, q catalog.Querier, tables []*catalog.Table, text, order string, row func(*catalog.Table), dest ...any) error {
	byName := make(map[tableName]*catalog.Table, len(tables))
	var schemas, names []string
	for _, t := range tables {
		byName[tableName{t.Schema, t.Name}] = t
		schemas, names = append(schemas, t.Schema), append(names, t.Name)
	}
	inSchemas, schemaArgs := inList(schemas)
	inNames, nameArgs := inList(names)
	query := "SELECT table_schema, table_name, " + text + " table_schema IN " + inSchemas + " AND table_name IN " + inNames
	if order != "" {
		query += " ORDER BY " + order
	}
	var name tableName
	return catalog.Scan(ctx, q, query, append(schemaArgs, nameArgs...), func() {
		if t := byName[name]; t != nil {
			row(t)
		}
	}, append([]any{&name.schema, &name.table}, dest...)...)
}

// inList returns "(?,?)" and its arguments, for names that are not none.
func inList(names []string) (string, []any) {
	var args []any
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		args = append(args, name)
	}
	return "(?" + strings.Repeat(",?", len(args)-1) + ")", args
}
