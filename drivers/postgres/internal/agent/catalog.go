package agent

import (
	"context"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// catalogReader reads pg_catalog, since information_schema hides keys from an account
// that has only SELECT.
type catalogReader struct{}

var databasesQuery = qualifyLater(`
	SELECT ` + toHex("datname") + `, datname = current_database(), datistemplate
	FROM pg_database WHERE datallowconn AND has_database_privilege(oid, 'CONNECT')`)

func (catalogReader) Databases(ctx context.Context, q catalog.Querier) (list []catalog.Database, err error) {
	var d catalog.Database
	err = catalog.Scan(ctx, q, databasesQuery(), nil, func() {
		d.Separate = !d.Current
		list = append(list, d)
	}, fromHex(&d.Name), &d.Current, &d.System)
	return list, err
}

// The server's own comments, such as "standard public schema", say nothing about the data.
var schemasQuery = qualifyLater(`
	SELECT ` + toHex("nspname") + `, nspname ~ '^(pg_|information_schema$|_timescaledb_|timescaledb_(information|experimental)$)', ` + toHex("description") + `
	FROM pg_namespace n LEFT JOIN pg_description ON objoid = n.oid AND classoid = n.tableoid
		AND nspname <> 'pg_catalog' AND description <> 'standard public schema'
	WHERE nspname !~ '^pg_(toast|temp)' AND has_schema_privilege(n.oid, 'USAGE')`)

func (catalogReader) Schemas(ctx context.Context, q catalog.Querier, _ string) (list []catalog.Schema, err error) {
	var s catalog.Schema
	err = catalog.Scan(ctx, q, schemasQuery(), nil, func() {
		s.Default = !s.System
		list = append(list, s)
	}, fromHex(&s.Name), &s.System, fromHex(&s.Comment))
	return list, err
}

// isPartition also holds for TimescaleDB's chunks, which inherit from their table. c is
// a row of pg_class, and n is its schema.
const isPartition = `(c.relispartition OR (n.nspname ~ '^_timescaledb_') AND EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid))`

var tablesQuery = qualifyLater(`
	SELECT w.n - 1, ` + toHex("c.relname") + `, ` + isPartition + `
	FROM ` + tablesInSchemas + `
	WHERE c.relkind = ANY ('{r,v,m,p,f}') AND has_any_column_privilege(c.oid, 'SELECT')`)

func (catalogReader) Tables(ctx context.Context, q catalog.Querier, _ string, schemas []string) (list []*catalog.Table, err error) {
	var i int
	var t catalog.Table
	err = catalog.Scan(ctx, q, tablesQuery(), []any{hexList(schemas)}, func() {
		t.Schema = schemas[i]
		list = append(list, new(t))
	}, &i, fromHex(&t.Name), &t.Partition)
	return list, err
}

// A SELECT from a table also returns the rows of its partitions and children, so
// those are added up. A partitioned table has no rows of its own. Where policies
// hide rows from the role, the estimate would count those too, so there is none.
// Nor is there one if some member has never been analysed.
var summariesQuery = qualifyLater(withTables + `
	SELECT i, relkind::text, CASE WHEN NOT (relrowsecurity AND row_security_active(c.oid)) THEN (
			SELECT CASE WHEN bool_and(` + isAnalysed + `) THEN sum(reltuples::float8)::int8 END FROM pg_class m
			WHERE m.oid = ANY (members) AND m.relkind <> ALL ('{p,v}')) END,
		` + toHex("obj_description(c.oid, 'pg_class'::name)") + `
	FROM c WHERE has_any_column_privilege(c.oid, 'SELECT')`)

// isAnalysed is false for the -1 that a new table has, which before version 14 was a 0 with no pages.
const isAnalysed = `CASE WHEN current_setting('server_version_num')::int4 >= 140000 THEN reltuples >= 0::float4
	ELSE (reltuples > 0::float4) OR (relpages > 0) END`

var tableTypes = map[string]string{"r": "table", "v": "view", "m": "materialized view", "p": "partitioned table", "f": "foreign table"}

func (catalogReader) Summarize(ctx context.Context, q catalog.Querier, _ string, tables []*catalog.Table) error {
	var i int
	var kind string
	var t catalog.Table
	return catalog.Scan(ctx, q, summariesQuery(), tableArguments(tables), func() {
		tables[i].Type, tables[i].EstimatedRows, tables[i].Comment = tableTypes[kind], t.EstimatedRows, t.Comment
	}, &i, &kind, &t.EstimatedRows, fromHex(&t.Comment))
}

func (catalogReader) Reference(_ string, t *catalog.Table) string {
	return rows.Syntax.QuoteName(t.Schema) + "." + rows.Syntax.QuoteName(t.Name)
}
