package tools

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// hideColumns removes t's hidden columns, and every key, index and expression that names one.
func (b *browser) hideColumns(t *catalog.Table) (hasHidden bool) {
	hidden := map[string]bool{}
	t.Columns = slices.DeleteFunc(t.Columns, func(c catalog.Column) bool {
		if !b.hidden.Column(t.Schema, t.Name, c.Name) {
			return false
		}
		hidden[strings.ToLower(c.Name)] = true
		return true
	})
	// text is a column's bare name, or SQL.
	mentions := func(text string) bool {
		return hidden[strings.ToLower(text)] || slices.ContainsFunc(b.tx.Syntax().Lex(text), func(token sqltext.Token) bool {
			return token.IsName() && hidden[strings.ToLower(token.Text)]
		})
	}
	for i, c := range t.Columns {
		if mentions(c.Default) {
			t.Columns[i].Default = "..."
		}
	}
	if slices.ContainsFunc(t.PrimaryKey, mentions) {
		t.PrimaryKey = nil
	}
	if mentions(t.PartitionKey) {
		t.PartitionKey = ""
	}
	if mentions(t.Definition) {
		t.Definition = ""
	}
	t.Checks = slices.DeleteFunc(t.Checks, mentions)
	t.Indexes = slices.DeleteFunc(t.Indexes, func(x envelope.Index) bool {
		return slices.ContainsFunc(x.Columns, mentions) || mentions(x.Where)
	})
	hiddenKey := func(k envelope.ForeignKey) bool {
		return slices.ContainsFunc(k.Columns, mentions) || b.hidesAny(k.Schema, k.Table, k.References)
	}
	t.ForeignKeys, t.Joins = slices.DeleteFunc(t.ForeignKeys, hiddenKey), slices.DeleteFunc(t.Joins, hiddenKey)
	return len(hidden) > 0
}

func (b *browser) hidesAny(schema, table string, columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return b.hidden.Column(schema, table, column) })
}

// namesHidden reports whether the query of a view in schema may name something hidden.
func (b *browser) namesHidden(schema, query string) bool {
	tokens := b.tx.Syntax().Lex(query)
	names := map[string]bool{}
	for _, t := range tokens {
		if t.IsName() {
			names[t.Text] = true
		}
	}
	for _, r := range tokens.References() {
		parts := append([]string{schema}, r.Parts...)
		for name := range names {
			if b.hidden.Column(parts[len(parts)-2], parts[len(parts)-1], name) {
				return true
			}
		}
	}
	return false
}
