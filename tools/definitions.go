package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/document"
)

// definition is one tool. A model pays for its words on every request.
type definition struct {
	name, description string
	parameters        []parameter
	// run fills the document of a call that has its arguments and its source.
	run func(*call, context.Context) error
	// sizeHint says how to get a result under MaxRows or MaxBytes.
	sizeHint func(*call, document.LimitError) string

	// bare is the argument that an input which is not a JSON object stands for, or "".
	// Some frameworks show a model no schema.
	bare string

	// source and sql are those of a named query, and "" for any other tool.
	source, sql string

	writes     bool // it may change a database
	allSources bool // it is not about one source
	needless   bool // the sources can be used without it, so Lean leaves it out
}

func (d *definition) parameter(name string) *parameter {
	if i := slices.IndexFunc(d.parameters, func(p parameter) bool { return p.name == name }); i >= 0 {
		return &d.parameters[i]
	}
	return nil
}

// advertised returns the names of the arguments in the tool's input schema.
func (d *definition) advertised() (names []string) {
	for _, p := range d.parameters {
		if !p.unlisted {
			names = append(names, p.name)
		}
	}
	return names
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
	querying := "Run one read-only SQL statement (" + b.dialects() + "). Large results fail: aggregate or filter."
	if b.RequireLimit {
		querying += " LIMIT is required."
	}
	datasource := datasourceParameter(b.sources)
	queryParameters := []parameter{datasource, sqlParameter}
	if b.ExportDir != "" {
		querying += " file saves all rows for the user: NAME.csv, .ndjson or .json."
		queryParameters = append(queryParameters, fileParameter)
	}
	writing := "Writes are off: use " + runQueryTool + "."
	if b.writable() {
		writing = "Run and commit one SQL statement that writes."
	}
	all := []*definition{{
		name:        listDatasourcesTool,
		description: "What each datasource holds.",
		parameters:  []parameter{datasourceParameter(nil)},
		run:         (*call).listDatasources,
		sizeHint:    fixedHint("Only a higher limit can show it."),
		allSources:  true,
		needless:    len(b.sources) == 1,
	}, {
		name:        "list_all_databases",
		description: "The server's databases.",
		parameters:  []parameter{datasource},
		run:         browsing((*call).listDatabases),
		sizeHint:    fixedHint("Query the catalog with run_query instead."),
		needless:    true,
	}, {
		name:        "list_all_schemas",
		description: "A database's schemas.",
		parameters:  []parameter{datasource, databaseParameter},
		run:         browsing((*call).listSchemas),
		sizeHint:    fixedHint("Query the catalog with run_query instead."),
		needless:    true,
	}, {
		name:        listTablesTool,
		description: "Start here: tables with their columns and keys. search takes words, pattern a name.",
		parameters:  []parameter{datasource, databaseParameter, schemaParameter, patternParameter, searchParameter, offsetParameter},
		run:         browsing((*call).listTables),
		sizeHint:    fixedHint("Not even one table fitted. Add 1 to offset to pass over it."),
	}, {
		name:        describeTool,
		description: "Columns, keys, indexes, a view's SQL.",
		parameters:  []parameter{datasource, tablesParameter, databaseParameter, schemaParameter},
		run:         (*call).describeTables,
		sizeHint:    fixedHint("Not even one table fitted. Query the catalog with run_query for the columns that you need."),
		bare:        tablesParameter.name,
	}, {
		name:        previewTool,
		description: "First rows, long cells shortened.",
		parameters:  []parameter{datasource, tableParameter, databaseParameter, schemaParameter, limitParameter},
		run:         (*call).previewTable,
		sizeHint:    (*call).previewSizeHint,
		bare:        tableParameter.name,
	}, {
		name:        runQueryTool,
		description: querying,
		parameters:  queryParameters,
		run:         (*call).runQuery,
		sizeHint:    (*call).statementSizeHint,
		bare:        sqlParameter.name,
	}, {
		name:        executeTool,
		description: writing,
		parameters:  []parameter{datasource, sqlParameter},
		run:         (*call).executeSQL,
		sizeHint:    (*call).statementSizeHint,
		bare:        sqlParameter.name,
		writes:      b.writable(),
		needless:    !b.writable(),
	}}
	return slices.DeleteFunc(all, func(d *definition) bool { return b.Lean && d.needless })
}

func (b *toolbox) writable() bool {
	return slices.ContainsFunc(b.sources, func(s *source) bool { return s.AllowWrites })
}

// dialects names the SQL of the sources, for a description.
func (b *toolbox) dialects() string {
	if distinct := slices.Compact(mapped(b.sources, func(s *source) string { return s.agent.Dialect })); len(distinct) == 1 {
		return distinct[0]
	}
	return strings.Join(mapped(b.sources, func(s *source) string { return s.agent.Dialect + " on " + s.Name }), ", ")
}
