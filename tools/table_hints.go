package tools

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
)

const lookAround = "Use list_all_tables to see what there is."

// suggestTables returns a question that names the tables nearest to missing, or "".
// It names their schemas too, unless there is only one schema and the mistake is in the table's name.
func (b *browser) suggestTables(missing string) string {
	tables := b.listed()
	several := slices.ContainsFunc(tables, func(t *catalog.Table) bool { return t.Schema != tables[0].Schema })
	named := schemasIn(missing)
	var suggestions []string
	for _, name := range nearest(missing, catalog.NamesOf(tables)) {
		namesakes := filtered(tables, func(t *catalog.Table) bool { return t.Name == name })
		if inNamed := filtered(namesakes, func(t *catalog.Table) bool { return named[strings.ToLower(t.Schema)] }); len(inNamed) > 0 {
			namesakes = inNamed
		}
		for _, t := range namesakes {
			switch {
			case b.foreign && len(splitName(missing)) == 3:
				suggestions = append(suggestions, plainOrQuoted(b.database)+"."+qualifiedName(t))
			case several || name == lastPart(missing) || b.byName[strings.ToLower(name)] == nil:
				suggestions = append(suggestions, qualifiedName(t))
			default:
				suggestions = append(suggestions, quoted(name))
			}
		}
	}
	if suggestions == nil {
		return b.suggestNotedTable(missing, tables)
	}
	return didYouMean(first(suggestions, 5))
}

// suggestNotedTable returns a question that names the first table whose note uses missing's words, or "".
func (b *browser) suggestNotedTable(missing string, tables []*catalog.Table) string {
	for _, t := range tables {
		if note := b.source.notes.Table(t); speaksOf(note, lastPart(missing)) {
			return dberror.Sentences(didYouMean([]string{qualifiedName(t)}), excerpt(note))
		}
	}
	return ""
}

// tablesNotFound names all of missing, and suggests others for the first few.
func (b *browser) tablesNotFound(missing []string) string {
	const mostSuggestions = 10
	if len(missing) == 1 {
		return "table " + quoted(missing[0]) + " does not exist, or this account may not read it. " +
			cmp.Or(b.suggestTables(missing[0]), lookAround)
	}
	summary := "tables " + choices(missing) + " do not exist, or this account may not read them"
	last := ""
	for _, name := range first(missing, mostSuggestions) {
		if question := b.suggestTables(name); question != "" {
			summary = dberror.Sentences(summary, "For "+quoted(name)+": "+question)
		} else {
			last = lookAround
		}
	}
	return dberror.Sentences(summary, last)
}
