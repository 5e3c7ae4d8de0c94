// Package rows is the library's half of DuckDB: its values, its errors and its cursor.
package rows

import (
	"database/sql/driver"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Engine is DuckDB. It leaves stopping to the context. Once that ends, the driver and our
// cursor both repeat an interrupt until the statement answers. The context also reaches
// the application's own functions.
type Engine struct{ engine.Base }

var _ interface {
	engine.Engine
	engine.Recounter
	engine.Splitter
} = Engine{}

// Names implements [engine.Engine].
func (Engine) Names() []string { return []string{"duckdb"} }

// Packages implements [engine.Engine].
func (Engine) Packages() []string { return []string{"github.com/duckdb/duckdb-go/v2"} }

// Syntax implements [engine.Engine].
func (Engine) Syntax() sqltext.Dialect { return Syntax }

// Diagnose implements [engine.Engine].
func (Engine) Diagnose(err error) (dberror.Diagnosis, bool) { return diagnose(err) }

// Location implements [engine.Engine].
func (Engine) Location() cursor.Location { return cursor.InProcess }

// Recount drops the driver's count for a write with RETURNING, which is always 0.
func (Engine) Recount(query string, o document.Outcome, _ func(string) error) document.Outcome {
	uncounted := false
	for statement := range Syntax.Statements(query) { // the count is that of the last
		uncounted = statement.ReturnsChanges()
	}
	if uncounted {
		return document.Outcome{}
	}
	return o
}

// SplitArguments gives all of a script's arguments to its last statement, as the driver does.
func (Engine) SplitArguments(statements []string, args []driver.NamedValue) ([][]driver.NamedValue, error) {
	return append(make([][]driver.NamedValue, len(statements)-1), args), nil
}
