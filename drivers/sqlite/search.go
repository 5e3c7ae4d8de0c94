package sqlite

import (
	"context"
	"strings"

	"github.com/rowjson/rowjson/internal/catalog"
)

var _ catalog.Searcher = catalogReader{}

// Search gives only columns, as SQLite has no comments.
//
// Listing a table's columns takes a statement of its own, so an ordinary table is
// passed over unless its CREATE statement holds a fragment. A view that no longer
// works, or a virtual table whose module is missing, has no columns to list.
func (catalogReader) Search(ctx context.Context, q catalog.Querier, _ string, schemas, fragments []string, found func(catalog.Entry)) error {
	for _, schema := range schemas {
		e := catalog.Entry{Schema: schema}
		err := catalog.Scan(ctx, q, `
			WITH w AS MATERIALIZED (
				SELECT name FROM `+syntax.QuoteName(schema)+`.sqlite_schema
				WHERE type = 'table' AND rootpage > 0 AND `+holdsAny("sql", fragments)+`
				UNION ALL SELECT name FROM temp.pragma_table_list WHERE schema = ?1 AND type IN ('view', 'virtual') AND ncol > 0)
			SELECT w.name, c.name, c.type FROM w, temp.pragma_table_xinfo(w.name, ?1) c
			WHERE c.hidden <> 1 AND `+holdsAny("c.name", fragments),
			[]any{schema}, func() { found(e) }, &e.Table, &e.Column, &e.Type)
		if err != nil {
			return err
		}
	}
	return nil
}

// holdsAny returns the condition that column holds one of fragments, which need no escaping.
func holdsAny(column string, fragments []string) string {
	instr := "instr(lower(" + column + "), '"
	return "(" + instr + strings.Join(fragments, "') OR "+instr) + "'))"
}
