package catalog

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Hidden is the tables and columns that no model may read. A nil one hides nothing.
type Hidden struct {
	tables, columns               []*regexp.Regexp
	tablePatterns, columnPatterns []string
	also                          func(schema, table, column string) bool // or nil
}

// Also returns a Hidden that also hides what would give h's secrets away, such as a
// view of a hidden table. hides is asked about a whole table with a column of "".
func (h *Hidden) Also(hides func(schema, table, column string) bool) *Hidden {
	wider := *h
	wider.also = hides
	return &wider
}

// Patterns returns what [NewHidden] was given.
func (h *Hidden) Patterns() (tables, columns []string) { return h.tablePatterns, h.columnPatterns }

// ColumnName names a column, or a whole table if Column is "".
type ColumnName struct{ Schema, Table, Column string }

// CheckTablePattern refuses a pattern for a hidden table that would silently match nothing.
func CheckTablePattern(pattern string) error {
	return checkPattern(pattern, 2, "TABLE or SCHEMA.TABLE")
}

// CheckColumnPattern is [CheckTablePattern] for a hidden column.
func CheckColumnPattern(pattern string) error {
	return checkPattern(pattern, 3, "COLUMN, TABLE.COLUMN or SCHEMA.TABLE.COLUMN")
}

func checkPattern(pattern string, most int, forms string) error {
	if !utf8.ValidString(pattern) {
		return errors.New("must be UTF-8")
	}
	parts := strings.Split(pattern, ".")
	blank := slices.ContainsFunc(parts, func(part string) bool { return part == "" || part != strings.TrimSpace(part) })
	if blank || len(parts) > most || strings.ContainsAny(pattern, "\"`[%?,") {
		return errors.New("must be " + forms + ", where * stands for any characters, and must stand for any of \" ` [ % ? and a comma")
	}
	return nil
}

// NewHidden takes patterns for [schema.]table and [[schema.]table.]column, in
// which * stands for any run of characters. Letter case is ignored. It returns nil
// if there are none.
func NewHidden(tables, columns []string) *Hidden {
	if len(tables)+len(columns) == 0 {
		return nil
	}
	return &Hidden{tables: compilePatterns(tables), columns: compilePatterns(columns), tablePatterns: tables, columnPatterns: columns}
}

// Expression returns a regular expression that matches a whole name if one of patterns matches
// its last parts. The name must have separator, a control character, before each part. That
// lets a dot in a pattern also match a dot within a part.
func Expression(separator string, patterns ...string) string {
	wildcards := strings.NewReplacer(`\*`, "[^"+separator+"]*", `\.`, "[."+separator+"]")
	expressions := make([]string, len(patterns))
	for i, pattern := range patterns {
		expressions[i] = wildcards.Replace(regexp.QuoteMeta(pattern))
	}
	return separator + "(?:" + strings.Join(expressions, "|") + ")$"
}

func compilePatterns(patterns []string) (compiled []*regexp.Regexp) {
	for _, pattern := range patterns {
		compiled = append(compiled, regexp.MustCompile("(?is)"+Expression("\x00", pattern)))
	}
	return compiled
}

// Table reports whether the whole table is hidden.
func (h *Hidden) Table(schema, table string) bool {
	return h != nil && (matchesAny(h.tables, subject(schema, table)) || h.also != nil && h.also(schema, table, ""))
}

// Column reports whether the column is hidden, by itself or with its table.
func (h *Hidden) Column(schema, table, column string) bool {
	return h != nil && (h.Table(schema, table) || matchesAny(h.columns, subject(schema, table, column)) ||
		h.also != nil && h.also(schema, table, column))
}

// SystemTable is [Hidden.Table] for a table that the server itself provides. Only a
// pattern that names its schema hides it, so that user* does not take in
// information_schema.user_mappings.
func (h *Hidden) SystemTable(schema, table string) bool {
	return h.Table(schema, table) && !h.Table("", table)
}

// Unmatched returns the patterns that match none of names, in their order. Each of names is that of a column.
func (h *Hidden) Unmatched(names []ColumnName) (patterns []string) {
	for i, pattern := range h.tables {
		if !slices.ContainsFunc(names, func(n ColumnName) bool { return pattern.MatchString(subject(n.Schema, n.Table)) }) {
			patterns = append(patterns, h.tablePatterns[i])
		}
	}
	for i, pattern := range h.columns {
		if !slices.ContainsFunc(names, func(n ColumnName) bool { return pattern.MatchString(subject(n.Schema, n.Table, n.Column)) }) {
			patterns = append(patterns, h.columnPatterns[i])
		}
	}
	return patterns
}

// subject returns a whole name in the form that a pattern is matched against.
func subject(parts ...string) string { return "\x00" + strings.Join(parts, "\x00") }

func matchesAny(patterns []*regexp.Regexp, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
}
