package advisor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

const (
	maxLiterals = 16 // that are looked for
	maxMissing  = 3  // that are reported
	// Suggestions come from at most sampleValues values, in a table's first sampleRows rows.
	sampleRows   = 50_000
	sampleValues = 5000
)

// literalTest is a comparison of a column with text.
type literalTest struct {
	block    *block
	column   column
	function string // such as LOWER, if one is applied to the column
	literal  sqltext.Token
	table    *table
}

// literalDoubts suspects the text in = and IN of an answer that found nothing.
func (q *Query) literalDoubts(a Answer) []Doubt {
	if !q.foundNothing(a) {
		return nil
	}
	var tests []literalTest
	for _, b := range q.blocks {
		for _, c := range q.comparisons(b) {
			if c.in && q.tokens[c.right.start].Is("(") {
				tests = append(tests, q.literalTests(b, c.left, q.split(span{c.right.start + 1, c.right.end - 1})...)...)
			} else if !c.in {
				tests = slices.Concat(tests, q.literalTests(b, c.left, c.right), q.literalTests(b, c.right, c.left))
			}
		}
	}
	if len(tests) == 0 {
		return nil
	}
	return []Doubt{{Check: func(ctx context.Context, db Database) (string, bool) {
		return q.checkLiterals(ctx, db, tests[:min(len(tests), maxLiterals)]), false
	}}}
}

// foundNothing reports whether the answer has no row, or one row of only NULL and zero. Of a
// row of aggregates, one such cell is enough.
func (q *Query) foundNothing(a Answer) bool {
	nothing := func(cell json.RawMessage) bool { return isNull(cell) || isZero(cell) }
	if a.Rows != 1 || len(a.First) == 0 {
		return a.Rows == 0
	}
	if q.main != nil && q.hasAggregate(q.main.list) {
		return slices.ContainsFunc(a.First, nothing)
	}
	return !slices.ContainsFunc(a.First, func(cell json.RawMessage) bool { return !nothing(cell) })
}

func (q *Query) literalTests(b *block, operand span, values ...span) (tests []literalTest) {
	function := ""
	if first := q.tokens[operand.start]; first.Is("LOWER", "UPPER", "TRIM") && q.tokens.At(operand.start+1).Is("(") {
		function, operand = first.Text, span{operand.start + 2, operand.end - 1}
	}
	c, ok := q.columnIn(operand)
	if t, sure := b.tableByText(c); !ok || sure && t == nil {
		return nil
	}
	for _, v := range values {
		if v.end == v.start+1 && q.tokens[v.start].Kind == sqltext.String {
			tests = append(tests, literalTest{block: b, column: c, function: function, literal: q.tokens[v.start]})
		}
	}
	return tests
}

// stored returns the expression that t compares, for a query of its table alone. The name
// is qualified, so that it cannot be taken for anything else.
func (q *Query) stored(t literalTest) string {
	return t.function + "(p." + q.text(span{t.column.end - 1, t.column.end}) + ")"
}

func (q *Query) checkLiterals(ctx context.Context, db Database, all []literalTest) string {
	var tests []literalTest
	var lookups []string
	for _, t := range all {
		if t.table = t.block.tableOf(ctx, db, t.column); t.table == nil || db.IsSecret(t.table.name(), t.column.name) {
			continue
		}
		lookup := fmt.Sprintf("CASE WHEN EXISTS (SELECT 1 FROM %s p WHERE %s = %s) THEN 1 ELSE 0 END", t.table.text, q.stored(t), t.literal.Text)
		if !slices.Contains(lookups, lookup) {
			tests, lookups = append(tests, t), append(lookups, lookup)
		}
	}
	if tests == nil {
		return ""
	}
	rows, ok := db.Select(ctx, "SELECT "+strings.Join(lookups, ", "))
	if !ok || len(rows) != 1 || len(rows[0]) != len(tests) {
		return ""
	}
	var sentences []string
	samples := map[string]sample{}
	for i, t := range tests {
		if !isZero(rows[0][i]) || len(sentences) == maxMissing {
			continue
		}
		subject := t.column.name
		if t.function != "" {
			subject = t.function + "(" + subject + ")"
		}
		sentences = append(sentences, strings.TrimSpace(fmt.Sprintf("No %s is %s. %s", subject, shorten(t.literal.Text), q.suggestStored(ctx, db, t, samples))))
	}
	return strings.Join(sentences, " ")
}

// sample is some of a column's values.
type sample struct {
	values   []string
	complete bool
	listed   bool // in an earlier sentence
}

// suggestStored returns a sentence with the stored values that t's literal may have meant, or "".
// It keeps what it reads in samples, for the other literals of the same column.
func (q *Query) suggestStored(ctx context.Context, db Database, t literalTest, samples map[string]sample) string {
	value := q.stored(t)
	source := fmt.Sprintf("SELECT %s AS v FROM %s p", value, t.table.text)
	s, known := samples[source]
	if !known {
		rows, ok := db.Select(ctx, fmt.Sprintf("SELECT v, COUNT(*) FROM (%s WHERE %s IS NOT NULL LIMIT %d) s GROUP BY v LIMIT %d", source, value, sampleRows, sampleValues))
		var total int64
		for _, row := range rows {
			if count := integerIn(row[len(row)-1]); count != nil {
				total += count.Int64()
			}
		}
		s.values = textsIn(rows)
		s.complete = ok && total < sampleRows && len(rows) < sampleValues && len(s.values) == len(rows)
	}
	suggestion := q.didYouMean(unquote(t.literal), s.values)
	switch {
	case suggestion != "":
	case s.complete && !s.listed:
		suggestion, s.listed = q.listValues(s.values), true
	case !s.complete && s.values != nil: // a wrong letter case is so common that we look for it past the sample
		rows, _ := db.Select(ctx, fmt.Sprintf("%s WHERE LOWER(%s) = LOWER(%s) LIMIT 1", source, value, t.literal.Text))
		suggestion = q.didYouMean(unquote(t.literal), textsIn(rows))
	}
	samples[source] = s
	return suggestion
}

// textsIn returns the first cell of each row, where that is short text.
func textsIn(rows [][]json.RawMessage) (texts []string) {
	for _, row := range rows {
		if text, ok := textIn(row[0]); ok && len(text) <= maxShown {
			texts = append(texts, text)
		}
	}
	return texts
}
