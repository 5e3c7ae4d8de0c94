package document_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

// writeRows returns the document of rows, whose cells are JSON.
func writeRows(o document.Options, columns []string, rows [][]string) (string, error) {
	var out strings.Builder
	var doc document.Writer
	doc.Stream(context.Background(), &out, o)
	var types []envelope.Type
	if o.Format.IsCSV() {
		types = slices.Repeat([]envelope.Type{envelope.TypeText}, len(columns))
	}
	keys := doc.Begin(document.Header{Columns: columns, Types: types})
	for _, row := range rows {
		buf := doc.StartRow()
		for i, cell := range row {
			buf = append(keys.Cell(buf, i), cell...)
		}
		if failure, failed := errors.AsType[*envelope.Error](doc.AddRow(buf)); failed {
			err := doc.Finish(failure)
			return out.String(), err
		}
	}
	doc.End(nil)
	err := doc.Finish(nil)
	return out.String(), err
}

var nestedArray = document.Options{Format: document.Array, Nest: true}

// table splits "1 2; 3 4" into rows of cells.
func table(text string) (rows [][]string) {
	for row := range strings.SplitSeq(text, ";") {
		if row != "" {
			rows = append(rows, strings.Fields(row))
		}
	}
	return rows
}

func TestNest(t *testing.T) {
	for _, c := range []struct{ name, columns, rows, want string }{
		{"no rows", "id a[].id", "", `[]`},
		{"nothing folds without a list", "id l.name", "1 5; 1 5; null 6", `[{"id":1,"l":{"name":5}},{"id":1,"l":{"name":5}},{"id":null,"l":{"name":6}}]`},
		{"NULL objects and empty lists", "id l.a l.b a[].id a[].x", "1 null null null null; 2 null 3 4 null",
			`[{"id":1,"l":null,"a":[]},{"id":2,"l":{"a":null,"b":3},"a":[{"id":4,"x":null}]}]`},
		{"a cross product", "id a[].id b[].id", "1 8 5; 1 8 4; 1 7 5; 1 7 4", `[{"id":1,"a":[{"id":8},{"id":7}],"b":[{"id":5},{"id":4}]}]`},
		{"lists in lists", "id a[].id a[].b[].id", "1 1 1; 1 2 1; 1 1 2; 1 3 null",
			`[{"id":1,"a":[{"id":1,"b":[{"id":1},{"id":2}]},{"id":2,"b":[{"id":1}]},{"id":3,"b":[]}]}]`},
		{"a list in an object", "id o.x o.a[].id", "1 null 5; 2 null null", `[{"id":1,"o":{"x":null,"a":[{"id":5}]}},{"id":2,"o":null}]`},
		{"a list of values", "id tags[]", `1 "a"; 1 "b"; 2 null`, `[{"id":1,"tags":["a","b"]},{"id":2,"tags":[]}]`},
		{"columns in any order", "a[].id id a[].x", "5 1 6; 7 1 8", `[{"a":[{"id":5,"x":6},{"id":7,"x":8}],"id":1}]`},
	} {
		if got, err := writeRows(nestedArray, strings.Fields(c.columns), table(c.rows)); err != nil || got != c.want+"\n" {
			t.Errorf("%s: got %s%v\nwant %s", c.name, got, err, c.want)
		}
	}
}

func TestNestRefusesToLoseARow(t *testing.T) {
	for _, c := range []struct{ columns, rows, want string }{
		{"id a[].id", "1 1; 2 1; 1 2", `Row 3 belongs to a parent that had already ended`},
		{"id x a[].id", "1 5 1; 1 6 2", `Row 2 has the same "id" as an earlier row, but another "x"`},
		{"id a[].id a[].o.x", "1 1 5; 1 1 6", `the same "a[].id" as an earlier row, but another "a[].o.x"`},
		{"id pay[].amount", "1 10; 1 20; 1 10", `Row 3 repeats an earlier row in every key ("id", "pay[].amount")`},
		{"id a[].id b[].id", "1 1 1; 1 1 2; 1 1 1", `Row 3 repeats`},
		{"id a[].id", "1 null; 1 null", `Row 2 repeats`},
		{"id a[].id a[].x", "1 null 5", `the key "a[].id" is NULL, but "a[].x" is not`},
		{"id a[].id a[].b[].id", "1 null 5", `the key "a[].id" is NULL, but "a[].b[].id" is not`},
		{"id a[].id", "null 5", `the key "id" is NULL, but "a[].id" is not`},
		{"a a.x", "", `"a" and "a.x" clash`},
		{"a.x a", "", `"a.x" and "a" clash`},
		{"id a.x a[].y", "", `"a.x" and "a[].y" clash`},
		{"id a[] a[].y", "", `clash`},
		{"id id", "", `clash`},
		{"id a..b", "", `not a path`},
		{"id a.", "", `not a path`},
		{"id [].a", "", `not a path`},
		{"id a[][]", "", `not a path`},
		{"a[].id", "", `Every column is in a list`},
		{"id a[].b[].id", "", `The list "a[]" has no column of its own`},
		{strings.Repeat("a.", 400) + "a", "", `over 400 parts`},
	} {
		if got, err := writeRows(nestedArray, strings.Fields(c.columns), table(c.rows)); got != "" || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s with %s: got %s%v\nwant %s", c.columns, c.rows, got, err, c.want)
		}
	}
}

