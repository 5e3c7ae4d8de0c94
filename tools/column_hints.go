package tools

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
)

// nameInMessage finds the name that a message quotes, or else ends with.
var nameInMessage = regexp.MustCompile(`"(.+?)"|'(.+?)'|: ([^:'"]+)$`)

// ambiguousName returns the name that failure calls ambiguous, or "".
func ambiguousName(failure *envelope.Error) string {
	if failure.Code != envelope.SQLError || !strings.Contains(strings.ToLower(failure.Summary), "ambiguous") {
		return ""
	}
	return dberror.Submatch(nameInMessage, failure.Summary)
}

func (sc scope) ambiguityHint(name string) string {
	switch forms := sc.qualifiedForms(name); len(forms) {
	case 0:
		return ""
	case 1: // the other is a subquery's, or one of the statement's own results
		return "Qualify it, as in " + forms[0] + "."
	default:
		return "Write one of " + listOf(forms) + "."
	}
}

// tableDenied finds the table in the words with which PostgreSQL and MySQL refuse to read it.
var tableDenied = regexp.MustCompile("^permission denied for (?:table|view) (.+)$|^SELECT command denied .* table (?:`.+`\\.)?[`'](.+)[`']$")

// readableHint is for a table that was refused although the catalog shows it. Only some
// of its columns are granted then, as is usual where others are hidden.
func (sc scope) readableHint(table string) string {
	for _, u := range sc.uses {
		if u.Name == table && len(u.Columns) > 0 {
			return "Name only the columns that may be read, and not *: " + listOf(mapped(u.Columns, func(c catalog.Column) string { return sc.home.sqlName(c.Name) })) + "."
		}
	}
	return ""
}

// columnHint says where a column like missing is: in a table of the statement, or
// else in one that could be joined. suggested is the first name that it proposes.
func (sc scope) columnHint(ctx context.Context, missing string) (hint, suggested string) {
	names := sc.columnNames()
	name := lastPart(missing)
	near := nearest(name, names)
	// If an alias has the very name that is missing, suggesting it would only repeat the mistake.
	if alias := nearest(name, sc.aliases); near == nil && alias != nil && !strings.EqualFold(alias[0], name) {
		hint = didYouMean(quotedAll(alias))
		if names != nil {
			hint = dberror.Sentences(hint, sc.elsewhere(ctx, name, true))
		}
		return hint, alias[0]
	}
	if names == nil {
		return "", ""
	}
	if near == nil {
		return cmp.Or(sc.elsewhere(ctx, name, true), sc.commented(name), "The statement's tables have "+choices(names)+"."), ""
	}
	forms := sc.qualifiedForms(near...)
	switch qualifier := lastPart(strings.TrimSuffix(missing, "."+name)); {
	case slices.Contains(near, name) && (name == missing || slices.Contains(forms, qualifier+"."+sc.home.sqlName(name))):
		// The name is spelt right, so it is quoted wrongly, or used where its table is not visible.
		return quoted(name) + " is " + listOf(forms) + ", which may not be visible in that part of the statement.", ""
	case len(sc.uses) == 1 && (name == missing || strings.EqualFold(qualifier, sc.uses[0].label.Text)):
		forms = quotedAll(near)
	}
	hint = didYouMean(first(forms, 5))
	if !strings.EqualFold(near[0], name) {
		hint = dberror.Sentences(hint, sc.elsewhere(ctx, name, false))
	}
	return hint, near[0]
}

// commented suggests the first of the statement's columns whose comment or note uses name's words.
func (sc scope) commented(name string) string {
	for _, u := range sc.uses {
		for _, c := range u.Columns {
			if speaksOf(c.Comment, name) {
				return dberror.Sentences(didYouMean([]string{sc.qualified(u, c.Name)}), excerpt(c.Comment))
			}
		}
	}
	return ""
}

