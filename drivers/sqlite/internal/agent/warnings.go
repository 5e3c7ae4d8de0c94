package agent

import (
	"context"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Warnings are our own, as SQLite gives none.
func (s *session) Warnings(ctx context.Context) (warnings []string, _ int, _ error) {
	if s.unlimited {
		warnings = append(warnings, "the length of values could not be limited, because rowjson does not know this version of "+rows.Modernc)
	}
	if s.convertedCell {
		warnings = append(warnings, "the driver has rewritten dates or booleans, which may be stored in another form. Select +column for the form that a WHERE needs.")
	}
	switch {
	case s.verb.Is("CREATE"):
		created, err := s.newTemporary(ctx)
		if err != nil {
			return nil, 0, agent.OwnFailure("see what the statement has done", err)
		}
		if len(created) > 0 { // any others belong to the first
			warnings = append(warnings, created[0].warning())
		}
	case sqltext.IsRowVerb(s.verb):
		// A write to a view counts as none, so a model might send it again.
		var own, all int
		if err := s.QueryRowContext(ctx, "SELECT changes(), total_changes() - ?", s.earlierChanges).Scan(&own, &all); err != nil {
			return nil, 0, agent.OwnFailure("see what the statement has done", err)
		}
		if own == 0 && all > 0 {
			warnings = append(warnings, "triggers have changed "+document.Count(all, "row")+", which SQLite leaves out of its count.")
		}
	}
	return warnings, len(warnings), nil
}
