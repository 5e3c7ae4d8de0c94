package advisor

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// maxTokens bounds the work. A longer statement is read as having no blocks.
const maxTokens = 4000

// Query is a statement with its SELECT blocks.
type Query struct {
	sql     string
	tokens  sqltext.Tokens
	syntax  sqltext.Dialect
	dialect dialect

	blocks []*block
	// main is the block whose rows are the answer, or nil if there is no single one.
	main *block

	// These have an element for each token. A group is a parenthesis, a bracket or a CASE.
	partner   []int    // the other end of the group that the token opens or closes, or its own index
	enclosing []int    // what opens the innermost group around the token, or -1
	owner     []*block // the innermost block around the token, or nil
}

// span is the tokens from start up to end.
type span struct{ start, end int }

func (s span) has(i int) bool { return s.start <= i && i < s.end }
func (s span) empty() bool    { return s.start >= s.end }

// block is one SELECT, without any set operation around it. The spans of its clauses
// leave out their keywords.
type block struct {
	span
	list, from, where, group, having, order span
	limited                                 bool // it has LIMIT or FETCH
	inSet                                   bool // it is an operand of UNION or the like

	tables []*table
}

// table is one source of rows in a FROM clause.
type table struct {
	sqltext.Reference
	text string // its name as written, without the alias
	// opaque says that it is a common table or a function, or has its columns renamed.
	opaque bool
	// alone says that the FROM clause has nothing else.
	alone bool
}

func (t *table) name() string { return t.Parts[len(t.Parts)-1] }

// Read finds the blocks of sql. s are its tokens by the rules of syntax, and engine is the name of its engine.
func Read(sql string, s sqltext.Tokens, syntax sqltext.Dialect, engine string) *Query {
	q := &Query{sql: sql, tokens: s, syntax: syntax, dialect: dialects[engine]}
	if len(s) > maxTokens || !q.pairGroups() {
		q.tokens = nil
		return q
	}
	q.owner = make([]*block, len(s))
	for i := range s {
		if !q.keyword(i, "SELECT") {
			continue
		}
		b := q.readBlock(i)
		q.blocks = append(q.blocks, b)
		for j := b.start; j < b.end; j++ {
			q.owner[j] = b
		}
		if q.enclosing[i] < 0 && !b.inSet {
			q.main = b
		}
	}
	q.findTables()
	return q
}

// keyword reports whether token i is one of these words, and is not a name that is spelt so.
func (q *Query) keyword(i int, words ...string) bool {
	return q.tokens.At(i).Is(words...) && !q.tokens.At(i-1).Is(".", "AS")
}

// pairGroups fills in partner and enclosing, and reports whether every group is closed.
func (q *Query) pairGroups() bool {
	q.partner, q.enclosing = make([]int, len(q.tokens)), make([]int, len(q.tokens))
	open := -1
	for i, t := range q.tokens {
		q.partner[i], q.enclosing[i] = i, open
		switch opener := q.tokens.At(open); {
		case t.Is("(", "[") || q.keyword(i, "CASE"):
			open = i
		case t.Is(")") && opener.Is("("), t.Is("]") && opener.Is("["), q.keyword(i, "END") && opener.Is("CASE"):
			q.partner[i], q.partner[open] = open, i
			open = q.enclosing[open]
			q.enclosing[i] = open
		case t.Is(")", "]"):
			return false
		}
	}
	return open < 0
}

// after returns the index past token i, or past the group that it opens.
func (q *Query) after(i int) int { return max(i, q.partner[i]) + 1 }

var setOperators = []string{"UNION", "INTERSECT", "EXCEPT"}

func (q *Query) readBlock(start int) *block {
	b := &block{inSet: q.tokens.At(start-1).Is(setOperators...) || q.tokens.At(start-2).Is(setOperators...) && !q.tokens.At(start-1).Is("(")}
	clause, i := &b.list, start+1
	if q.tokens.At(i).Is("DISTINCT", "ALL") {
		i++
		if q.tokens.At(i).Is("ON") && q.tokens.At(i+1).Is("(") {
			i = q.after(i + 1)
		}
	}
	for clause.start = i; i < len(q.tokens) && q.partner[i] >= i && !q.keyword(i, "SELECT"); i = q.after(i) {
		if q.keyword(i, setOperators...) {
			b.inSet = true
			break
		}
		if next, words := q.clauseAt(b, i); next != nil {
			clause.end, next.start = i, i+words
			clause, i = next, i+words-1
		}
	}
	clause.end, b.span = i, span{start, i}
	return b
}

