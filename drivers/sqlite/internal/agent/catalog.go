package agent

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// catalogReader treats main and each attached database as the one schema of the same name.
//
// Its queries call table-valued functions through the schema temp, so that a table
// of the same name, such as json_each, does not take their place.
type catalogReader struct{}

func (catalogReader) Databases(ctx context.Context, q catalog.Querier) (list []catalog.Database, err error) {
	var d catalog.Database
	err = catalog.Scan(ctx, q, "SELECT name, name = 'main' FROM temp.pragma_database_list WHERE name <> 'temp'",
		nil, func() { list = append(list, d) }, &d.Name, &d.Current)
	return list, err
}

func (c catalogReader) Schemas(ctx context.Context, q catalog.Querier, database string) ([]catalog.Schema, error) {
	databases, err := c.Databases(ctx, q)
	return catalog.DatabasesAsSchemas(databases, database), err
}

// Tables leaves out SQLite's own tables, and those behind a virtual table.
func (catalogReader) Tables(ctx context.Context, q catalog.Querier, _ string, schemas []string) (list []*catalog.Table, err error) {
	anyVirtual := false
	for _, schema := range schemas {
		var name string
		var view, stored bool
		if err := catalog.Scan(ctx, q, "SELECT name, type = 'view', rootpage IS TRUE FROM "+syntax.QuoteName(schema)+
			".sqlite_master WHERE type IN ('table', 'view')", nil, func() {
			t := &catalog.Table{Schema: schema, Name: name, Type: "table"}
			if view {
				t.Type = "view"
			} else if !stored {
				anyVirtual = true
			}
			if !strings.HasPrefix(name, "sqlite_") {
				list = append(list, t)
			}
		}, &name, &view, &stored); err != nil {
			return nil, err
		}
	}
	if !anyVirtual {
		return list, nil
	}
	return withoutShadowTables(ctx, q, list)
}

// withoutShadowTables drops the tables in which virtual tables keep their data. Only
// pragma_table_list knows them, and it is slow: it compiles every view.
func withoutShadowTables(ctx context.Context, q catalog.Querier, tables []*catalog.Table) ([]*catalog.Table, error) {
	var name catalog.TableName
	shadows := map[catalog.TableName]bool{}
	err := catalog.Scan(ctx, q, "SELECT schema, name FROM temp.pragma_table_list WHERE type = 'shadow'",
		nil, func() { shadows[name] = true }, &name.Schema, &name.Name)
	return slices.DeleteFunc(tables, func(t *catalog.Table) bool { return shadows[nameOf(t)] }), err
}

var _ catalog.Versioner = catalogReader{}

func (catalogReader) Version(ctx context.Context, q catalog.Querier, schemas []string) (string, error) {
	versions := make([]string, len(schemas))
	for i, schema := range schemas {
		if err := catalog.Scan(ctx, q, "PRAGMA "+syntax.QuoteName(schema)+".schema_version", nil, func() {}, &versions[i]); err != nil {
			return "", err
		}
	}
	return strings.Join(versions, ","), nil
}

// Summarize has only the estimates to add, which exist once ANALYZE has run.
func (catalogReader) Summarize(ctx context.Context, q catalog.Querier, _ string, tables []*catalog.Table) error {
	for _, schema := range catalog.SchemasOf(tables) {
		var analyzed bool
		err := catalog.Scan(ctx, q, "SELECT count(*) > 0 FROM temp.pragma_table_info('sqlite_stat1', ?)", []any{schema}, func() {}, &analyzed)
		if err == nil && analyzed {
			var rows sql.Null[int64]
			query := wanted + "SELECT ?2, tbl, max(CAST(stat AS INTEGER)) FROM " + qualified(schema, "sqlite_stat1") + " WHERE tbl IN (SELECT name FROM w) GROUP BY tbl"
			err = catalog.ScanTables(ctx, q, tables, query, []any{catalog.NamesJSON(tables), schema}, func(t *catalog.Table) { t.EstimatedRows = rows }, &rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (catalogReader) Reference(_ string, t *catalog.Table) string { return qualified(t.Schema, t.Name) }

func qualified(schema, name string) string {
	return syntax.QuoteName(schema) + "." + syntax.QuoteName(name)
}

func nameOf(t *catalog.Table) catalog.TableName {
	return catalog.TableName{Schema: t.Schema, Name: t.Name}
}
