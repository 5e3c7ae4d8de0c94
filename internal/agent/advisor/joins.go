package advisor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/search"
)

// equality is a condition that two columns are equal.
type equality [2]column

// joinDoubts suspects each block that joins tables on columns whose names do not look like those of a key.
func (q *Query) joinDoubts(Answer) (doubts []Doubt) {
	for _, b := range q.blocks {
		if len(b.tables) < 2 {
			continue
		}
		equalities := q.equalities(b)
		if !slices.ContainsFunc(equalities, func(e equality) bool { return b.mayMissKey(e, equalities) }) {
			continue
		}
		var key strings.Builder
		for _, t := range b.tables {
			fmt.Fprintf(&key, "join %s %s ", t.text, t.Label.Text)
		}
		for _, e := range equalities {
			fmt.Fprintf(&key, "%s.%s=%s.%s ", e[0].qualifier, e[0].name, e[1].qualifier, e[1].name)
		}
		doubts = append(doubts, Doubt{Key: key.String(), Check: func(ctx context.Context, db Database) (string, bool) {
			return q.checkJoins(ctx, db, b, equalities)
		}})
	}
	return doubts
}

// equalities returns the equalities in b's ON, USING and WHERE clauses.
func (q *Query) equalities(b *block) (found []equality) {
	for _, c := range q.comparisons(b) {
		left, leftOK := q.columnIn(c.left)
		right, rightOK := q.columnIn(c.right)
		if leftOK && rightOK && !c.in && (b.from.has(left.start) || b.where.has(left.start)) {
			found = append(found, equality{left, right})
		}
	}
	for i := b.from.start; i < b.from.end; i = q.after(i) {
		if !q.tokens[i].Is("USING") || !q.tokens.At(i+1).Is("(") {
			continue
		}
		// The joined table must stand just before the word, or else it is a subquery.
		joined := slices.IndexFunc(b.tables, func(t *table) bool { return t.Label.Start == q.tokens[i-1].Start })
		for _, name := range q.split(span{i + 2, q.partner[i+1]}) {
			if left, ok := q.columnIn(name); ok && joined > 0 {
				right := left
				right.qualifier = b.tables[joined].Label.Text
				if joined == 1 {
					left.qualifier = b.tables[0].Label.Text
				}
				found = append(found, equality{left, right})
			}
		}
	}
	return found
}

// mayMissKey reports whether e may join two stored tables off their key. It does not if one of
// all, the block's equalities, joins the same tables on columns that are named like a key.
func (b *block) mayMissKey(e equality, all []equality) bool {
	left, leftSure := b.tableByText(e[0])
	right, rightSure := b.tableByText(e[1])
	if leftSure && left == nil || rightSure && right == nil || left != nil && right != nil && left.text == right.text {
		return false
	}
	return !slices.ContainsFunc(all, func(other equality) bool {
		samePair := other[0].qualifier == e[0].qualifier && other[1].qualifier == e[1].qualifier ||
			other[0].qualifier == e[1].qualifier && other[1].qualifier == e[0].qualifier
		return (other == e || samePair && leftSure && rightSure) && (b.namedAsKey(other[0], other[1]) || b.namedAsKey(other[1], other[0]))
	})
}

// namedAsKey recognises customer_id beside the id or customer_id of a table called customer or customers.
func (b *block) namedAsKey(from, to column) bool {
	plain := func(name string) string { return strings.Join(plainWords(name), "") }
	stem, isID := strings.CutSuffix(plain(from.name), "id")
	if !isID || stem == "" || plain(to.name) != "id" && plain(to.name) != stem+"id" {
		return false
	}
	return slices.ContainsFunc(b.tables, func(t *table) bool {
		name := plain(t.name())
		return (to.qualifier == "" || strings.EqualFold(to.qualifier, t.Label.Text)) && (name == stem || slices.Contains(search.Forms(stem), name))
	})
}

// field is a column of one of a block's tables, with its name in lower case.
type field struct {
	table *table
	name  string
}

// equalFields is a union-find of the fields that a block's conditions make equal.
type equalFields map[field]field

func (s equalFields) root(f field) field {
	for next, ok := s[f]; ok; next, ok = s[f] {
		f = next
	}
	return f
}

func (q *Query) checkJoins(ctx context.Context, db Database, b *block, equalities []equality) (advice string, cleared bool) {
	equal := equalFields{}
	var pairs [][2]*table
	for _, e := range equalities {
		left, right := b.tableOf(ctx, db, e[0]), b.tableOf(ctx, db, e[1])
		if left == nil || right == nil || left == right {
			continue
		}
		if x, y := equal.root(field{left, strings.ToLower(e[0].name)}), equal.root(field{right, strings.ToLower(e[1].name)}); x != y {
			equal[x] = y
		}
		if !slices.Contains(pairs, [2]*table{left, right}) && !slices.Contains(pairs, [2]*table{right, left}) {
			pairs = append(pairs, [2]*table{left, right})
		}
	}
	for _, pair := range pairs {
		if keys := q.missedKeys(ctx, db, pair, equal); keys != nil {
			return fmt.Sprintf("%s and %s are not joined on their key, which is %s.", pair[0].name(), pair[1].name(), strings.Join(keys, ", or ")), false
		}
	}
	return "", ctx.Err() == nil
}

// missedKeys returns the keys between two tables as conditions, unless the block uses one of them.
func (q *Query) missedKeys(ctx context.Context, db Database, pair [2]*table, equal equalFields) (conditions []string) {
	described := [2]*catalog.Table{db.Describe(ctx, pair[0].Reference), db.Describe(ctx, pair[1].Reference)}
	if described[0] == nil || described[1] == nil || described[0].Schema == described[1].Schema && described[0].Name == described[1].Name {
		return nil // a table is joined with itself for many reasons
	}
	for i, from := range pair {
		to, target := pair[1-i], described[1-i]
		for _, key := range described[i].Keys() {
			if key.Schema != target.Schema || key.Table != target.Name || len(key.Columns) != len(key.References) {
				continue
			}
			for k, name := range key.Columns {
				if equal.root(field{from, strings.ToLower(name)}) == equal.root(field{to, strings.ToLower(key.References[k])}) {
					return nil
				}
			}
			conditions = append(conditions, q.condition(db, from, to, key))
		}
	}
	return conditions[:min(len(conditions), maxSuggested)]
}

func (q *Query) condition(db Database, from, to *table, key envelope.ForeignKey) string {
	qualified := func(t *table, name string) string { return q.sql[t.Label.Start:t.Label.End] + "." + db.SQLName(name) }
	parts := make([]string, len(key.Columns))
	for i, name := range key.Columns {
		parts[i] = qualified(from, name) + " = " + qualified(to, key.References[i])
	}
	return strings.Join(parts, " AND ")
}