// clauseAt returns the clause of b that begins at token i, if any, and the number of its keywords.
func (q *Query) clauseAt(b *block, i int) (clause *span, words int) {
	switch by := q.tokens.At(i + 1).Is("BY"); {
	case q.keyword(i, "FROM") && !q.tokens.At(i-1).Is("DISTINCT"):
		return &b.from, 1
	case q.keyword(i, "WHERE"):
		return &b.where, 1
	case q.keyword(i, "HAVING"):
		return &b.having, 1
	case q.keyword(i, "GROUP") && by:
		return &b.group, 2
	case q.keyword(i, "ORDER") && by:
		return &b.order, 2
	case q.keyword(i, "LIMIT", "FETCH"):
		b.limited = true
		return new(span), 1
	case q.keyword(i, "OFFSET", "WINDOW", "QUALIFY", "FOR"):
		return new(span), 1
	}
	return nil, 0
}

func (q *Query) findTables() {
	common := CommonTableNames(q.tokens)
	for _, r := range q.tokens.References() {
		b := q.owner[r.First]
		if b == nil || !b.from.has(r.First) || !q.standsInFrom(b, r.First) {
			continue
		}
		nameEnd := r.First + 2*len(r.Parts) - 1
		end := nameEnd
		for end < len(q.tokens) && q.tokens[end].Start <= r.Label.Start {
			end++
		}
		b.tables = append(b.tables, &table{
			Reference: r,
			text:      q.text(span{r.First, nameEnd}),
			opaque:    q.tokens.At(end).Is("(") || len(r.Parts) == 1 && slices.ContainsFunc(common, func(name string) bool { return strings.EqualFold(name, r.Parts[0]) }),
			alone:     b.from == span{r.First, end},
		})
	}
}

// CommonTableNames returns the names that the WITH clauses of s define.
func CommonTableNames(s sqltext.Tokens) (names []string) {
	for table := range sqltext.CommonTables(s) {
		names = append(names, s[table.Name].Text)
	}
	return names
}

// standsInFrom tells a table from the x of EXTRACT(year FROM x) or IS DISTINCT FROM x.
func (q *Query) standsInFrom(b *block, i int) bool {
	for open := q.enclosing[i]; open > b.start; open = q.enclosing[open] {
		if !q.tokens[open-1].Is("FROM", "JOIN", ",", "(") {
			return false
		}
	}
	return !q.tokens.At(i - 2).Is("DISTINCT")
}

// text returns a span as it was written.
func (q *Query) text(s span) string {
	if s.empty() {
		return ""
	}
	return q.sql[q.tokens[s.start].Start:q.tokens[s.end-1].End]
}

// shown returns a span for a sentence: on one line, and shortened if it is long.
func (q *Query) shown(s span) string { return shorten(strings.Join(strings.Fields(q.text(s)), " ")) }

// maxShown bounds each piece of SQL or data in a sentence.
const maxShown = 120

func shorten(text string) string {
	if len(text) <= maxShown {
		return text
	}
	return strings.ToValidUTF8(text[:maxShown], "") + "..."
}

// same reports whether two spans have the same tokens. It ignores the letter case of names.
func (q *Query) same(a, b span) bool {
	return slices.EqualFunc(q.tokens[a.start:a.end], q.tokens[b.start:b.end], func(x, y sqltext.Token) bool {
		return x.Text == y.Text || x.IsName() && strings.EqualFold(x.Text, y.Text)
	})
}

// split returns the parts of a list.
func (q *Query) split(list span) (parts []span) {
	start := list.start
	for i := start; i < list.end; i = q.after(i) {
		if q.tokens[i].Is(",") {
			parts, start = append(parts, span{start, i}), i+1
		}
	}
	return append(parts, span{start, max(start, list.end)})
}

// item is one entry of a select list.
type item struct {
	expression span
	alias      string
}

func (q *Query) items(b *block) (items []item) {
	for _, part := range q.split(b.list) {
		last, before := q.tokens.At(part.end-1), q.tokens.At(part.end-2)
		switch length := part.end - part.start; {
		case length > 2 && last.IsName() && before.Is("AS"):
			items = append(items, item{span{part.start, part.end - 2}, last.Text})
		case length > 1 && last.IsName() && !isKeyword(last) && (before.Is(")", "END") || before.Kind != sqltext.Symbol && !isKeyword(before)):
			items = append(items, item{span{part.start, part.end - 1}, last.Text})
		default:
			items = append(items, item{expression: part})
		}
	}
	return items
}

// outputOf returns the position in the answer of the select item that is e, or -1.
func (q *Query) outputOf(b *block, e span, a Answer) int {
	if items := q.items(b); b == q.main && len(items) == len(a.First) {
		return slices.IndexFunc(items, func(it item) bool { return q.same(it.expression, e) })
	}
	return -1
}

var aggregates = strings.Fields("COUNT SUM MIN MAX AVG TOTAL STRING_AGG GROUP_CONCAT ARRAY_AGG")

func (q *Query) callsAggregate(i int) bool {
	return q.tokens.At(i).Is(aggregates...) && q.tokens.At(i+1).Is("(")
}

func (q *Query) hasAggregate(s span) bool {
	for i := s.start; i < s.end; i++ {
		if q.callsAggregate(i) {
			return true
		}
	}
	return false
}
