package tools

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Source is one database that the tools can reach.
type Source struct {
	// Name is the value of the datasource argument. Description tells the model
	// what the database holds.
	Name, Description string
	// DB stays the application's. Each call borrows one connection from it.
	DB *sql.DB
	// Engine is "postgres", "mysql", "sqlite" or "trino". "" detects it from the driver.
	Engine string
	// AllowWrites lets execute_sql change this database.
	AllowWrites bool
}

type source struct {
	Source
	engine              *engine.Engine
	engineName, dialect string
	syntax              sqltext.Dialect
}

func sourceOn(s Source, e *engine.Engine) *source {
	return &source{Source: s, engine: e, engineName: e.Name, dialect: e.Tools.Dialect, syntax: e.Syntax}
}

func newSource(s Source, earlier []*source) (*source, error) {
	if s.DB == nil {
		return nil, errors.New("DB is nil")
	}
	if slices.ContainsFunc(earlier, func(e *source) bool { return strings.EqualFold(e.Name, s.Name) }) {
		return nil, errors.New("the name is used twice")
	}
	const remedy = "import its package under github.com/rowjson/rowjson/drivers"
	detected := engine.Of(s.DB.Driver())
	if s.Engine == "" {
		if detected == engine.Standard {
			return nil, fmt.Errorf("the engine behind %T is not known: %s, or set Engine", s.DB.Driver(), remedy)
		}
		return sourceOn(s, detected), nil
	}
	var linked []string
	for _, e := range engine.All() {
		linked = append(linked, e.Name)
		if e.Name != s.Engine && !slices.Contains(e.Tools.Aliases, s.Engine) {
			continue
		}
		if detected != engine.Standard && detected != e {
			return nil, fmt.Errorf("the engine is %q, but the driver is for %q", s.Engine, detected.Name)
		}
		return sourceOn(s, e), nil
	}
	return nil, fmt.Errorf("engine %q is not one of %q: correct the name, or %s", s.Engine, linked, remedy)
}
