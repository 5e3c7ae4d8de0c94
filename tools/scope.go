package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// scope holds the tables that a statement names.
type scope struct {
	uses    []tableUse
	aliases []string // that the statement gives to its own columns
	// home has indexed the database of the first table. Other tables are looked for there.
	home *browser
}

// tableUse is a described table, under the name that a statement gives it.
type tableUse struct {
	*catalog.Table
	label sqltext.Token
}

// scopeOf describes the tables of s. It leaves out those that it cannot read.
func (b *browser) scopeOf(ctx context.Context, s sqltext.Tokens) (sc scope) {
	sc.aliases = aliases(s)
	refs := first(s.References(), maxTables)
	names := mapped(refs, nameOf)
	databases, _ := b.databasesIn(ctx, names)
	placed := make([]bool, len(refs))
	for _, database := range append(databases, "") {
		in := new(*b)
		if in.index(ctx, database, "", names...) != nil {
			continue
		}
		var uses []tableUse
		var tables []*catalog.Table
		for i, r := range refs {
			if placed[i] || database != "" && len(r.Parts) != 3 {
				continue
			}
			for _, t := range in.fitting(names[i]) {
				uses, tables, placed[i] = append(uses, tableUse{t, r.Label}), appendNew(tables, t), true
			}
		}
		if tables != nil && in.describe(ctx, tables) == nil {
			sc.home, sc.uses = cmp.Or(sc.home, in), append(sc.uses, uses...)
		}
	}
	return sc
}

// qualified returns a column of u as the statement has to write it.
func (sc scope) qualified(u tableUse, column string) string {
	label := u.label.Text
	if u.label.Kind == sqltext.Name {
		label = sc.home.tx.Syntax().QuoteName(label)
	}
	return label + "." + sc.home.sqlName(column)
}

// qualifiedForms returns each way to write the columns that have one of these names.
func (sc scope) qualifiedForms(names ...string) (forms []string) {
	for _, u := range sc.uses {
		for _, name := range names {
			if column := u.Column(name); column != nil && len(forms) <= mostListed {
				forms = appendNew(forms, sc.qualified(u, column.Name))
			}
		}
	}
	return forms
}

func (sc scope) columns() []catalog.Column {
	return slices.Concat(mapped(sc.uses, func(u tableUse) []catalog.Column { return u.Columns })...)
}

func (sc scope) columnNames() (names []string) {
	seen := map[string]bool{}
	for _, u := range sc.uses {
		for _, c := range u.Columns {
			if !seen[c.Name] {
				seen[c.Name], names = true, append(names, c.Name)
			}
		}
	}
	return names
}

// nameOf returns a reference as a tool's argument would have it.
func nameOf(r sqltext.Reference) string { return strings.Join(quotedAll(r.Parts), ".") }

// columnQualifiedBy returns the first column that s writes after qualifier and a dot,
// with both. It returns "" if s also reads a table of that name, or from such a schema.
func columnQualifiedBy(s sqltext.Tokens, qualifier string) string {
	same := func(name string) bool { return strings.EqualFold(name, qualifier) }
	if slices.ContainsFunc(s.References(), func(r sqltext.Reference) bool { return slices.ContainsFunc(r.Parts, same) }) {
		return ""
	}
	for i, t := range s {
		if t.IsName() && same(t.Text) && s.At(i+1).Is(".") && s.At(i+2).IsName() && len(s[i+2].Text) <= maxName {
			return qualifier + "." + s[i+2].Text
		}
	}
	return ""
}

// aliases returns the names that s gives with AS to anything but a table of its FROM clauses.
func aliases(s sqltext.Tokens) (names []string) {
	labels := map[int]bool{}
	for _, r := range s.References() {
		labels[r.Label.Start] = true
	}
	for i, t := range s {
		// A name before a parenthesis is more likely the type of a CAST.
		if t.IsName() && s.At(i-1).Is("AS") && !labels[t.Start] && !s.At(i+1).Is("(", ")") {
			names = append(names, t.Text)
		}
	}
	return firstDistinct(names)
}

// firstDistinct returns the first few different names, which bounds the work of comparing them with a missing one.
func firstDistinct(names []string) (distinct []string) {
	const most = 100
	for _, name := range names {
		if len(distinct) < most {
			distinct = appendNew(distinct, name)
		}
	}
	return distinct
}
