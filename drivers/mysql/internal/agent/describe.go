package agent

import (
	"context"
	"strings"

	"github.com/rowjson/rowjson/drivers/mysql/internal/rows"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// describer fills in the details of some tables.
type describer struct {
	spelling
	q      catalog.Querier
	tables []*catalog.Table
	// enforcesChecks is false before MySQL 8.0.16, which has no list of checks.
	enforcesChecks bool
}

func (r catalogReader) Describe(ctx context.Context, q catalog.Querier, database string, tables []*catalog.Table) error {
	d := &describer{q: q, tables: tables}
	var version, modes string
	if err := catalog.Scan(ctx, q, "SELECT VERSION(), @@sql_mode, 0 /*!80016 + 1 */ /*M! + 1 */ > 0"+everyRow, nil, func() {},
		&version, &modes, &d.enforcesChecks); err != nil {
		return err
	}
	d.mariaDB, d.noBackslashEscapes = strings.Contains(version, "MariaDB"), strings.Contains(modes, "NO_BACKSLASH_ESCAPES")
	for _, read := range []func(context.Context) error{d.readViews, d.readColumns, d.readForeignKeys, d.readIndexes, d.readChecks, d.readPartitionKeys} {
		if err := read(ctx); err != nil {
			return err
		}
	}
	return catalog.RequireColumns(ctx, r, q, database, tables)
}

// readViews gets no definition for an account that lacks SHOW VIEW.
func (d *describer) readViews(ctx context.Context) error {
	var definition string
	return scanTables(ctx, d.q, d.tables, "view_definition FROM information_schema.views WHERE", "", func(t *catalog.Table) {
		t.Type, t.Definition = "view", d.forSession(shortenColumnNames(definition, t.Schema))
	}, &definition)
}

// shortenColumnNames drops the database from each `database`.`table`.`column` in
// a view's query, unless it has columns of another database too.
func shortenColumnNames(query, database string) string {
	tokens := printedSyntax.Lex(query)
	var short strings.Builder
	copied := 0
	for i := 0; i+4 < len(tokens); i++ {
		if tokens[i].Kind == sqltext.Name && tokens[i+1].Is(".") && tokens[i+3].Is(".") {
			if tokens[i].Text != database {
				return query
			}
			short.WriteString(query[copied:tokens[i].Start])
			copied = tokens[i+2].Start
			i += 4
		}
	}
	return short.String() + query[copied:]
}

func (d *describer) readColumns(ctx context.Context) error {
	var c catalog.Column
	var listed columnDefault
	doubtful := map[*catalog.Table][]int{}
	if err := scanTables(ctx, d.q, d.tables, `
		column_name, column_type, is_nullable = 'YES', column_comment, column_default, data_type, extra, generation_expression
		FROM information_schema.columns WHERE privileges LIKE '%select%' AND`, "ordinal_position",
		func(t *catalog.Table) {
			c.Default = ""
			if t.Type != "view" { // both servers make up defaults for a view, such as 0 for a count
				c.Default = listed.sql(d.spelling)
				if listed.mayBeDamaged(d.spelling) {
					doubtful[t] = append(doubtful[t], len(t.Columns))
				}
			}
			t.Columns = append(t.Columns, c)
		},
		&c.Name, &c.Type, &c.Nullable, &c.Comment, &listed.value, &listed.dataType, &listed.extra, &listed.generated); err != nil {
		return err
	}
	reread := d.defaultsFromCreateTable
	if d.mariaDB {
		reread = d.defaultsFromSelect
	}
	for t, columns := range doubtful {
		switch err := reread(ctx, t, columns); {
		case rows.IsRefusal(err):
			t.Unreadable = catalog.Unreadable(ctx, t, err)
		case err != nil:
			return err
		}
	}
	return nil
}

// keyColumns avoids table_constraints, which MariaDB hides from an account that has only SELECT.
const (
	keyColumns = `constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name
		FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND`
	keyOrder = "constraint_name, CAST(constraint_name AS BINARY), ordinal_position"
)

// keyReader takes the rows of keyColumns, in keyOrder.
type keyReader struct {
	column     catalog.KeyColumn
	constraint string
	last       map[*catalog.Table]string
}

func newKeyReader() *keyReader { return &keyReader{last: map[*catalog.Table]string{}} }

func (k *keyReader) dest() []any {
	return []any{&k.constraint, &k.column.Name, &k.column.Schema, &k.column.Table, &k.column.References}
}

func (k *keyReader) addTo(t *catalog.Table) {
	k.column.First, k.last[t] = k.constraint != k.last[t], k.constraint
	t.AddKeyColumn(k.column)
}

func (d *describer) readForeignKeys(ctx context.Context) error {
	k := newKeyReader()
	return scanTables(ctx, d.q, d.tables, keyColumns, keyOrder, k.addTo, k.dest()...)
}

func (catalogReader) ForeignKeys(ctx context.Context, q catalog.Querier, _ string, schemas []string, _ []*catalog.Table) ([]*catalog.Table, error) {
	if len(schemas) == 0 {
		return nil, nil
	}
	inSchemas, args := oneOf("table_schema", schemas)
	k := newKeyReader()
	query := "SELECT table_schema, table_name, " + keyColumns + " " + inSchemas + " ORDER BY " + keyOrder + everyRow
	return catalog.CollectTables(ctx, q, query, args, k.addTo, k.dest()...)
}

// readIndexes gives an index on a column's first characters as name(10).
func (d *describer) readIndexes(ctx context.Context) error {
	var x catalog.IndexColumn
	var prefixLength, expression string
	// Only MySQL has indexes on expressions, and only it runs that comment.
	return scanTables(ctx, d.q, d.tables, `
		index_name, index_name = 'PRIMARY', non_unique = 0, column_name,
		CASE WHEN index_type <> 'SPATIAL' THEN sub_part END, COALESCE(/*!80013 expression, */ NULL)
		FROM information_schema.statistics WHERE`, "index_name, CAST(index_name AS BINARY), seq_in_index",
		func(t *catalog.Table) {
			switch {
			case expression != "":
				x.Name = d.expression(expression)
			case prefixLength != "" && !x.Primary: // where a prefix is unique, so is the whole column
				x.Name += "(" + prefixLength + ")"
			}
			t.AddIndexColumn(x)
		}, &x.Index, &x.Primary, &x.Unique, &x.Name, &prefixLength, &expression)
}

func (d *describer) readChecks(ctx context.Context) error {
	if !d.enforcesChecks {
		return nil
	}
	checks := `SELECT t.table_schema, t.table_name, t.constraint_name, c.check_clause
		FROM information_schema.table_constraints t JOIN information_schema.check_constraints c
			ON c.constraint_schema = t.constraint_schema AND c.constraint_name = t.constraint_name
		WHERE t.constraint_type = 'CHECK' AND t.enforced = 'YES'`
	if d.mariaDB {
		checks = "SELECT constraint_schema AS table_schema, table_name, constraint_name, check_clause FROM information_schema.check_constraints"
	}
	var check string
	return scanTables(ctx, d.q, d.tables, "check_clause FROM ("+checks+") checks WHERE", "constraint_name",
		func(t *catalog.Table) { t.Checks = append(t.Checks, d.expression(check)) }, &check)
}

func (d *describer) readPartitionKeys(ctx context.Context) error {
	var method, key, subMethod, subKey string
	return scanTables(ctx, d.q, d.tables, `
		partition_method, partition_expression, subpartition_method, subpartition_expression
		FROM information_schema.partitions WHERE partition_ordinal_position = 1 AND`, "",
		func(t *catalog.Table) {
			t.PartitionKey = method + " (" + key + ")"
			if subMethod != "" {
				t.PartitionKey += " SUBPARTITION BY " + subMethod + " (" + subKey + ")"
			}
		}, &method, &key, &subMethod, &subKey)
}
