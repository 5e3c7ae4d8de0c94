package postgres

import (
	"context"

	"github.com/rowjson/rowjson/internal/catalog"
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

// A column is NOT NULL only if that is enforced on every member of its table. A
// view may give NULL for a NOT NULL domain, a foreign table enforces nothing, a
// child may drop the constraint, and from version 18 it may be NOT VALID.
//
// layers follows each column's type through domains and arrays down to its base.
// An array of a NOT NULL domain may itself be NULL.
var columnsQuery = qualifyBuiltIns(withMembers + `,
	a AS MATERIALIZED (
		SELECT i, attrelid, attnum, attname, atttypid, atttypmod, attidentity, attgenerated, relkind
		FROM c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
		WHERE has_column_privilege(c.oid, attnum, 'SELECT')),
	layers (type, layer, element) AS (
		SELECT atttypid, atttypid, false FROM a
		UNION SELECT type, CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END, element OR typtype <> 'd'
		FROM layers JOIN pg_type t ON t.oid = layer WHERE typtype = 'd' OR typcategory = 'A'),
	types AS MATERIALIZED (
		SELECT type, bool_or(typnotnull AND NOT element) AS required,
			string_agg(quote_literal(enumlabel::text), ',' ORDER BY enumsortorder) AS labels
		FROM layers JOIN pg_type t ON t.oid = layer LEFT JOIN pg_enum ON enumtypid = layer GROUP BY type),
	enforced AS MATERIALIZED (
		SELECT i, attname, bool_and(relkind = ANY ('{r,p}')) AS stored, bool_and(attnotnull AND k.oid IS NULL) AS required
		FROM members m JOIN pg_attribute ON attrelid = m.oid AND attnum > 0
		LEFT JOIN pg_constraint k ON conrelid = m.oid AND contype = 'n' AND NOT convalidated AND attnum = conkey[1]
		GROUP BY i, attname)
	SELECT a.i, ` + toHex("a.attname") + `, ` + toHex("format_type(atttypid, atttypmod)") + `, ` + toHex("labels") + `,
		NOT (stored AND (e.required OR types.required)), attidentity::text, attgenerated <> '',
		` + toHex(`CASE WHEN attgenerated <> '' AND NOT `+mayReadAllUsedBy("d")+` THEN '...'
			WHEN adbin IS NOT NULL THEN pg_get_expr(adbin, adrelid, true)
			WHEN relkind = ANY ('{r,p}') THEN pg_get_expr(typdefaultbin, 0::oid, true) END`) + `,
		` + toHex("col_description(attrelid, attnum::int4)") + `
	FROM a JOIN types ON type = atttypid
	JOIN pg_type t ON t.oid = atttypid
	JOIN enforced e ON e.i = a.i AND e.attname = a.attname
	LEFT JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum
	ORDER BY a.i, attnum`)

// A foreign key is given if every member that stores rows enforces it, whether or
// not the table itself declares it. Column numbers differ between members, so keys
// are compared by their columns' names.
//
// Left out are a key that is NOT VALID or whose triggers are disabled, a key on a
// PERIOD, which does not say that values are equal, and the copy that a key has
// for each partition of the table that it refers to.
var foreignKeysQuery = qualifyBuiltIns(withMembers + `,
	declared AS (
		SELECT i, root, m.oid, relkind, conname, confrelid, confkey, ARRAY(
			SELECT attname FROM unnest(conkey) WITH ORDINALITY k (own, n)
			JOIN pg_attribute ON attrelid = m.oid AND attnum = own ORDER BY n) AS names
		FROM members m JOIN pg_constraint f ON conrelid = m.oid AND contype = 'f' AND convalidated
		WHERE NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = f.conparentid AND p.confrelid <> f.confrelid)
			AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = f.oid AND tgenabled = 'D')
			AND NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = f.conindid AND indisexclusion)),
	keys AS (
		SELECT i, root, confrelid, confkey, names, min(conname::text) AS name,
			count(DISTINCT oid) FILTER (WHERE relkind <> 'p') AS holders
		FROM declared GROUP BY i, root, confrelid, confkey, names),
	sizes AS (SELECT i, count(*) FILTER (WHERE relkind <> 'p') AS holders FROM members GROUP BY i)
	SELECT keys.i, k.n = 1, ` + toHex("k.own") + `, ` + toHex("nspname") + `, ` + toHex("relname") + `,
		` + toHex("SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = k.other") + `
	FROM keys JOIN sizes ON sizes.i = keys.i AND sizes.holders = keys.holders
	JOIN pg_class r ON r.oid = confrelid
	JOIN pg_namespace s ON s.oid = relnamespace,
	ROWS FROM (unnest(names), unnest(confkey)) WITH ORDINALITY k (own, other, n)
	WHERE has_schema_privilege(s.oid, 'USAGE') AND ` + mayRead("confrelid", "confkey") + `
		AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = root AND attname = ANY (names)
			AND NOT has_column_privilege(attrelid, attnum, 'SELECT'))
	ORDER BY keys.i, name, names, confrelid, confkey, k.n`)

// hasChildren holds for a table that others inherit from. Its indexes, and so its
// primary key, cover only its own rows.
const hasChildren = "(c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid))"

// An index that is not valid may lack rows, and its table may hold duplicates. A
// deferred unique index is unique whenever another transaction can look.
var indexesQuery = qualifyBuiltIns(withTables + `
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
var propertiesQuery = qualifyBuiltIns(withMembers + `
	SELECT i, relrowsecurity,
		` + toHex(`SELECT pg_get_viewdef(c.oid, true) FROM pg_rewrite rule
			WHERE ev_class = c.oid AND ev_type = '1' AND has_table_privilege(c.oid, 'SELECT') AND `+mayReadAllUsedBy("rule")) + `,
		` + toHex(`CASE WHEN relkind = 'p' AND `+mayRead("c.oid", `ARRAY(SELECT objsubid::int2 FROM pg_depend
			WHERE classid = c.class AND objid = c.oid AND refobjid = c.oid AND refobjsubid = 0)`)+` THEN pg_get_partkeydef(c.oid) END`) + `,
		` + toHex("pg_get_expr(conbin, conrelid, true)") + `
	FROM c LEFT JOIN pg_constraint ON conrelid = c.oid AND contype = 'c' AND convalidated AND ` + mayRead("c.oid", "conkey") + `
		AND NOT (connoinherit AND ` + hasChildren + `)
		AND NOT i = ANY (SELECT i FROM members WHERE relkind = 'f')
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

func readColumns(ctx context.Context, q catalog.Querier, tables []*catalog.Table) error {
	var i int
	var c catalog.Column
	var labels, identity string
	var generated bool
	return catalog.Scan(ctx, q, columnsQuery, tableArguments(tables), func() {
		if labels != "" {
			c.Type += " enum(" + labels + ")"
		}
		switch {
		case identity == "a":
			c.Default = "GENERATED ALWAYS AS IDENTITY"
		case identity == "d":
			c.Default = "GENERATED BY DEFAULT AS IDENTITY"
		case generated:
			c.Default = "GENERATED ALWAYS AS (" + c.Default + ")"
		}
		tables[i].Columns = append(tables[i].Columns, c)
	}, &i, fromHex(&c.Name), fromHex(&c.Type), fromHex(&labels), &c.Nullable, &identity, &generated, fromHex(&c.Default), fromHex(&c.Comment))
}

func readForeignKeys(ctx context.Context, q catalog.Querier, tables []*catalog.Table) error {
	var i int
	var k catalog.KeyColumn
	return catalog.Scan(ctx, q, foreignKeysQuery, tableArguments(tables), func() { tables[i].AddKeyColumn(k) },
		&i, &k.First, fromHex(&k.Name), fromHex(&k.Schema), fromHex(&k.Table), fromHex(&k.References))
}

func readIndexes(ctx context.Context, q catalog.Querier, tables []*catalog.Table) error {
	var i int
	var x catalog.IndexColumn
	var parent string // the table's name as a literal, if the index is unique only among its own rows
	return catalog.Scan(ctx, q, indexesQuery, tableArguments(tables), func() {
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
	return catalog.Scan(ctx, q, propertiesQuery, tableArguments(tables), func() {
		t := tables[i]
		t.RowSecurity, t.Definition, t.PartitionKey = rowSecurity, catalog.OneLine(syntax, definition), partitionKey
		if check != "" {
			t.Checks = append(t.Checks, catalog.OneLine(syntax, check))
		}
	}, &i, &rowSecurity, fromHex(&definition), fromHex(&partitionKey), fromHex(&check))
}
