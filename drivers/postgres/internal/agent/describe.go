package agent

import (
	"context"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// mayRead returns the condition that the role may read each of these columns of a
// table. The number 0 stands for an expression, and is passed over.
func mayRead(table, columnNumbers string) string {
	return `NOT EXISTS (SELECT FROM unnest(` + columnNumbers + `) u (number)
		WHERE number > 0 AND NOT has_column_privilege(` + table + `, number, 'SELECT'))`
}

// mayReadAllUsedBy returns the condition that the role may read each table and
// column that an object names. The object is the catalog row that has this alias.
func mayReadAllUsedBy(alias string) string {
	return `NOT EXISTS (SELECT FROM pg_depend JOIN pg_class used ON used.tableoid = refclassid AND used.oid = refobjid
		WHERE classid = ` + alias + `.tableoid AND objid = ` + alias + `.oid AND used.relkind = ANY ('{r,v,m,p,f}')
			AND NOT (has_schema_privilege(used.relnamespace, 'USAGE') AND CASE
				WHEN refobjsubid > 0 THEN has_column_privilege(refobjid, refobjsubid::int2, 'SELECT')
				ELSE has_any_column_privilege(refobjid, 'SELECT') END))`
}

// A foreign key is a constraint if every member (see [withTables]) that stores rows enforces
// it, whether or not the table itself declares it. It is a join if at least half of them
// do. Column numbers differ between members, so keys are compared by their columns' names.
//
// Left out are a key that is NOT VALID or whose triggers are disabled or only for
// a replica, a key on a PERIOD, which does not say that values are equal, and the copy
// that a key has for each partition of the table that it refers to.
var foreignKeysSelect = `
	SELECT i, ` + toHex("own_name") + `, enforcing <> storing, k.n = 1, ` + toHex("k.own") + `, ` + toHex("nspname") + `, ` + toHex("relname") + `,
		` + toHex("SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = k.other") + `
	FROM c, LATERAL (SELECT count(*) AS storing FROM pg_class m WHERE m.oid = ANY (members) AND m.relkind <> 'p') counted, LATERAL (
		SELECT confrelid, confkey, ARRAY(
				SELECT attname FROM unnest(conkey) WITH ORDINALITY k (own, n)
				JOIN pg_attribute ON attrelid = conrelid AND attnum = own ORDER BY n) AS names,
			min(conname::text) AS name,
			count(DISTINCT conrelid) FILTER (WHERE (SELECT m.relkind <> 'p' FROM pg_class m WHERE m.oid = conrelid)) AS enforcing
		FROM pg_constraint f
		WHERE conrelid = ANY (members) AND contype = 'f' AND convalidated
			AND (SELECT p.confrelid = f.confrelid FROM pg_constraint p WHERE p.oid = f.conparentid) IS NOT FALSE
			AND (SELECT bool_or(tgenabled = ANY ('{D,R}')) FROM pg_trigger WHERE tgconstraint = f.oid) IS NOT TRUE
			AND (SELECT indisexclusion FROM pg_index WHERE indexrelid = f.conindid) IS NOT TRUE
		GROUP BY confrelid, confkey, names) keys,
	LATERAL (SELECT relname, relnamespace FROM pg_class r WHERE r.oid = confrelid LIMIT 1) r,
	LATERAL (SELECT oid, nspname FROM pg_namespace s WHERE s.oid = relnamespace LIMIT 1) s,
	ROWS FROM (unnest(names), unnest(confkey)) WITH ORDINALITY k (own, other, n)
	WHERE enforcing >= (storing - enforcing) AND has_schema_privilege(s.oid, 'USAGE') AND ` + mayRead("confrelid", "confkey") + `
		AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = ANY (names)
			AND NOT has_column_privilege(attrelid, attnum, 'SELECT'))
		AND cardinality(names) = (SELECT count(*) FROM pg_attribute WHERE attrelid = c.oid AND attname = ANY (names))
	ORDER BY i, own_name, name, names, confrelid, confkey, k.n`

var (
	foreignKeysQuery    = qualifyLater(withTables + foreignKeysSelect)
	allForeignKeysQuery = qualifyLater(withReferringTables + foreignKeysSelect)
)

// hasChildren holds for a table that others inherit from. Its indexes, and so its
// primary key, cover only its own rows.
const hasChildren = "(c.relkind = 'r' AND cardinality(members) > 1)"

// An index that is not valid may lack rows, and its table may hold duplicates. A
// deferred unique index is unique whenever another transaction can look.
var indexesQuery = qualifyLater(withTables + `
	SELECT i, ` + toHex("r.relname") + `, indisprimary, indisunique,
		` + toHex(`COALESCE((SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = k.own),
			pg_get_indexdef(indexrelid, k.n::int4, true))`) + `,
		` + toHex("pg_get_expr(indpred, indrelid, true)") + `,
		CASE WHEN indisunique AND ` + hasChildren + ` THEN ` + toHex("quote_literal(c.oid::regclass::text)") + ` END
	FROM c JOIN pg_index x ON indrelid = c.oid AND indisvalid
	JOIN pg_class r ON r.oid = indexrelid,
	unnest(indkey) WITH ORDINALITY k (own, n)
	WHERE k.n <= indnkeyatts AND (has_table_privilege(c.oid, 'SELECT') OR ` + mayRead("c.oid", "indkey") + ` AND ` + mayReadAllUsedBy("r") + `)
	ORDER BY i, r.relname, k.n`)

// A table has a row for each of its checks, or one row if it has none. A foreign
// member is not held to any check, nor a child to one that is NO INHERIT.
//
// Each column that a partition key uses is recorded as depending on its table.
var propertiesQuery = qualifyLater(withTables + `
	SELECT i, relrowsecurity,
		` + toHex(`SELECT pg_get_viewdef(c.oid, true) FROM pg_rewrite rule
			WHERE ev_class = c.oid AND ev_type = '1' AND has_table_privilege(c.oid, 'SELECT') AND `+mayReadAllUsedBy("rule")) + `,
		` + toHex(`CASE WHEN relkind = 'p' AND `+mayRead("c.oid", `ARRAY(SELECT objsubid::int2 FROM pg_depend
			WHERE classid = c.class AND objid = c.oid AND refobjid = c.oid AND refobjsubid = 0)`)+` THEN pg_get_partkeydef(c.oid) END`) + `,
		` + toHex("pg_get_expr(conbin, conrelid, true)") + `
	FROM c LEFT JOIN pg_constraint ON conrelid = c.oid AND contype = 'c' AND convalidated AND ` + mayRead("c.oid", "conkey") + `
		AND NOT (connoinherit AND ` + hasChildren + `)
		AND NOT EXISTS (SELECT FROM pg_class m WHERE m.oid = ANY (members) AND m.relkind = 'f')
	ORDER BY i, conname`)

// Describe leaves out each key, index, check and definition that names a table or
// a column which the role may not read.
func (catalogReader) Describe(ctx context.Context, q catalog.Querier, _ string, tables []*catalog.Table) error {
	for _, read := range []func(context.Context, catalog.Querier, []*catalog.Table) error{readColumns, readForeignKeys, readIndexes, readProperties} {
		if err := read(ctx, q, tables); err != nil {
			return err
		}
	}
	return nil
}

func readForeignKeys(ctx context.Context, q catalog.Querier, tables []*catalog.Table) error {
	var i int
	var k catalog.KeyColumn
	return catalog.Scan(ctx, q, foreignKeysQuery(), tableArguments(tables), func() { tables[i].AddKeyColumn(k) },
		&i, new(hexText), &k.Join, &k.First, fromHex(&k.Name), fromHex(&k.Schema), fromHex(&k.Table), fromHex(&k.References))
}

func (catalogReader) ForeignKeys(ctx context.Context, q catalog.Querier, _ string, schemas []string, to []*catalog.Table) (tables []*catalog.Table, err error) {
	var i int
	var name string
	var k catalog.KeyColumn
	err = catalog.Scan(ctx, q, allForeignKeysQuery(), []any{hexList(schemas), tableArguments(to)[1]}, func() {
		if n := len(tables); n == 0 || tables[n-1].Schema != schemas[i] || tables[n-1].Name != name {
			tables = append(tables, &catalog.Table{Schema: schemas[i], Name: name})
		}
		tables[len(tables)-1].AddKeyColumn(k)
	}, &i, fromHex(&name), &k.Join, &k.First, fromHex(&k.Name), fromHex(&k.Schema), fromHex(&k.Table), fromHex(&k.References))
	return tables, err
}

func readIndexes(ctx context.Context, q catalog.Querier, tables []*catalog.Table) error {
	var i int
	var x catalog.IndexColumn
	var parent string // the table's name as a literal, if the index is unique only among its own rows
	return catalog.Scan(ctx, q, indexesQuery(), tableArguments(tables), func() {
		if parent != "" {
			ownRows := "tableoid = " + parent + "::regclass"
			if x.Where != "" {
				ownRows += " AND (" + x.Where + ")"
			}
			x.Primary, x.Where = false, ownRows
		}
		tables[i].AddIndexColumn(x)
	}, &i, fromHex(&x.Index), &x.Primary, &x.Unique, fromHex(&x.Name), fromHex(&x.Where), fromHex(&parent))
}

func readProperties(ctx context.Context, q catalog.Querier, tables []*catalog.Table) error {
	var i int
	var rowSecurity bool
	var definition, partitionKey, check string
	return catalog.Scan(ctx, q, propertiesQuery(), tableArguments(tables), func() {
		t := tables[i]
		t.RowSecurity, t.Definition, t.PartitionKey = rowSecurity, catalog.OneLine(rows.Syntax, definition), partitionKey
		if check != "" {
			t.Checks = append(t.Checks, catalog.OneLine(rows.Syntax, check))
		}
	}, &i, &rowSecurity, fromHex(&definition), fromHex(&partitionKey), fromHex(&check))
}
