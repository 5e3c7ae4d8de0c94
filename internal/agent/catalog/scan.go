package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
)

// Querier runs queries.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Scan runs query, and calls row after scanning each of its rows into dest.
// A NULL is scanned into a string as "".
func Scan(ctx context.Context, q Querier, query string, args []any, row func(), dest ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	targets := slices.Clone(dest)
	for i, d := range dest {
		if s, ok := d.(*string); ok {
			targets[i] = (*emptyIfNull)(s)
		}
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row()
	}
	return rows.Err()
}

type emptyIfNull string

func (s *emptyIfNull) Scan(src any) error {
	var text sql.NullString
	err := text.Scan(src)
	*s = emptyIfNull(text.String)
	return err
}

// TableName is a table's exact name, as the key of a map.
type TableName struct{ Schema, Name string }

// ScanTables is [Scan] for a query whose first two columns are a schema and a table's name.
// dest takes the other columns. It calls row only for the rows about one of tables, so the
// query may match too much, as it does on a server that ignores letter case.
func ScanTables(ctx context.Context, q Querier, tables []*Table, query string, args []any, row func(*Table), dest ...any) error {
	byName := make(map[TableName]*Table, len(tables))
	for _, t := range tables {
		byName[TableName{t.Schema, t.Name}] = t
	}
	var name TableName
	return Scan(ctx, q, query, args, func() {
		if t := byName[name]; t != nil {
			row(t)
		}
	}, append([]any{&name.Schema, &name.Name}, dest...)...)
}

// CollectTables is like [ScanTables], but makes a table for each name that it meets, and
// returns those. row may be nil.
func CollectTables(ctx context.Context, q Querier, query string, args []any, row func(*Table), dest ...any) (tables []*Table, err error) {
	byName := map[TableName]*Table{}
	var name TableName
	err = Scan(ctx, q, query, args, func() {
		if byName[name] == nil {
			byName[name] = &Table{Schema: name.Schema, Name: name.Name}
			tables = append(tables, byName[name])
		}
		if row != nil {
			row(byName[name])
		}
	}, append([]any{&name.Schema, &name.Name}, dest...)...)
	return tables, err
}

// SchemasOf returns the schemas of tables, sorted and without repeats.
func SchemasOf(tables []*Table) []string {
	return distinct(tables, func(t *Table) string { return t.Schema })
}

// NamesOf returns the names of tables, sorted and without repeats.
func NamesOf(tables []*Table) []string {
	return distinct(tables, func(t *Table) string { return t.Name })
}

func distinct(tables []*Table, field func(*Table) string) []string {
	values := make([]string, len(tables))
	for i, t := range tables {
		values[i] = field(t)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// NamesJSON returns [["schema","table"],...], to bind any number of names as one argument.
func NamesJSON(tables []*Table) string {
	names := make([][2]string, len(tables))
	for i, t := range tables {
		names[i] = [2]string{t.Schema, t.Name}
	}
	text, _ := json.Marshal(names) // strings always marshal
	return string(text)
}
