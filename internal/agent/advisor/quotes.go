package advisor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// quoteDoubts suspects text in double quotes that stands where a column would. MySQL
// reads it as text, so WHERE "country" = 'USA' finds nothing, and ORDER BY "total" sorts nothing.
func (q *Query) quoteDoubts(Answer) (doubts []Doubt) {
	for i, t := range q.tokens {
		b := q.owner[i]
		if t.Kind != sqltext.String || q.sql[t.Start] != '"' || b == nil || !q.standsForColumn(b, i) {
			continue
		}
		name := unquote(t)
		advice := fmt.Sprintf("%s is text here, and not the column. Write %s.", shorten(t.Text), shorten(q.quoteName(name)))
		doubts = append(doubts, Doubt{Check: func(ctx context.Context, db Database) (string, bool) {
			if !b.list.has(i) && q.hasAlias(b, name) ||
				slices.ContainsFunc(b.tables, func(t *table) bool { return !t.opaque && db.Describe(ctx, t.Reference).Column(name) != nil }) {
				return advice, false
			}
			return "", false
		}})
	}
	return doubts
}

// standsForColumn reports whether token i is the left side of a comparison, all that an
// aggregate takes, a key of GROUP BY or ORDER BY, or a result without an alias.
func (q *Query) standsForColumn(b *block, i int) bool {
	before, after := q.tokens.At(i-1), q.tokens.At(i+1)
	switch listed := q.enclosing[i] < b.start && before.Is(",", "BY", "SELECT", "DISTINCT"); {
	case before.Is("WHERE", "ON", "HAVING", "AND", "OR", "NOT", "WHEN", "(") && after.Is("=", "<", ">", "!", "IN", "IS", "LIKE", "BETWEEN", "NOT"):
		return true
	case q.callsAggregate(i-2) && after.Is(")"):
		return true
	case b.list.has(i):
		return listed && after.Is(",", "FROM") && !b.inSet
	default:
		return listed && (b.group.has(i) || b.order.has(i))
	}
}

func (q *Query) hasAlias(b *block, name string) bool {
	for i := b.list.start; i < b.list.end; i++ {
		alias := q.tokens[i].Text
		if q.tokens[i].Kind == sqltext.String {
			alias = unquote(q.tokens[i])
		}
		if q.tokens[i-1].Is("AS") && strings.EqualFold(alias, name) {
			return true
		}
	}
	return false
}
