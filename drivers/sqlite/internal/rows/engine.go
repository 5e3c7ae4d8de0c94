// Package rows is the library's half of the SQLite engine: values, errors, the cursor
// and stopping. It serves modernc.org/sqlite, mattn/go-sqlite3 and ncruces/go-sqlite3.
package rows

import (
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// These are the import paths of the drivers.
const (
	Modernc = "modernc.org/sqlite"
	Mattn   = "github.com/mattn/go-sqlite3"
	Ncruces = "github.com/ncruces/go-sqlite3"
)

// Syntax is how SQLite reads SQL, on any connection.
var Syntax = sqltext.Dialect{
	Backticks: true, Brackets: true, SkipsByteOrderMarks: true, NamedParameters: true, Bodies: sqltext.TriggerBodies,
	Vocabulary: sqltext.NewVocabulary(map[sqltext.Class]string{
		sqltext.RowVerb:       "REPLACE",
		sqltext.SchemaVerb:    "REINDEX",
		sqltext.ServerVerb:    "ATTACH DETACH",
		sqltext.OtherVerb:     "PRAGMA VACUUM",
		sqltext.ExplainOption: "QUERY PLAN",
	}),
}

// Engine is SQLite.
type Engine struct{ engine.Base }

var _ interface {
	engine.Engine
	engine.Splitter
	engine.RowsStopper
	engine.Recounter
} = Engine{}

// Names implements [engine.Engine].
func (Engine) Names() []string { return []string{"sqlite", "sqlite3"} }

// Packages implements [engine.Engine].
func (Engine) Packages() []string { return []string{Modernc, Mattn, Ncruces} }

// Syntax implements [engine.Engine].
func (Engine) Syntax() sqltext.Dialect { return Syntax }

// Location implements [engine.Engine].
func (Engine) Location() cursor.Location { return cursor.InProcess }
