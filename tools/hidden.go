package tools

import (
	"fmt"
	"slices"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// Hidden is what no tool may read from a source, or mention. In a pattern, * stands
// for any characters, and letter case is ignored. On PostgreSQL and SQLite, a pattern
// without * that matches nothing fails the source's calls.
//
// On SQLite the engine refuses each read. On PostgreSQL and MySQL the grants must:
// the source's calls fail unless neither its account nor one of that account's roles
// can read these. No other engine can hide.
type Hidden struct {
	// Tables are each TABLE or SCHEMA.TABLE.
	Tables []string
	// Columns are each COLUMN, TABLE.COLUMN or SCHEMA.TABLE.COLUMN.
	Columns []string
}

// hide checks h's patterns, and that the engine can hide: either in its sessions or by its grants.
func (s *source) hide(h *Hidden) error {
	if h == nil || len(h.Tables)+len(h.Columns) == 0 {
		return nil
	}
	for _, pattern := range h.Tables {
		if err := catalog.CheckTablePattern(pattern); err != nil {
			return fmt.Errorf("the hidden table %q %w", pattern, err)
		}
	}
	for _, pattern := range h.Columns {
		if err := catalog.CheckColumnPattern(pattern); err != nil {
			return fmt.Errorf("the hidden column %q %w", pattern, err)
		}
	}
	s.hidden = catalog.NewHidden(slices.Clone(h.Tables), slices.Clone(h.Columns))
	s.hiddenCheck = &hiddenCheck{turn: make(chan struct{}, 1)}
	switch {
	case s.agent.Hider != nil:
		return s.agent.Hider.CheckDriver(s.DB.Driver())
	case s.agent.Grants != nil:
		return nil
	}
	return fmt.Errorf("tables and columns cannot be hidden on %s: use the server's own access control", s.agent.Dialect)
}
