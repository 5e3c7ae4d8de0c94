package agent

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
)

// wanted defines w, the tables in an argument from catalog.NamesJSON, each with its index there as i.
const wanted = "WITH w AS (SELECT key AS i, value->>0 AS schema, value->>1 AS name FROM temp.json_each(?)) "

// A lone INTEGER PRIMARY KEY is the rowid, and never NULL; any other key may be.
const columnsQuery = wanted + `
	SELECT i, c.name, c.type,
		NOT c."notnull" AND NOT (c.pk AND NOT EXISTS (SELECT 1 FROM temp.pragma_index_list(w.name, w.schema) WHERE origin = 'pk')),
		coalesce(c.dflt_value, ''), c.hidden > 1
	FROM w, temp.pragma_table_xinfo(w.name, w.schema) c WHERE c.hidden <> 1 ORDER BY i, c.cid`

// A key that names no columns refers to the primary key. The last column is NULL where
// the key refers to nothing. A key may spell its table in any letter case.
const foreignKeysQuery = wanted + `,
	parent AS MATERIALIZED (SELECT name, lower(name) AS folded FROM %s.sqlite_master WHERE type = 'table' AND rootpage > 0),
	k AS MATERIALIZED (SELECT i, w.schema, f.id, f.seq, f."from", f."to", lower(f."table") AS folded
		FROM w, temp.pragma_foreign_key_list(w.name, w.schema) f WHERE w.schema = ?2)
	SELECT i, k.seq = 0, k."from", k.schema, parent.name,
		(SELECT name FROM temp.pragma_table_xinfo(parent.name, k.schema)
			WHERE iif(k."to" IS NULL, pk = k.seq + 1, name = k."to" COLLATE NOCASE))
	FROM k JOIN parent USING (folded) ORDER BY i, k.id DESC, k.seq`

// The rowid has no index, so the primary key is read from the columns.
const indexesQuery = wanted + `
	SELECT i, '', 1, 1, c.name, c.pk FROM w, temp.pragma_table_info(w.name, w.schema) c WHERE c.pk
	UNION ALL
	SELECT i, x.name, 0, x."unique", c.name, c.seqno
	FROM w, temp.pragma_index_list(w.name, w.schema) x, temp.pragma_index_info(x.name, w.schema) c WHERE x.origin <> 'pk'
	ORDER BY 1, 2, 6`

func (catalogReader) Describe(ctx context.Context, q catalog.Querier, _ string, tables []*catalog.Table) error {
	written, err := definitions(ctx, q, tables)
	if err != nil {
		return err
	}
	for _, t := range tables {
		statement := written[nameOf(t)]
		t.Checks, t.Definition = statement.checks(), statement.query()
	}
	if addColumns(ctx, q, tables, written) != nil {
		if tables, err = readableOf(ctx, q, tables, written); err != nil {
			return err
		}
	}
	if err := addForeignKeys(ctx, q, tables); err != nil {
		return err
	}
	return addIndexes(ctx, q, tables, written)
}

func addColumns(ctx context.Context, q catalog.Querier, tables []*catalog.Table, written map[catalog.TableName]definition) error {
	var i int
	var c catalog.Column
	var generated bool
	return catalog.Scan(ctx, q, columnsQuery, []any{catalog.NamesJSON(tables)}, func() {
		t := tables[i]
		if generated {
			c.Default = "GENERATED ALWAYS AS " + written[nameOf(t)].generation(len(t.Columns))
		}
		t.Columns = append(t.Columns, c)
	}, &i, &c.Name, &c.Type, &c.Nullable, &c.Default, &generated)
}

// readableOf adds the columns of one table at a time, since SQLite does not say which it
// cannot compile. It marks those as unreadable, and returns the others.
func readableOf(ctx context.Context, q catalog.Querier, tables []*catalog.Table, written map[catalog.TableName]definition) (readable []*catalog.Table, _ error) {
	for _, t := range tables {
		t.Columns = nil
		switch err := addColumns(ctx, q, []*catalog.Table{t}, written); {
		case err == nil:
			readable = append(readable, t)
		case rows.IsSQLError(err):
			t.Unreadable = unreadable(ctx, t, err)
		default:
			return nil, err
		}
	}
	return readable, nil
}

// unreadable tells a table that is broken from one that works in its own application.
func unreadable(ctx context.Context, t *catalog.Table, err error) error {
	_, message, _ := rows.ResultCode(err)
	lacking := applicationDefined.FindStringSubmatch(message)
	if lacking == nil {
		return catalog.Unreadable(ctx, t, err)
	}
	return dberror.New(dberror.Failure(ctx, err).Code, fmt.Sprintf("the %s %q cannot be read on this connection: it uses the %s %s, "+
		"which an application or an extension has to define.", t.Type, t.Name, lacking[1], lacking[2]), err)
}

var applicationDefined = regexp.MustCompile(`^no such (function|module|collation)(?: sequence)?: (.+)`)

// ForeignKeys asks only the tables whose CREATE statement may have a key, since asking
// costs a compilation.
func (catalogReader) ForeignKeys(ctx context.Context, q catalog.Querier, _ string, schemas []string, _ []*catalog.Table) (tables []*catalog.Table, _ error) {
	for _, schema := range schemas {
		if err := eachDefinition(ctx, q, schema, ordinaryTable+" AND upper(sql) GLOB '*REFERENCES*'", nil, func(d definition) {
			tables = append(tables, &catalog.Table{Schema: schema, Name: d.name})
		}); err != nil {
			return nil, err
		}
	}
	err := addForeignKeys(ctx, q, tables)
	return slices.DeleteFunc(tables, func(t *catalog.Table) bool { return len(t.ForeignKeys) == 0 }), err
}

// addForeignKeys leaves out a key that refers to nothing, which SQLite allows.
func addForeignKeys(ctx context.Context, q catalog.Querier, tables []*catalog.Table) error {
	var i int
	var k catalog.KeyColumn
	for _, schema := range catalog.SchemasOf(tables) {
		if err := catalog.Scan(ctx, q, fmt.Sprintf(foreignKeysQuery, syntax.QuoteName(schema)), []any{catalog.NamesJSON(tables), schema},
			func() { tables[i].AddKeyColumn(k) }, &i, &k.First, &k.Name, &k.Schema, &k.Table, &k.References); err != nil {
			return err
		}
	}
	for _, t := range tables {
		t.ForeignKeys = slices.DeleteFunc(t.ForeignKeys, func(k envelope.ForeignKey) bool { return slices.Contains(k.References, "") })
	}
	return nil
}

func addIndexes(ctx context.Context, q catalog.Querier, tables []*catalog.Table, written map[catalog.TableName]definition) error {
	var i int
	var x catalog.IndexColumn
	var column sql.NullString
	var position int
	return catalog.Scan(ctx, q, indexesQuery, []any{catalog.NamesJSON(tables)}, func() {
		statement := written[catalog.TableName{Schema: tables[i].Schema, Name: x.Index}]
		x.Name, x.Where = column.String, statement.where()
		if !column.Valid {
			x.Name = statement.item(position)
		}
		tables[i].AddIndexColumn(x)
	}, &i, &x.Index, &x.Primary, &x.Unique, &column, &position)
}
