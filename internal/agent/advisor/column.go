package advisor

import (
	"context"
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// operandStarts are the keywords that an operand may follow.
var operandStarts = strings.Fields("SELECT DISTINCT ALL WHERE ON HAVING AND OR NOT CASE WHEN THEN ELSE BY IN IS BETWEEN LIKE ILIKE LIMIT OFFSET FROM")

// valueWords may stand where a column does.
var valueWords = strings.Fields("NULL TRUE FALSE END ANY SOME CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER")

func isKeyword(t sqltext.Token) bool { return t.Is(operandStarts...) || t.Is(valueWords...) }

// column is a name in an expression.
type column struct {
	span
	qualifier, name string
}

// columnIn reads a span that is [[schema.]table.]column.
func (q *Query) columnIn(s span) (c column, ok bool) {
	if s.start < 0 || s.empty() || q.dottedEnd(s.start) != s.end || isKeyword(q.tokens[s.start]) {
		return c, false
	}
	c = column{span: s, name: q.tokens[s.end-1].Text}
	if s.end-s.start > 1 {
		c.qualifier = q.tokens[s.end-3].Text
	}
	return c, true
}

// dottedEnd returns the index past the names and dots that begin at i.
func (q *Query) dottedEnd(i int) int {
	if !q.tokens.At(i).IsName() {
		return i
	}
	for q.tokens.At(i+1).Is(".") && q.tokens.At(i+2).IsName() {
		i += 2
	}
	return i + 1
}

// operandAt returns the literal, column, call or parenthesis that begins at i.
func (q *Query) operandAt(i int) span {
	end := q.dottedEnd(i)
	switch t := q.tokens.At(i); {
	case t.Kind == sqltext.String || t.Kind == sqltext.Number:
		end = i + 1
	case t.Is("CASE"):
		end = q.after(i)
	case q.tokens.At(end).Is("("):
		end = q.after(end)
	}
	return span{i, end}
}

// comparison is left = right, or left IN right with its parentheses.
type comparison struct {
	left, right span
	in          bool
}

// comparisons returns the comparisons in b, but not in its subqueries, whose sides are each one operand.
func (q *Query) comparisons(b *block) (found []comparison) {
	for i := b.start + 1; i < b.end; i++ {
		if q.owner[i] != b || !q.tokens[i-1].Is("(", ",", "SELECT", "WHERE", "ON", "HAVING", "AND", "OR", "WHEN") {
			continue
		}
		left := q.operandAt(i)
		operator, next := q.tokens.At(left.end), left.end+1
		if left.empty() || !operator.Is("=", "IN") {
			continue
		}
		if q.tokens.At(next).Is("=") { // SQLite's ==
			next++
		}
		right := q.operandAt(next)
		follower := q.tokens.At(right.end)
		if !right.empty() && (follower.Is(")", ",") || follower.Kind != sqltext.Symbol && follower.Kind != sqltext.String && !follower.Is("COLLATE", "AT")) {
			found = append(found, comparison{left, right, operator.Is("IN")})
		}
	}
	return found
}

// tableByText returns c's table if the statement's text shows which it is. sure is false if
// only the catalog can tell. A nil table that is sure is not a stored table of b.
func (b *block) tableByText(c column) (t *table, sure bool) {
	for _, candidate := range b.tables {
		if strings.EqualFold(candidate.Label.Text, c.qualifier) || c.qualifier == "" && candidate.alone {
			if candidate.opaque {
				return nil, true
			}
			return candidate, true
		}
	}
	return nil, c.qualifier != ""
}

// tableOf returns the stored table of b that has c, or nil.
func (b *block) tableOf(ctx context.Context, db Database, c column) (found *table) {
	if t, sure := b.tableByText(c); sure {
		return t
	}
	for _, t := range b.tables {
		if !t.opaque && db.Describe(ctx, t.Reference).Column(c.name) != nil {
			return t // the server has found the name to be unambiguous
		}
	}
	return nil
}

// quoteName uses the standard's quotes wherever they mean a name.
func (q *Query) quoteName(name string) string {
	if q.syntax.DoubleQuotedStrings {
		return q.syntax.QuoteName(name)
	}
	return sqltext.Quote(name, `"`)
}