// elsewhere says which other table has a column of this name, and how to join it.
// It looks at the tables that the statement's foreign keys lead to and then, if
// thorough, at all of them.
func (sc scope) elsewhere(ctx context.Context, name string, thorough bool) string {
	// A hint is not worth a long wait, however much time the call has.
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	var parents []*catalog.Table
	for _, u := range sc.uses {
		for _, key := range u.Keys() {
			if t := findTable(sc.home.indexed, key.Schema, key.Table); t != nil {
				parents = append(parents, t)
			}
		}
	}
	holders := sc.holders(ctx, parents, name)
	if len(holders) == 0 && thorough {
		holders = sc.holders(ctx, sc.tablesWithColumn(ctx, name), name)
	}
	var joins []string
	for _, t := range holders {
		if condition := sc.joinCondition(t); condition != "" && len(joins) < 3 {
			joins = append(joins, sc.home.sqlName(t.Name)+"."+sc.home.sqlName(t.Column(name).Name)+", with JOIN "+sc.tableName(t)+" ON "+condition)
		}
	}
	switch {
	case joins != nil:
		return "There is " + strings.Join(joins, "; or ") + "."
	case len(holders) > 0:
		return "It is a column of " + strings.Join(mapped(first(holders, 5), sc.tableName), ", ") + ", which the statement does not use."
	}
	return ""
}

// holders returns those of candidates that have the column, and that the statement does
// not use. It looks at a bounded number of them.
func (sc scope) holders(ctx context.Context, candidates []*catalog.Table, column string) []*catalog.Table {
	const most = 50
	skip := map[*catalog.Table]bool{}
	for _, u := range sc.uses {
		skip[u.Table] = true
	}
	var tables []*catalog.Table
	for _, t := range candidates {
		if !skip[t] && len(tables) < most {
			skip[t], tables = true, append(tables, t.WithoutDetails())
		}
	}
	if sc.home.describe(ctx, tables) != nil {
		return nil
	}
	return filtered(tables, func(t *catalog.Table) bool { return t.Column(column) != nil })
}

var plainRun = regexp.MustCompile(`[a-z0-9]+`)

func (sc scope) tablesWithColumn(ctx context.Context, name string) []*catalog.Table {
	found := map[*catalog.Table]bool{}
	err := sc.home.eachEntry(ctx, sc.home.listed(), plainRun.FindAllString(strings.ToLower(name), 1), func(e catalog.Entry) {
		if !strings.EqualFold(e.Column, name) {
			return
		}
		if t := findTable(sc.home.indexed, e.Schema, e.Table); t != nil {
			found[t] = true
		}
	})
	if err != nil {
		return nil
	}
	return slices.SortedFunc(maps.Keys(found), compareTables)
}

// joinCondition returns the ON clause of a foreign key, in either direction, between
// t and one of the statement's tables, or "".
func (sc scope) joinCondition(t *catalog.Table) string {
	equate := func(own []string, u tableUse, theirs []string) string {
		pairs := make([]string, len(own))
		for i := range own {
			pairs[i] = sc.home.sqlName(t.Name) + "." + sc.home.sqlName(own[i]) + " = " + sc.qualified(u, theirs[i])
		}
		return strings.Join(pairs, " AND ")
	}
	for _, u := range sc.uses {
		for _, key := range u.Keys() {
			if key.Schema == t.Schema && key.Table == t.Name {
				return equate(key.References, u, key.Columns)
			}
		}
		for _, key := range t.Keys() {
			if key.Schema == u.Schema && key.Table == u.Name {
				return equate(key.Columns, u, key.References)
			}
		}
	}
	return ""
}

// tableName returns t's name for a FROM clause. It has no schema only where the
// database has no other that is searched.
func (sc scope) tableName(t *catalog.Table) string {
	b := sc.home
	switch {
	case b.foreign:
		return b.catalog.Reference(b.database, t)
	case slices.ContainsFunc(b.schemas, func(s catalog.Schema) bool { return s.Default && s.Name != t.Schema }):
		return b.sqlName(t.Schema) + "." + b.sqlName(t.Name)
	}
	return b.sqlName(t.Name)
}
