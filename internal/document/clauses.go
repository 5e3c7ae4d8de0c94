package document

import (
	"database/sql"
	"database/sql/driver"
	"math"
	"reflect"
	"strconv"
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
	// These are of the outermost level.
	ordered, offset bool
	limit           *count
	// innerLimits are those of its subqueries, but for lateral ones, which are for each row.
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

// knownClauses spares a handler the reading of its SQL, which costs as much as 30 rows do.
var knownClauses, _ = lru.New[sqlKey, *clauses](512) // it fails only for a size below 1

// maxKnownSQL keeps generated SQL from filling knownClauses with megabytes.
const maxKnownSQL = 8 << 10

// clauses reads the last query of a script.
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
			if depth += t.DepthChange(); depth < lateral {
				lateral = math.MaxInt
			}
			if t.Is("(") && s.At(i-1).Is("LATERAL") {
				lateral = min(lateral, depth)
			}
		case t.Kind != sqltext.Word, depth >= lateral, s.At(i-1).Is(".", "AS"):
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

// isParameter reports whether t is a whole placeholder, as :name is, and in some dialects $1.
func isParameter(t sqltext.Token) bool {
	return t.Kind == sqltext.Parameter || t.Kind == sqltext.Word && t.Text[0] == '$'
}

// count is the sum after a LIMIT, such as $2 + 1. It is empty for any other expression.
type count []term

// term is a number, or else an argument.
type term struct {
	number   int
	position int // counted from 1, or byName
	name     string
}

// byName is the position of an argument that has only a name.
const byName = -1

// limitAt returns the count of the LIMIT or FETCH that is s[i].
func limitAt(s sqltext.Tokens, i int) (c count) {
	if s[i].Is("FETCH") {
		if i++; s.At(i+1).Is("ROW", "ROWS") {
			return count{{number: 1}}
		}
	}
	for {
		t, next, ok := termAt(s, i+1)
		if !ok {
			return nil
		}
		switch c, i = append(c, t), next; {
		case s.At(i).Is("+"):
		case s.At(i).Is(","): // LIMIT offset, count
			c = nil
		case s.At(i).Kind == sqltext.Symbol && !s[i].Is(")"):
			return nil
		default:
			return c
		}
	}
}

// termAt reads the number or the placeholder at s[i], and returns the index of the token after it.
func termAt(s sqltext.Tokens, i int) (t term, next int, ok bool) {
	switch token := s.At(i); {
	case token.Kind == sqltext.Number:
		t.number = integerOf(token.Text)
	case token.Is("$", "?") && s.At(i+1).Kind == sqltext.Number:
		i++
		t.position = integerOf(s[i].Text)
	case token.Is("?"):
		for _, earlier := range s[:i+1] {
			if earlier.Is("?") {
				t.position++
			}
		}
	case token.Is("@") && s.At(i+1).Kind == sqltext.Word:
		i++
		t.name, t.position = s[i].Text, byName
	case isParameter(token):
		t.name, t.position = token.Text[1:], integerOf(token.Text[1:])
	default:
		return t, i, false
	}
	if s.At(i+1).Is(":") && s.At(i+2).Is(":") { // $2::int
		i += 3
	}
	return t, i + 1, true
}

// unknownLimit is the value of a count that we cannot work out.
const unknownLimit = -1

func (c count) value(args []any) (sum int) {
	for _, t := range c {
		n := t.value(args)
		if n < 0 {
			return unknownLimit
		}
		sum += n
	}
	if c == nil {
		return unknownLimit
	}
	return sum
}

// namedArgs is the type beneath pgx.NamedArgs and its like.
var namedArgs = reflect.TypeFor[map[string]any]()

func (t term) value(args []any) int {
	if t.position == 0 {
		return t.number
	}
	for _, arg := range args {
		if named, ok := arg.(sql.NamedArg); ok && named.Name == t.name {
			return integerOf(named.Value)
		}
		if m := reflect.ValueOf(arg); m.Kind() == reflect.Map && m.Type().ConvertibleTo(namedArgs) && t.position == byName {
			return integerOf(m.Convert(namedArgs).Interface().(map[string]any)[t.name])
		}
	}
	if t.position < 0 || t.position > len(args) {
		return unknownLimit
	}
	return integerOf(args[t.position-1])
}

func integerOf(arg any) int {
	value, _ := driver.DefaultParameterConverter.ConvertValue(arg) // nil on failure
	switch v := value.(type) {
	case int64:
		return int(v)
	case string:
		if n, err := strconv.Atoi(v); err == nil {
			return n
		}
	}
	return unknownLimit
}
