package agent

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

type qualifiedName struct{ schema, name string }

func (n qualifiedName) sql() string {
	return syntax.QuoteName(n.schema) + "." + syntax.QuoteName(n.name)
}

func (n qualifiedName) system() bool {
	return slices.Contains([]string{"information_schema", "performance_schema", "mysql", "sys"}, n.schema)
}

// readable is what a connection can select from, under its present role.
type readable struct {
	hidden  *catalog.Hidden
	tables  []qualifiedName
	columns map[qualifiedName][]string
	views   map[qualifiedName]viewText
}

type viewText struct {
	definition string // "" without the privilege SHOW VIEW
	asInvoker  bool
}

func readReadable(ctx context.Context, q catalog.Querier, hidden *catalog.Hidden) (*readable, error) {
	r := &readable{hidden: hidden, columns: map[qualifiedName][]string{}, views: map[qualifiedName]viewText{}}
	var table qualifiedName
	var column string
	err := catalog.Scan(ctx, q, `SELECT table_schema, table_name, column_name FROM information_schema.columns
		WHERE privileges LIKE '%select%' ORDER BY table_schema, table_name, ordinal_position`, nil, func() {
		if r.columns[table] == nil {
			r.tables = append(r.tables, table)
		}
		r.columns[table] = append(r.columns[table], column)
	}, &table.schema, &table.name, &column)
	if err != nil {
		return nil, err
	}
	var view viewText
	return r, catalog.Scan(ctx, q, "SELECT table_schema, table_name, coalesce(view_definition, ''), security_type = 'INVOKER' FROM information_schema.views", nil,
		func() { r.views[table] = view }, &table.schema, &table.name, &view.definition, &view.asInvoker)
}

// exposure names the hidden things that a table gives away, or returns "". rest is
// its columns that may stay readable.
func (r *readable) exposure(table qualifiedName) (what string, rest []string) {
	if table.system() && !r.hidden.SystemTable(table.schema, table.name) {
		return "", nil
	}
	if r.hidden.Table(table.schema, table.name) {
		return table.sql(), nil
	}
	// The server itself refuses what an invoker's view reads without a grant.
	if view, ok := r.views[table]; ok && !view.asInvoker {
		if shown := r.hiddenIn(table, map[qualifiedName]bool{}); shown != "" {
			return shown + " through the view " + table.sql(), nil
		}
	}
	var secret []string
	for _, column := range r.columns[table] {
		if r.hidden.Column(table.schema, table.name, column) {
			secret = append(secret, table.sql()+"."+syntax.QuoteName(column))
		} else {
			rest = append(rest, syntax.QuoteName(column))
		}
	}
	return strings.Join(secret, ", "), rest
}

// hiddenIn names a hidden thing that a view reads, or returns "". The server stores a
// definition with * expanded, and with every column as `table or alias`.`column`.
func (r *readable) hiddenIn(view qualifiedName, seen map[qualifiedName]bool) string {
	if seen[view] {
		return ""
	}
	seen[view] = true
	s := syntax.Lex(r.views[view].definition)
	tables := map[string][]qualifiedName{} // by name or alias
	for table, alias := range tablesOfView(s, view.schema) {
		if r.hidden.Table(table.schema, table.name) && !table.system() {
			return table.sql()
		}
		if shown := r.hiddenIn(table, seen); shown != "" {
			return shown
		}
		tables[table.name] = append(tables[table.name], table)
		tables[alias] = append(tables[alias], table)
	}
	for i, t := range s {
		if t.Kind != sqltext.Name || !s.At(i-1).Is(".") || s.At(i+1).Is(".") {
			continue
		}
		for _, table := range slices.Concat(tables[s.At(i-2).Text], tables[anyAlias]) {
			if r.hidden.Column(table.schema, table.name, t.Text) && !table.system() {
				return table.sql() + "." + syntax.QuoteName(t.Text)
			}
		}
	}
	return ""
}

// anyAlias stands for an alias that does not follow its table's name, because PARTITION or
// FOR SYSTEM_TIME comes between. Any column may then be that table's.
const anyAlias = "*"

// tablesOfView yields each table that a view's stored definition reads, with its alias or else its name.
func tablesOfView(s sqltext.Tokens, schema string) iter.Seq2[qualifiedName, string] {
	return func(yield func(qualifiedName, string) bool) {
		for i, t := range s {
			before := i - 1
			for s.At(before).Is("(") {
				before--
			}
			if t.Kind != sqltext.Name || !s.At(before).Is("FROM", "JOIN", "STRAIGHT_JOIN") {
				continue
			}
			table, next := qualifiedName{schema, t.Text}, s.At(i+1)
			if next.Is(".") {
				table, next = qualifiedName{t.Text, s.At(i + 2).Text}, s.At(i+3)
			}
			alias := table.name
			if next.Kind == sqltext.Name {
				alias = next.Text
			} else if next.Is("PARTITION", "FOR") {
				alias = anyAlias
			}
			if !yield(table, alias) {
				return
			}
		}
	}
}
