package advisor

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// orderDoubts suspects each ORDER BY with a LIMIT, in the direction that puts NULL first.
func (q *Query) orderDoubts(a Answer) (doubts []Doubt) {
	for _, b := range q.blocks {
		key, ok := q.nullsFirstKey(b)
		if !ok || b == q.main && (a.Rows == 0 || q.limitExceeds(b, a.Rows)) {
			continue
		}
		expression, output := q.resolveKey(b, key, a)
		advice := fmt.Sprintf("NULL sorted first in %s, so the LIMIT kept rows without a value. Filter on IS NOT NULL.", q.shown(expression))
		if q.dialect.hasNullsLast {
			advice = strings.TrimSuffix(advice, ".") + ", or write NULLS LAST."
		}
		switch {
		case output >= 0 && isNull(a.First[output]):
			doubts = append(doubts, certain(advice))
		case output < 0 && !q.neverNull(b, expression):
			doubts = append(doubts, q.unshownKeyDoubt(b, expression, advice))
		}
	}
	return doubts
}

// limitExceeds reports whether b ends with a plain LIMIT above rows, which then has cut nothing.
func (q *Query) limitExceeds(b *block, rows int) bool {
	limit, _ := strconv.Atoi(q.tokens[b.end-1].Text)
	return q.tokens.At(b.end-2).Is("LIMIT") && rows < limit
}

// nullsFirstKey returns the first sort key of b, if b has a LIMIT and the server chose to put NULL first.
func (q *Query) nullsFirstKey(b *block) (key span, ok bool) {
	if !b.limited || b.inSet || b.order.empty() {
		return key, false
	}
	key, sorted := q.split(b.order)[0], ascending
	if last := q.tokens.At(key.end - 1); last.Is("ASC", "DESC") {
		key.end--
		if last.Is("DESC") {
			sorted = descending
		}
	}
	return key, !key.empty() && sorted == q.dialect.nullsFirst && !q.tokens.At(key.end-2).Is("NULLS")
}

// resolveKey returns what a sort key stands for, and its position in the answer or -1.
func (q *Query) resolveKey(b *block, key span, a Answer) (expression span, output int) {
	c, isColumn := q.columnIn(key)
	position, _ := strconv.Atoi(q.text(key))
	items := q.items(b)
	expression = key
	for i, it := range items {
		if position == i+1 || isColumn && c.qualifier == "" && strings.EqualFold(it.alias, c.name) {
			expression = it.expression
		}
	}
	hasStar := slices.ContainsFunc(items, func(it item) bool { return q.tokens.At(it.expression.end - 1).Is("*") })
	switch {
	case b == q.main && position > 0 && position <= len(a.First) && hasStar:
		return key, position - 1
	case position > 0 && hasStar:
		return key, -1
	}
	if output = q.outputOf(b, expression, a); output >= 0 || b != q.main || a.First == nil || !isColumn {
		return expression, output
	}
	// A bare name means the answer's column, and so does any name under SELECT * of one table.
	if c.qualifier == "" || hasStar && len(items) == 1 && len(b.tables) == 1 && b.tables[0].alone {
		output = slices.IndexFunc(a.Columns, func(name string) bool { return strings.EqualFold(name, c.name) })
	}
	return expression, output
}

// neverNull reports whether the statement's text leaves no cause to think that e is NULL.
func (q *Query) neverNull(b *block, e span) bool {
	tokens := q.tokens[e.start:e.end]
	if tokens.At(0).Is("COUNT", "COALESCE", "IFNULL", "CASE", "RANDOM", "RAND", "ROW_NUMBER", "RANK") || tokens.Has("IS") ||
		len(tokens) <= 1 && (tokens.At(0).Kind == sqltext.Number || !tokens.At(0).IsName()) {
		return true
	}
	c, ok := q.columnIn(e)
	if !ok {
		return false
	}
	for i := b.where.start; i < b.where.end; i++ {
		compared := q.tokens.At(i+1).Is("=", "<", ">", "!", "BETWEEN", "IN", "LIKE", "IS") // with IS NULL, NULL is wanted
		if strings.EqualFold(q.tokens[i].Text, c.name) && compared {
			return true
		}
	}
	return strings.EqualFold(c.name, "id") || strings.EqualFold(c.name, "rowid")
}

// unshownKeyDoubt checks a sort key that the answer does not show.
func (q *Query) unshownKeyDoubt(b *block, key span, advice string) Doubt {
	var d Doubt
	c, isColumn := q.columnIn(key)
	// An outer join gives NULL even for a column that is declared NOT NULL.
	notNullMayHold := isColumn && !q.tokens[b.from.start:b.from.end].Has("LEFT", "RIGHT", "FULL")
	if notNullMayHold {
		d.Key = "order " + q.text(key) + " " + q.text(b.from)
	}
	d.Check = func(ctx context.Context, db Database) (string, bool) {
		if notNullMayHold && b.declaresNotNull(ctx, db, c) {
			return "", true
		}
		if rows := probe(ctx, db, q.withColumns(b, q.text(key))); len(rows) > 0 && isNull(rows[0][len(rows[0])-1]) {
			return advice, false
		}
		return "", false
	}
	return d
}

func (b *block) declaresNotNull(ctx context.Context, db Database, c column) bool {
	t := b.tableOf(ctx, db, c)
	if t == nil {
		return false
	}
	stored := db.Describe(ctx, t.Reference).Column(c.name)
	return stored != nil && !stored.Nullable
}
