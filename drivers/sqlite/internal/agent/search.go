package agent

import (
	"context"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/search"
)

// Search gives only columns, as SQLite has no comments.
//
// Asking for a table's columns prepares a statement, which takes seconds for tens of
// thousands of tables. So those of ordinary tables are read from their CREATE
// statements. A view that no longer works has no columns to give, nor has a virtual
// table whose module is missing.
func (catalogReader) Search(ctx context.Context, q catalog.Querier, _ string, schemas, fragments []string, found func(catalog.Entry)) error {
	for _, schema := range schemas {
		if err := eachDefinition(ctx, q, schema, ordinaryTable, nil, func(d definition) {
			if !search.HoldsAny(d.sql, fragments) {
				return
			}
			for _, item := range catalog.ListItems(syntax, d.sql) {
				if column, declaredType, ok := declaredColumn(item); ok {
					found(catalog.Entry{Schema: schema, Table: d.name, Column: column, Type: declaredType})
				}
			}
		}); err != nil {
			return err
		}
		e := catalog.Entry{Schema: schema}
		if err := catalog.Scan(ctx, q, `
			WITH w AS MATERIALIZED (SELECT name FROM temp.pragma_table_list WHERE schema = ?1 AND type IN ('view', 'virtual') AND ncol > 0)
			SELECT w.name, c.name, c.type FROM w, temp.pragma_table_xinfo(w.name, ?1) c WHERE c.hidden <> 1`,
			[]any{schema}, func() { found(e) }, &e.Table, &e.Column, &e.Type); err != nil {
			return err
		}
	}
	return nil
}

// declaredColumn reads one item of a CREATE TABLE, which is a column or a constraint.
func declaredColumn(item string) (name, declaredType string, isColumn bool) {
	typeStart, typeEnd := 0, 0
	for t := range syntax.Tokens(item) {
		switch {
		case !isColumn && t.Is("CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"):
			return "", "", false
		case !isColumn:
			name, _ = rows.NameOf(t)
			isColumn = true
		case t.Is("CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "NOT", "NULL", "DEFAULT", "COLLATE", "REFERENCES", "GENERATED", "AS", "DEFERRABLE"):
			return name, item[typeStart:typeEnd], true
		default:
			if typeStart == 0 {
				typeStart = t.Start
			}
			typeEnd = t.End
		}
	}
	return name, item[typeStart:typeEnd], isColumn
}
