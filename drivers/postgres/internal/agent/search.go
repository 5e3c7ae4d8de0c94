package agent

import (
	"context"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// searchQuery takes the schemas in $1, and in $2 a regular expression for names and
// comments in lower case. Each catalog is filtered once, by itself: a plan that
// looked up every column's comment would take seconds on a large database.
var searchQuery = qualifyLater(`
	WITH notes AS MATERIALIZED (
		SELECT objoid, objsubid, description FROM pg_description
		WHERE classoid = 'pg_catalog.pg_class'::regclass AND lower(description COLLATE "C") ~ $2::text),
	hits AS MATERIALIZED (
		SELECT attrelid AS relid, attnum, attname, atttypid, atttypmod, NULL::text AS description FROM pg_attribute
		WHERE attnum > 0 AND NOT attisdropped AND lower(attname::text) ~ $2::text
		UNION ALL SELECT objoid, attnum, attname, atttypid, atttypmod, description
		FROM notes LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid)
	SELECT w.n - 1, ` + toHex("relname") + `, ` + toHex("attname") + `,
		` + toHex("format_type(atttypid, atttypmod)") + `, ` + toHex("description") + `
	FROM ` + tablesInSchemas + ` AND c.relkind = ANY ('{r,v,m,p,f}') AND NOT ` + isPartition + `
	JOIN hits ON relid = c.oid
	WHERE attnum IS NULL OR has_column_privilege(c.oid, attnum, 'SELECT')`)

func (catalogReader) Search(ctx context.Context, q catalog.Querier, _ string, schemas, fragments []string, found func(catalog.Entry)) error {
	var i int
	var e catalog.Entry
	return catalog.Scan(ctx, q, searchQuery(), []any{hexList(schemas), strings.Join(fragments, "|")}, func() {
		e.Schema = schemas[i]
		found(e)
	}, &i, fromHex(&e.Table), fromHex(&e.Column), fromHex(&e.Type), fromHex(&e.Comment))
}