func TestNestBoundsItsMemory(t *testing.T) {
	digits := strings.Repeat("1", 33<<20)
	// An element's key is held twice: as a cell, and as a key.
	for want, rows := range map[string][][]string{
		"At row 2 one parent takes over 64 MiB":       {{"1", digits[:17<<20]}, {"1", digits[:17<<20-1]}},
		"At row 2 the parents' keys take over 64 MiB": {{digits, "1"}, {digits[1:], "1"}},
	} {
		o := nestedArray
		o.Rename = func(string) string { return "" } // so that the output stays small
		_, err := writeRows(o, []string{"id", "a[].id"}, rows)
		if failure, _ := errors.AsType[*envelope.Error](err); failure == nil || failure.Code != envelope.ResultTooLarge || !strings.Contains(failure.Summary, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDeepestCellInDeepestPathCanBeRead(t *testing.T) {
	var columns, row []string
	for depth := range 400 {
		columns, row = append(columns, strings.Repeat("a[].", depth)+"id"), append(row, "1")
	}
	row[399] = strings.Repeat("[", 9006) + strings.Repeat("]", 9006) // in an array of 6 dimensions
	if got, err := writeRows(document.Options{Nest: true}, columns, [][]string{row}); err != nil || !json.Valid([]byte(got)) {
		t.Errorf("got %.80s, %v", got, err)
	}
}

// A shape is a level of nested JSON, for the plain fold that the streaming one is compared with.
type shape struct {
	name    string
	column  int // of a leaf
	isList  bool
	members []shape
}

func drawMembers(t *rapid.T, prefix string, depth int, columns *[]string) []shape {
	members := make([]shape, rapid.IntRange(1, 3).Draw(t, "members"))
	for i := range members {
		m := &members[i]
		m.name, m.column = "k"+strconv.Itoa(i), len(*columns)
		switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
		case i == 0 || depth == 0 || kind == 0:
			*columns = append(*columns, prefix+m.name)
		case kind == 1:
			m.members = drawMembers(t, prefix+m.name+".", depth-1, columns)
		default:
			m.isList, m.members = true, drawMembers(t, prefix+m.name+"[].", depth-1, columns)
		}
	}
	return members
}

// columnsOf returns the columns of members: their own, all of them, and the keys of their lists.
func columnsOf(members []shape) (own, all, keys []int) {
	for _, m := range members {
		o, a, k := columnsOf(m.members)
		switch {
		case m.members == nil:
			o, a = []int{m.column}, []int{m.column}
		case m.isList:
			o, k = nil, append(k, m.column)
		}
		own, all, keys = append(own, o...), append(all, a...), append(keys, k...)
	}
	return own, all, keys
}

// drawJoin returns the rows that outer joins would give for one element with this key.
func drawJoin(t *rapid.T, members []shape, key string, width int) [][]string {
	rows := [][]string{slices.Repeat([]string{"null"}, width)}
	for i, m := range members {
		var parts [][]string
		switch {
		case m.isList:
			for _, key := range rapid.SliceOfNDistinct(rapid.IntRange(1, 4), 0, 2, rapid.ID).Draw(t, "keys") {
				parts = append(parts, drawJoin(t, m.members, strconv.Itoa(key), width)...)
			}
		case m.members != nil:
			parts = drawJoin(t, m.members, "", width)
		default:
			parts = [][]string{slices.Repeat([]string{"null"}, width)}
			if parts[0][m.column] = key; i > 0 || key == "" {
				parts[0][m.column] = someCell.Draw(t, "cell")
			}
		}
		if parts == nil {
			continue
		}
		var product [][]string
		for _, row := range rows {
			for _, part := range parts {
				joined := slices.Clone(row)
				for column, cell := range part {
					if cell != "null" {
						joined[column] = cell
					}
				}
				product = append(product, joined)
			}
		}
		rows = product
	}
	return rows
}

var someCell = rapid.SampledFrom([]string{"null", "1", "2", `"n,\u0000"`, `{"a":[null]}`})

func pick(row []string, columns []int) string {
	var cells []string
	for _, column := range columns {
		cells = append(cells, row[column])
	}
	return strings.Join(cells, " ")
}

func allNull(rows [][]string, columns []int) bool {
	return !slices.ContainsFunc(rows, func(row []string) bool {
		return slices.ContainsFunc(columns, func(column int) bool { return row[column] != "null" })
	})
}

// foldList groups rows by their key, and reports false if that loses anything.
func foldList(members []shape, rows [][]string, isTop bool) (_ string, ok bool) {
	own, all, _ := columnsOf(members)
	var order []string
	byKey := map[string][][]string{}
	for _, row := range rows {
		key := row[own[0]]
		switch earlier := byKey[key]; {
		case key == "null" && !allNull([][]string{row}, all):
			return "", false
		case key == "null" && !isTop:
			continue
		case earlier == nil:
			order = append(order, key)
		case pick(earlier[0], own) != pick(row, own), isTop && order[len(order)-1] != key:
			return "", false
		}
		byKey[key] = append(byKey[key], row)
	}
	elements := make([]string, len(order))
	for i, key := range order {
		if elements[i], ok = foldObject(members, byKey[key]); !ok {
			return "", false
		}
	}
	return "[" + strings.Join(elements, ",") + "]", true
}

func foldObject(members []shape, rows [][]string) (string, bool) {
	var parts []string
	for _, m := range members {
		value, ok := rows[0][m.column], true
		switch _, all, _ := columnsOf(m.members); {
		case m.isList:
			value, ok = foldList(m.members, rows, false)
		case m.members != nil && !allNull(rows, all):
			value, ok = foldObject(m.members, rows)
		}
		if !ok {
			return "", false
		}
		parts = append(parts, fmt.Sprintf("%q:%s", m.name, value))
	}
	return "{" + strings.Join(parts, ",") + "}", true
}

func plainFold(members []shape, rows [][]string) (string, bool) {
	_, _, keys := columnsOf(members)
	if keys == nil {
		parents := make([]string, len(rows))
		for i := range rows {
			parents[i], _ = foldObject(members, rows[i:i+1])
		}
		return "[" + strings.Join(parents, ",") + "]", true
	}
	seen := map[string]bool{}
	for _, row := range rows {
		seen[pick(row, append([]int{0}, keys...))] = true
	}
	text, ok := foldList(members, rows, true)
	return text, ok && len(seen) == len(rows)
}

func TestNestAgreesWithAPlainFold(t *testing.T) {
	outcomes := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			var columns []string
			members := drawMembers(t, "", 3, &columns)
			var rows [][]string
			for _, key := range rapid.SliceOfNDistinct(rapid.IntRange(1, 9), 1, 4, rapid.ID).Draw(t, "parents") {
				rows = append(rows, rapid.Permutation(drawJoin(t, members, strconv.Itoa(key), len(columns))).Draw(t, "order")...)
			}
			anyRow := rapid.IntRange(0, len(rows)-1)
			switch i, j := anyRow.Draw(t, "i"), anyRow.Draw(t, "j"); rapid.IntRange(0, 5).Draw(t, "damage") {
			case 0:
				rows[i][rapid.IntRange(0, len(columns)-1).Draw(t, "column")] = someCell.Draw(t, "cell")
			case 1:
				rows[i], rows[j] = rows[j], rows[i]
			case 2:
				rows = slices.Insert(rows, i, rows[j])
			}
			want, ok := plainFold(members, rows)
			outcomes[ok]++
			if got, err := writeRows(nestedArray, columns, rows); ok != (err == nil) || ok && got != want+"\n" {
				t.Fatalf("%q\n%q\n got %s%v\nwant %s %v", columns, rows, got, err, want, ok)
			}
		}
	})
	if outcomes[true] < 50 || outcomes[false] < 50 {
		t.Errorf("too few of the joins fold, or too few fail: %v", outcomes)
	}
}
