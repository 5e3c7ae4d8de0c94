package document

import (
	"database/sql"
	"database/sql/driver"
	"math"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// Query is the SQL behind a result. Nesting and pages look at its LIMIT clauses, which
// could cut the rows where no reader would notice.
type Query struct {
	SQL    string
	Syntax sqltext.Dialect
	Args   []any // as the program has passed them
}

// ArgsOf returns [Query.Args] for the arguments that a driver is given.
func ArgsOf(values []driver.NamedValue) []any {
	args := make([]any, len(values))
	for i, v := range values {
		if args[i] = v.Value; v.Name != "" {
			args[i] = sql.Named(v.Name, v.Value)
		}
	}
	return args
}

// ChecksSQL reports whether d's results need [Header.Query].
func (d *Writer) ChecksSQL() bool { return d.Nest || d.page != nil }

// clauses is what a query says about the order and the number of its rows.
type clauses struct {
	// These are the ORDER BY, OFFSET and LIMIT of the outermost level.
	ordered, offset bool
	limit           *count
	// innerLimits are the LIMITs of its subqueries. A lateral one is left out, since it
	// applies to each row of the outer query.
	innerLimits []count
	// inScript says that the SQL has other statements too.
	inScript bool
	// numbered is the highest of its placeholders $1, $2 and so on, or 0.
	numbered int
}

// ownArguments returns those of args that the query's placeholders stand for.
func (c *clauses) ownArguments(args []any) []any {
	switch {
	case c.inScript: // we cannot tell which they are
		return nil
	case c.numbered > 0 && c.numbered < len(args): // a driver's options come first
		return args[len(args)-c.numbered:]
	}
	return args
}

type sqlKey struct {
	sql    string
	syntax sqltext.Dialect
}

// knownClauses saves lexing the same SQL for each call, which costs as much as 30 rows do.
var knownClauses, _ = lru.New[sqlKey, *clauses](512) // it fails only for a size below 1

// maxKnownSQL keeps generated SQL from filling knownClauses with megabytes.
const maxKnownSQL = 8 << 10

// clauses returns those of q's query, or in a script of its last one.
func (q Query) clauses() *clauses {
	key := sqlKey{q.SQL, q.Syntax}
	c, known := knownClauses.Get(key)
	if known {
		return c
	}
	c = new(clauses)
	statements := 0
	for s := range q.Syntax.Statements(q.SQL) {
		if s.IsQuery() {
			*c = clausesOf(s.Outermost())
		}
		statements++
	}
	c.inScript = statements > 1
	if len(q.SQL) <= maxKnownSQL {
		knownClauses.Add(key, c)
	}
	return c
}

func clausesOf(s sqltext.Tokens) (c clauses) {
	depth := 0
	lateral := math.MaxInt // the depth of the lateral subquery that we are in
	for i, t := range s {
		isOutermost := depth == 0
		if strings.HasPrefix(t.Text, "$") && t.Kind != sqltext.String {
			placeholder, _, _ := termAt(s, i)
			c.numbered = max(c.numbered, placeholder.position)
		}
		switch {
		case t.Kind == sqltext.Symbol:
			depth += t.DepthChange()
			if depth < lateral {
				lateral = math.MaxInt
			}
			if t.Is("(") && s.At(i-1).Is("LATERAL") {
				lateral = min(lateral, depth)
			}
		case t.Kind != sqltext.Word, depth >= lateral, s.At(i-1).Is(".", "AS"): // not a keyword that matters
		case t.Is("ORDER"):
			c.ordered = c.ordered || isOutermost
		case t.Is("OFFSET"):
			c.offset = c.offset || isOutermost && beginsCount(s.At(i+1))
		case t.Is("LIMIT") && !s.At(i+1).Is("ALL", "NULL"), t.Is("FETCH") && s.At(i+1).Is("FIRST", "NEXT"):
			if isOutermost {
				c.limit = new(limitAt(s, i))
			} else {
				c.innerLimits = append(c.innerLimits, limitAt(s, i))
			}
		}
	}
	return c
}

// beginsCount tells the keyword OFFSET from a column of that name.
func beginsCount(t sqltext.Token) bool {
	return t.Kind == sqltext.Number || isParameter(t) || t.Is("?", "$", "@", ":", "(")
}
