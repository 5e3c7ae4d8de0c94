package agent

import (
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/engine"
)

var errCannotHide = errors.New("on SQLite, tables and columns can be hidden only with the driver " + rows.Modernc +
	", in a version that rowjson knows and under middleware that it can see through")

// hider is SQLite's [agent.Hider].
type hider struct{}

// CheckDriver accepts only modernc, whose authorizer we can add to the application's.
func (hider) CheckDriver(d driver.Driver) error {
	if engine.PackageOf(d) != rows.Modernc {
		return errCannotHide
	}
	return nil
}

// HiddenIn adds to the operator's patterns the views, virtual tables and generated columns
// that the authorizer refuses because of them.
func (hider) HiddenIn(opened agent.Session) *catalog.Hidden {
	s := opened.(*session)
	if s.hidden == nil {
		return nil
	}
	return s.hidden.patterns.Also(func(schema, table, column string) bool {
		return slices.ContainsFunc(s.hidden.find(schema, table), func(o *schemaObject) bool {
			if column != "" {
				return s.hidden.hidesColumn(o, column)
			}
			return s.hidden.hidesAll(o) || o.kind == "view" && s.refusesView(o)
		})
	})
}

// refusesView asks the authorizer, since only SQLite knows what a * stands for. One
// hidden column in a view is enough to refuse every query on it.
func (s *session) refusesView(view *schemaObject) bool {
	if view.refused == nil {
		query := "SELECT 1 FROM " + qualified(view.schema, view.name)
		err := s.Raw(func(any) error { return newStatementJudge(s.hidden, query).compile(s.handle, query) })
		view.refused = new(err != nil)
	}
	return *view.refused
}
