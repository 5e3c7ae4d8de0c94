package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
)

// definition is one tool. A model pays for its words on every request.
type definition struct {
	name, description string
	parameters        []parameter
	run               toolFunc
	// tooLarge says how to get under MaxRows or MaxBytes. If it is nil, the failure
	// says only what fitted.
	tooLarge func(*call, overflow) string

	// source and sql are those of a named query, and "" for any other tool.
	source, sql string

	writes     bool // it may change a database
	takesSQL   bool // its input may be bare SQL
	allSources bool // it is not about one source
}

// toolFunc is what a tool does, given a call that has its arguments and its source.
type toolFunc func(*call, context.Context) (result, error)

// streaming makes a tool of a function that streams rows into the call's document.
func streaming(fn func(*call, context.Context) error) toolFunc {
	return func(c *call, ctx context.Context) (result, error) { return result{}, fn(c, ctx) }
}

func (d *definition) parameter(name string) *parameter {
	if i := slices.IndexFunc(d.parameters, func(p parameter) bool { return p.name == name }); i >= 0 {
		return &d.parameters[i]
	}
	return nil
}

const (
	listDatasourcesTool = "list_all_datasources"
	listTablesTool      = "list_all_tables"
	describeTool        = "get_tables_schema"
	previewTool         = "preview_table"
	runQueryTool        = "run_query"
	executeTool         = "execute_sql"
)

// definitions returns the tools that suit b's sources and options.
func (b *toolbox) definitions() []*definition {
	rows := "Rows are positional arrays, in the order of columns."
	if b.RowFormat == envelope.Records {
		rows = "Rows are objects, keyed by column."
	}
	limitRule := ""
	if b.RequireLimit {
		limitRule = " Every query must have one."
	}
	writes := "Writes are disabled, so it only reads."
	if b.writable() {
		writes = "Gives rowsAffected or RETURNING rows. A failure is rolled back unless its summary says otherwise."
	}
	datasource := datasourceParameter(b.sources)
	anyDatasource := datasourceParameter(nil)
	all := []*definition{{
		name:        listDatasourcesTool,
		description: "List the datasources, with each one's engine and whether it is writable.",
		parameters:  []parameter{anyDatasource},
		run:         (*call).listDatasources,
		tooLarge:    advice("Only a higher limit can show it."),
		allSources:  true,
	}, {
		name:        "list_all_databases",
		description: "List the server's databases.",
		parameters:  []parameter{datasource},
		run:         browsing((*call).listDatabases),
		tooLarge:    advice("Query the catalog with run_query instead."),
	}, {
		name:        "list_all_schemas",
		description: "List a database's schemas.",
		parameters:  []parameter{datasource, databaseParameter},
		run:         browsing((*call).listSchemas),
		tooLarge:    advice("Query the catalog with run_query instead."),
	}, {
		name:        listTablesTool,
		description: "List tables and views, with estimated rows. Start here. For the next page, pass nextOffset as offset.",
		parameters:  []parameter{datasource, databaseParameter, schemaParameter, patternParameter, searchParameter, offsetParameter},
		run:         browsing((*call).listTables),
		tooLarge:    advice("Not even one table fitted. Add 1 to offset to pass over it."),
	}, {
		name:        describeTool,
		description: `Describe columns, keys and indexes. Use it before writing SQL. Input: {"tables":["a","b"]}`,
		parameters:  []parameter{datasource, tablesParameter, databaseParameter, schemaParameter},
		run:         browsing((*call).describeTables),
		tooLarge:    (*call).adviseOnDescription,
	}, {
		name:        previewTool,
		description: `Show a table's first rows. Input: {"table":"a"}`,
		parameters:  []parameter{datasource, tableParameter, databaseParameter, schemaParameter, limitParameter},
		run:         (*call).previewTable,
		tooLarge:    (*call).adviseOnPreview,
	}, {
		name: runQueryTool,
		description: "Run one read-only SQL statement (" + b.dialects() + "). " + rows +
			" Decimals and very large integers are strings. A result that is too large fails, so use LIMIT." + limitRule,
		parameters: []parameter{datasource, sqlParameter},
		run:        streaming((*call).runQuery),
		tooLarge:   (*call).adviseOnStatement,
		takesSQL:   true,
	}, {
		name:        executeTool,
		description: "Run one SQL statement (" + b.dialects() + ") in its own transaction. " + writes,
		parameters:  []parameter{datasource, sqlParameter},
		run:         streaming((*call).executeSQL),
		tooLarge:    (*call).adviseOnStatement,
		takesSQL:    true,
		writes:      b.writable(),
	}}
	if b.Lean {
		return b.lean(all)
	}
	return all
}

// lean keeps only the tools that b's sources need, and says less about each.
func (b *toolbox) lean(all []*definition) []*definition {
	descriptions := map[string]string{
		listTablesTool: "Start here. search finds tables and columns by words in names and comments.",
		describeTool:   "Columns, keys, indexes, a view's SQL. Names may be schema.table.",
		previewTool:    "A table's first rows, with long cells shortened.",
		runQueryTool:   "Run one read-only SQL statement (" + b.dialects() + "). Large results fail, so use LIMIT.",
	}
	if b.RequireLimit {
		descriptions[runQueryTool] += " Every query must have one."
	}
	if len(b.sources) > 1 {
		descriptions[listDatasourcesTool] = "What each datasource holds."
	}
	if b.writable() {
		descriptions[executeTool] = "Run one SQL statement that writes, in its own transaction."
	}
	all = slices.DeleteFunc(all, func(d *definition) bool { return descriptions[d.name] == "" })
	for _, d := range all {
		d.description = descriptions[d.name]
		// A qualified name does the work of database and schema, and search that of pattern.
		needless := []string{databaseParameter.name, schemaParameter.name}
		if d.name == listTablesTool {
			needless = []string{patternParameter.name}
		}
		for i := range d.parameters {
			p := &d.parameters[i]
			p.description, p.unlisted = "", p.unlisted || slices.Contains(needless, p.name)
		}
	}
	return all
}

func (b *toolbox) writable() bool {
	return slices.ContainsFunc(b.sources, func(s *source) bool { return s.AllowWrites })
}

// dialects names the SQL of the sources, for a description.
func (b *toolbox) dialects() string {
	if distinct := slices.Compact(mapped(b.sources, func(s *source) string { return s.dialect })); len(distinct) == 1 {
		return distinct[0]
	}
	return strings.Join(mapped(b.sources, func(s *source) string { return s.dialect + " on " + s.Name }), ", ")
}
