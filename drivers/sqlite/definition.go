package sqlite

import (
	"context"
	"slices"

	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// No pragma gives the expression of a generated column or of an index, so they
// are read from the CREATE statement.

type object struct{ schema, name string }

// definitions returns the CREATE statements of tables and of their indexes.
func definitions(ctx context.Context, q catalog.Querier, tables []*catalog.Table) (map[object]string, error) {
	written := map[object]string{}
	for schema := range bySchema(tables) {
		var name, text string
		if err := catalog.Scan(ctx, q, wanted+"SELECT name, sql FROM "+syntax.QuoteName(schema)+`.sqlite_master
			WHERE type IN ('table', 'index') AND sql IS NOT NULL AND tbl_name IN (SELECT name FROM w)`,
			[]any{catalog.NamesJSON(tables)}, func() { written[object{schema, name}] = text }, &name, &text); err != nil {
			return nil, err
		}
	}
	return written, nil
}

// listItem returns the n'th item, from 0, of the first parenthesised list in sql.
func listItem(sql string, n int) string {
	depth, start, end := 0, 0, 0
	for t := range syntax.Tokens(sql) {
		if depth == 1 && t.Is(",", ")") {
			if n--; n < 0 || t.Is(")") {
				break
			}
			start = 0
			continue
		}
		if depth > 0 && start == 0 {
			start = t.Start
		}
		end = t.End
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
	}
	return sql[start:end]
}

// generation returns the parenthesised expression of a table's n'th column.
func generation(createTable string, n int) string {
	column := listItem(createTable, n)
	for _, t := range sqltext.TopLevel(slices.Collect(syntax.Tokens(column))) {
		if t.Is("AS") {
			return "(" + listItem(column[t.End:], 0) + ")"
		}
	}
	return "(...)"
}
