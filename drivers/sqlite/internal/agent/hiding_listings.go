package agent

import (
	"slices"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// HiddenIn adds to the operator's patterns what the authorizer refuses because of them.
func (hiding) HiddenIn(opened agent.Session) *catalog.Hidden {
	s := opened.(*session)
	if s.hidden == nil {
		return nil
	}
	return s.hidden.patterns.Also((&refusedObjects{s, map[*schemaObject]bool{}}).has)
}

// refusedObjects are the views, virtual tables and generated columns that draw on
// something hidden.
type refusedObjects struct {
	session *session
	views   map[*schemaObject]bool // whether each is refused, once it has been tried
}

// has is asked about a whole table with a column of "".
func (r *refusedObjects) has(schema, table, column string) bool {
	hidden := r.session.hidden
	return slices.ContainsFunc(hidden.find(schema, table), func(o *schemaObject) bool {
		if column != "" {
			return hidden.hidesColumn(o, column)
		}
		return hidden.hidesAll(o) || o.kind == "view" && r.refusesView(o)
	})
}

// refusesView asks the authorizer, since only SQLite knows what a * stands for. One
// hidden column in a view is enough to refuse every query on it.
func (r *refusedObjects) refusesView(view *schemaObject) bool {
	if refused, tried := r.views[view]; tried {
		return refused
	}
	s, query := r.session, "SELECT 1 FROM "+syntax.QuoteName(view.schema)+"."+syntax.QuoteName(view.name)
	h := newHider(s.hidden, query)
	err := s.Raw(func(any) error {
		defer s.handle.Authorize(h.allows)()
		return s.handle.Compile(query)
	})
	r.views[view] = err != nil || h.refusal != ""
	return r.views[view]
}
