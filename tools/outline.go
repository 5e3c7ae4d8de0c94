package tools

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// maxOutlineBytes bounds the outlines of one listing, without the operator's notes.
const maxOutlineBytes = 4 << 10

// outlines describes tables, and returns a line for each, such as
// "id int PK, customer_id int>customer, paid date". It takes them in order, and skips one
// that would take the lines past maxOutlineBytes. all is true if it has skipped none.
func (b *browser) outlines(ctx context.Context, tables []*catalog.Table) (lines map[*catalog.Table]string, all bool, err error) {
	if err := b.describe(ctx, tables); err != nil {
		return nil, false, err
	}
	sorted := slices.SortedFunc(slices.Values(tables), compareTables)
	lines, room := map[*catalog.Table]string{}, maxOutlineBytes
	for _, t := range tables {
		if line, size := b.outline(t, sorted); size <= room {
			lines[t], room = line, room-size
		}
	}
	return lines, len(lines) == len(tables), nil
}

// outline returns t's line, and its size without notes. shown are the tables, sorted,
// whose lines come with it.
func (b *browser) outline(t *catalog.Table, shown []*catalog.Table) (line string, size int) {
	keys := t.Keys()
	var items []string
	noteBytes := 0
	for _, c := range t.Columns {
		item := strings.TrimSpace(b.sqlName(c.Name) + " " + shortType(c.Type))
		if slices.Contains(t.PrimaryKey, c.Name) {
			item += " PK"
		}
		for _, key := range keys {
			if len(key.Columns) == 1 && key.Columns[0] == c.Name {
				item += b.arrow(t, key, shown)
			}
		}
		if note := b.source.notes.Column(t, c.Name); note != "" {
			note = " /* " + note + " */"
			item, noteBytes = item+note, noteBytes+len(note)
		}
		items = append(items, item)
	}
	for _, key := range keys {
		if len(key.Columns) > 1 {
			items = append(items, b.nameList(key.Columns)+b.arrow(t, key, shown))
		}
	}
	line = strings.Join(items, ", ")
	return line, len(line) - noteBytes
}

// arrow returns what a key of t refers to. It leaves out the column if that is the other
// table's whole primary key, and that table's line is shown too.
func (b *browser) arrow(t *catalog.Table, key envelope.ForeignKey, shown []*catalog.Table) string {
	arrow := ">" + b.sqlName(key.Table)
	if key.Schema != t.Schema {
		arrow = ">" + b.sqlName(key.Schema) + "." + b.sqlName(key.Table)
	}
	switch to := findTable(shown, key.Schema, key.Table); {
	case len(key.References) > 1:
		return arrow + b.nameList(key.References)
	case to != nil && slices.Equal(to.PrimaryKey, key.References):
		return arrow
	}
	return arrow + "." + b.sqlName(key.References[0])
}

func (b *browser) nameList(names []string) string {
	return "(" + strings.Join(mapped(names, b.sqlName), ",") + ")"
}

var (
	typeArguments = regexp.MustCompile(`(?s)\s*\(.*\)`)
	shorterTypes  = map[string]string{
		"integer": "int", "boolean": "bool", "double precision": "double", "character": "char", "character varying": "varchar",
		"timestamp without time zone": "timestamp", "timestamp with time zone": "timestamptz",
		"time without time zone": "time", "time with time zone": "timetz",
	}
)

// shortType returns the usual short name of a type, without its length, labels or fields.
func shortType(name string) string {
	if strings.Contains(name, `"`) && !strings.Contains(name, "(") {
		return name
	}
	name = strings.ToLower(typeArguments.ReplaceAllString(name, ""))
	element := strings.TrimRight(name, "[]")
	if short, ok := shorterTypes[element]; ok {
		return short + name[len(element):]
	}
	return name
}
