package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

func (r *catalogReader) Describe(ctx context.Context, q catalog.Querier, database string, tables []*catalog.Table) error {
	var c catalog.Column
	if err := scanTables(ctx, q, database, tables, "column_name, data_type, is_nullable, column_default, comment FROM system.main.duckdb_columns()", "column_index",
		func(t *catalog.Table) { t.Columns = append(t.Columns, c) }, &c.Name, &c.Type, &c.Nullable, &c.Default, &c.Comment); err != nil {
		return err
	}
	if err := describeConstraints(ctx, q, database, tables); err != nil {
		return err
	}
	var views []*catalog.Table
	var kind, name, statement string
	var unique bool
	if err := scanTables(ctx, q, database, tables, `kind, name, is_unique, sql FROM (
		SELECT database_name, schema_name, table_name, 'index' AS kind, index_name AS name, is_unique, sql FROM system.main.duckdb_indexes()
		UNION ALL SELECT database_name, schema_name, table_name, 'table', '', false, sql FROM system.main.duckdb_tables()
		UNION ALL SELECT database_name, schema_name, view_name, 'view', '', false, sql FROM system.main.duckdb_views())`, "name",
		func(t *catalog.Table) {
			switch kind {
			case "index":
				t.Indexes = append(t.Indexes, envelope.Index{Name: name, Unique: unique, Columns: indexColumns(statement)})
			case "table":
				markGenerated(t, statement)
			default:
				if rests := catalog.After(syntax, statement, "AS"); rests != nil {
					t.Definition = catalog.OneLine(syntax, rests[0])
				}
				views = append(views, t)
			}
		}, &kind, &name, &unique, &statement); err != nil {
		return err
	}
	for _, view := range views {
		if err := r.bindView(ctx, q, database, view); err != nil {
			view.Unreadable = catalog.Unreadable(ctx, view, err)
		}
	}
	return ctx.Err()
}

// bindView asks for a view's columns anew. The catalog keeps those that it had when
// it was made, whatever has become of its tables.
func (r *catalogReader) bindView(ctx context.Context, q catalog.Querier, database string, view *catalog.Table) error {
	comments := map[string]string{}
	for _, c := range view.Columns {
		comments[c.Name] = c.Comment
	}
	view.Columns = nil
	c := catalog.Column{Nullable: true}
	return catalog.Scan(ctx, q, "SELECT column_name, column_type FROM (DESCRIBE FROM "+r.Reference(database, view)+")", nil, func() {
		c.Comment = comments[c.Name]
		view.Columns = append(view.Columns, c)
	}, &c.Name, &c.Type)
}

func describeConstraints(ctx context.Context, q catalog.Querier, database string, tables []*catalog.Table) error {
	var kind, name, condition, parent string
	var columns, references nameList
	return scanTables(ctx, q, database, tables, `constraint_type, constraint_name, expression, constraint_column_names,
		referenced_table, referenced_column_names FROM system.main.duckdb_constraints()`, "constraint_index",
		func(t *catalog.Table) {
			switch kind {
			case "PRIMARY KEY":
				t.PrimaryKey = columns
			case "UNIQUE":
				t.Indexes = append(t.Indexes, envelope.Index{Name: name, Unique: true, Columns: columns})
			case "CHECK":
				t.Checks = append(t.Checks, bare(condition))
			case "FOREIGN KEY": // DuckDB allows none across schemas
				t.ForeignKeys = append(t.ForeignKeys, envelope.ForeignKey{Columns: columns, Schema: t.Schema, Table: parent, References: references})
			}
		}, &kind, &name, &condition, &columns, &parent, &references)
}

func (*catalogReader) ForeignKeys(ctx context.Context, q catalog.Querier, database string, schemas []string, _ []*catalog.Table) ([]*catalog.Table, error) {
	var parent string
	var columns, references nameList
	return catalog.CollectTables(ctx, q, `SELECT schema_name, table_name, constraint_column_names, referenced_table, referenced_column_names
		FROM system.main.duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY' AND `+inSchemas+` ORDER BY 1, 2, constraint_index`,
		[]any{database, schemas}, func(t *catalog.Table) {
			t.ForeignKeys = append(t.ForeignKeys, envelope.ForeignKey{Columns: columns, Schema: t.Schema, Table: parent, References: references})
		}, &columns, &parent, &references)
}

// nameList scans a VARCHAR[].
type nameList []string

func (l *nameList) Scan(src any) error {
	names, _ := src.([]any) // or NULL
	*l = nil
	for _, name := range names {
		*l = append(*l, fmt.Sprint(name))
	}
	return nil
}

// indexColumns returns the names and expressions of a CREATE INDEX.
func indexColumns(statement string) []string {
	items := catalog.ListItems(syntax, statement)
	for i, item := range items {
		items[i] = bare(item)
		if tokens := syntax.Lex(items[i]); len(tokens) == 1 && tokens[0].Kind == sqltext.Name {
			items[i] = tokens[0].Text
		}
	}
	return items
}

// markGenerated reads a CREATE TABLE, as the catalog shows the expression of a
// generated column as if it were a default.
func markGenerated(t *catalog.Table, statement string) {
	for i, item := range catalog.ListItems(syntax, statement) {
		s := syntax.Lex(item)
		for at, token := range sqltext.TopLevel(s) {
			if i < len(t.Columns) && token.Is("GENERATED") && s.At(at+1).Is("ALWAYS") && s.At(at+2).Is("AS") {
				t.Columns[i].Default = "GENERATED ALWAYS AS (" + bare(item[s[at+2].End:]) + ")"
			}
		}
	}
}

// bare returns an expression without the parentheses that DuckDB puts around it.
func bare(expression string) string {
	for {
		expression = strings.TrimSpace(expression)
		s := syntax.Lex(expression)
		if !s.At(0).Is("(") || !s.At(len(s)-1).Is(")") {
			return expression
		}
		for range sqltext.TopLevel(s) { // as the + of (a) + (b)
			return expression
		}
		expression = expression[1 : len(expression)-1]
	}
}
