package tools

import (
	"slices"
	"strings"
)

// Instructions returns what a model should be told once, before it uses ts: a line
// with the SQL dialect of each source, and then [Options.Instructions]. It suits a
// system prompt, or the instructions of an MCP server.
func Instructions(ts []*Tool) string {
	var dialects, texts []string
	for _, t := range ts {
		for _, s := range t.box.sources {
			name := s.Name
			if len(t.box.sources) == 1 && s.Description != "" { // a model has no cause to list one source
				name += " (" + strings.Join(strings.Fields(s.Description), " ") + ")"
			}
			dialects = appendNew(dialects, name+" speaks "+s.agent.Dialect)
		}
		if text := strings.TrimSpace(t.box.Instructions); text != "" {
			texts = appendNew(texts, text)
		}
	}
	if dialects != nil {
		texts = slices.Insert(texts, 0, "SQL: "+strings.Join(dialects, "; ")+".")
	}
	return strings.Join(texts, "\n")
}
