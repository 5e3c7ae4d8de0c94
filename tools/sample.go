package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/scalar"
)

// The bounds on the values that a description shows.
const (
	maxListedValues = 25
	maxSampleRows   = 10_000          // of one table
	maxSampleCells  = 100_000         // likewise, so that a wide table gives fewer rows
	sampleTime      = 2 * time.Second // for all the tables of one call, unless its server is slow
)

// These match a [baseType]. A column without a type, as SQLite allows, counts as text.
var (
	textType = regexp.MustCompile(`(?i)^(\w*\s?(char|text|clob|string|enum)|$)`)
	dateType = regexp.MustCompile(`(?i)^(date|timestamp)`)
)

// baseType returns text that begins with the type under c's domains, if it has any.
func baseType(c catalog.Column) string {
	if strings.Contains(c.Detail, "enum(") && !strings.HasPrefix(c.Detail, "composite(") {
		return "enum"
	}
	layers := strings.Split(cmp.Or(c.Detail, c.Type), "domain(")
	return layers[len(layers)-1]
}

// sample is what the first rows of a table hold.
type sample struct {
	query   string // "" if no column is worth a look
	columns []catalog.Column
	limit   int

	values  map[string]json.RawMessage // by column
	partial bool                       // the table has more rows, which may hold other values
	failed  bool
}

// planSample picks the columns of a described table whose values may help a model.
func (b *browser) planSample(t *catalog.Table) (s sample) {
	if slices.ContainsFunc(b.schemas, func(s catalog.Schema) bool { return s.System && s.Name == t.Schema }) {
		return s
	}
	var list []string
	for _, c := range t.Columns {
		kind := baseType(c)
		if !textType.MatchString(kind) && !dateType.MatchString(kind) || strings.HasSuffix(c.Type, "]") || mayHoldSecret(t.Name, c.Name) {
			continue
		}
		// A long cell stays on the server. Its stub tells us that the column has long text.
		value, stub := b.catalog.Shorten(c, longestText, 1)
		if stub == "" {
			value, stub = b.tx.Syntax().QuoteName(c.Name), "NULL"
		}
		if len(list) < maxSelectList {
			s.columns, list = append(s.columns, c), append(list, value, stub)
		}
	}
	if list != nil {
		s.limit = min(maxSampleRows, maxSampleCells/len(s.columns))
		s.query = b.firstRows(t, list, s.limit+1)
	}
	return s
}

// sampleTables reads each table in a transaction of its own, so that one failure spoils no
// other. It never fails the call. Views go last, since their first rows may take long. A server
// that took catalogTime to describe the tables is given as long again.
func (c *call) sampleTables(ctx context.Context, described []*description, catalogTime time.Duration) {
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeout(ctx, min(max(sampleTime, catalogTime), time.Until(deadline)/2))
	defer cancel()
	for _, stored := range []bool{true, false} {
		for _, d := range described {
			if d.sample.query != "" && stored == (d.Type != "view" && d.Type != "foreign table") {
				rows, _, err := c.source.selectRows(ctx, d.sample.query)
				d.sample.failed = err != nil
				d.sample.take(rows)
			}
		}
	}
}

func (s *sample) valuesOf(c catalog.Column) json.RawMessage {
	if values, ok := s.values[c.Name]; ok {
		return values
	}
	return json.RawMessage("null")
}

// take finds the values worth showing in the rows that s's query has given.
func (s *sample) take(rows [][]json.RawMessage) {
	s.values = map[string]json.RawMessage{}
	for i, c := range s.columns {
		values, ok := distinctTexts(rows, 2*i)
		if !ok || len(values) == 0 {
			continue
		}
		few := len(values) <= maxListedValues
		switch allDates := !slices.ContainsFunc(values, func(v string) bool { return !isoDate.MatchString(v) }); {
		case allDates && (!few || dateType.MatchString(baseType(c))): // SQLite has dates in columns of any type
			s.values[c.Name] = dateRange(values)
		case few:
			s.values[c.Name] = textList(values)
		}
	}
	s.partial = len(rows) > s.limit && len(s.values) > 0
}

// distinctTexts returns, sorted, the values of the column at i, whose stub follows it. It
// reports false if one of them is long, or is not text.
func distinctTexts(rows [][]json.RawMessage, i int) (values []string, ok bool) {
	seen := map[string]bool{"null": true}
	for _, cells := range rows {
		if string(cells[i+1]) != "null" {
			return nil, false
		}
		if seen[string(cells[i])] {
			continue
		}
		var value string
		if json.Unmarshal(cells[i], &value) != nil || len(value) > longestText {
			return nil, false
		}
		seen[string(cells[i])], values = true, append(values, value)
	}
	slices.Sort(values)
	return values, true
}

// isoDate matches dates that sort as their text does, unless their offsets from UTC differ.
var isoDate = regexp.MustCompile(`^(\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?|-?infinity)$`)

func dateRange(values []string) json.RawMessage {
	order := func(a, b string) int {
		first, firstErr := time.Parse(time.RFC3339, a)
		second, secondErr := time.Parse(time.RFC3339, b)
		if firstErr != nil || secondErr != nil {
			return cmp.Compare(a, b)
		}
		return first.Compare(second)
	}
	return fmt.Appendf(nil, `{"min":%s,"max":%s}`, quoteJSON(slices.MinFunc(values, order)), quoteJSON(slices.MaxFunc(values, order)))
}

func textList(values []string) json.RawMessage {
	return fmt.Appendf(nil, "[%s]", bytes.Join(mapped(values, quoteJSON), []byte(",")))
}

func quoteJSON(text string) []byte { return scalar.AppendText(nil, text) }
