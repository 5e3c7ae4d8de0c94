// Package agent is the tools' half of DuckDB: the session, the policy and the catalog.
package agent

import (
	"github.com/rowjson/rowjson/drivers/duckdb/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/namedquery"
)

// Engine is what the tools need of DuckDB.
var Engine = &agent.Engine{
	Dialect:      "DuckDB",
	Policy:       policy,
	Catalog:      func() catalog.Reader { return new(catalogReader) },
	Begin:        begin,
	Placeholders: namedquery.Numbered,
}

var syntax = rows.Syntax
