package agent

import (
	"context"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// definition is a CREATE statement. No pragma gives checks, a view's query or the
// expressions of generated columns and indexes, so they are read from here.
type definition struct {
	schema, name, sql string
	kind              string   // "table", "virtual", "view", "index" or "trigger"
	items             []string // of its parenthesised list; only [definitions] sets them
}

// eachDefinition visits the rows of a schema's sqlite_master that have SQL and meet a condition.
func eachDefinition(ctx context.Context, q catalog.Querier, schema, condition string, args []any, visit func(definition)) error {
	d := definition{schema: schema}
	return catalog.Scan(ctx, q, "SELECT name, iif(type = 'table' AND rootpage = 0, 'virtual', type), sql FROM "+
		qualified(schema, "sqlite_master")+" WHERE sql IS NOT NULL AND "+condition, args, func() { visit(d) }, &d.name, &d.kind, &d.sql)
}

// ordinaryTable is the condition for a table that is not virtual.
const ordinaryTable = "type = 'table' AND rootpage > 0"

// definitions returns the CREATE statements of tables and of their indexes.
func definitions(ctx context.Context, q catalog.Querier, tables []*catalog.Table) (map[catalog.TableName]definition, error) {
	const ofTables = "type <> 'trigger' AND tbl_name IN (" + wanted + "SELECT name FROM w)"
	written := map[catalog.TableName]definition{}
	for _, schema := range catalog.SchemasOf(tables) {
		if err := eachDefinition(ctx, q, schema, ofTables, []any{catalog.NamesJSON(tables)}, func(d definition) {
			d.items = catalog.ListItems(syntax, d.sql)
			written[catalog.TableName{Schema: schema, Name: d.name}] = d
		}); err != nil {
			return nil, err
		}
	}
	return written, nil
}

// item returns the n'th column or expression, from 0, or "" if there is none.
func (d definition) item(n int) string {
	if n >= len(d.items) {
		return ""
	}
	return catalog.OneLine(syntax, d.items[n])
}

// generation returns the parenthesised expression of a table's n'th column.
func (d definition) generation(n int) string {
	for _, expression := range operands(d.item(n), "AS") {
		return "(" + expression + ")"
	}
	return "(...)"
}

// checks returns the conditions on a table's columns and on the table itself.
func (d definition) checks() (conditions []string) {
	if d.kind != "table" {
		return nil
	}
	for _, item := range d.items {
		conditions = append(conditions, operands(item, "CHECK")...)
	}
	return conditions
}

// query returns a view's SELECT.
func (d definition) query() string { return d.clause("view", "AS") }

// where returns the condition of a partial index.
func (d definition) where() string { return d.clause("index", "WHERE") }

// clause returns all that follows keyword in a statement of this kind, or "".
func (d definition) clause(kind, keyword string) string {
	if d.kind == kind {
		for _, rest := range catalog.After(syntax, d.sql, keyword) {
			return catalog.OneLine(syntax, rest)
		}
	}
	return ""
}

// operands returns what is in the parentheses after each use of keyword.
func operands(sql, keyword string) (found []string) {
	for _, rest := range catalog.After(syntax, sql, keyword) {
		for _, expression := range catalog.ListItems(syntax, rest) {
			found = append(found, catalog.OneLine(syntax, expression))
		}
	}
	return found
}
