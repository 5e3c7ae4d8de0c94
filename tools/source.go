package tools

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/notes"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/engine"
)

// Source is one database that the tools can reach.
type Source struct {
	// Name is the value of the datasource argument. Description tells the model
	// what the database holds.
	Name, Description string
	// DB stays the application's. Each call borrows one connection from it.
	DB *sql.DB
	// Engine is "postgres", "mysql", "sqlite", "trino" or "duckdb". "" detects it from the driver.
	Engine string
	// AllowWrites lets execute_sql change this database.
	AllowWrites bool
	// Hidden, if set, is what no tool may read.
	Hidden *Hidden
	// Notes are shown and searched as comments are. A key is [SCHEMA.]TABLE or
	// [SCHEMA.]TABLE.COLUMN, in any letter case.
	Notes map[string]string
	// Joins are keys that the schema does not declare, each written as
	// "payment.customer_id -> customer.id", or "line.(order_id, n) -> item.(order_id, n)".
	Joins []string
}

// source is a [Source] that has been checked. Each caller has a copy, and the copies share
// what their pointers lead to.
type source struct {
	Source
	engine      engine.Engine
	agent       *agent.Engine
	caller      identity // whom its calls run as
	maxRowBytes int      // see [agent.SessionOptions]
	notes       *notes.Set
	hidden      *catalog.Hidden // nil if nothing is hidden
	hiddenCheck *hiddenCheck    // likewise
	listings    *listings
	cache       *catalogCache
	advice      *adviceState
}

// embedded reports whether the database runs within this process.
func (s *source) embedded() bool { return s.engine.Location() == cursor.InProcess }

func sourceName(s *source) string { return s.Name }

func newSource(s Source, earlier []*source) (*source, error) {
	if s.DB == nil {
		return nil, errors.New("DB is nil")
	}
	if slices.ContainsFunc(earlier, func(e *source) bool { return strings.EqualFold(e.Name, s.Name) }) {
		return nil, errors.New("the name is used twice")
	}
	e, err := engineOf(s)
	if err != nil {
		return nil, err
	}
	checked := &source{Source: s, engine: e, agent: agent.For(e), listings: newListings(), cache: new(catalogCache), advice: newAdviceState()}
	if checked.agent == nil {
		return nil, fmt.Errorf("the tools cannot run on the engine %q", engine.Name(e))
	}
	if checked.notes, err = notes.Parse(s.Notes, s.Joins); err != nil {
		return nil, err
	}
	return checked, checked.hide(s.Hidden)
}

// engineOf returns the engine behind s's driver or, if that is not known, the one that s names.
func engineOf(s Source) (engine.Engine, error) {
	detected := engine.Of(s.DB.Driver())
	if s.Engine == "" {
		if !engine.Known(detected) {
			return nil, fmt.Errorf("the engine behind %T is not known: %s, or set Engine", s.DB.Driver(), engine.ImportAdvice)
		}
		return detected, nil
	}
	named, err := engine.Named(s.Engine)
	switch {
	case err != nil || !engine.Known(detected):
		return named, err
	case engine.Name(detected) != engine.Name(named):
		return nil, fmt.Errorf("the engine is %q, but the driver is for %q", s.Engine, engine.Name(detected))
	}
	return detected, nil
}
