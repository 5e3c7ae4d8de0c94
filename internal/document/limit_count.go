package document

import (
	"database/sql"
	"database/sql/driver"
	"reflect"
	"strconv"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// count is the sum after a LIMIT, such as $2 + 1. It is empty for any other expression.
type count []term

// term is a number, or else an argument.
type term struct {
	number   int
	position int // of the argument, counted from 1; or byName; or 0 for a number
	name     string
}

// byName is the position of an argument that has only a name.
const byName = -1

// limitAt returns the count of the LIMIT or FETCH that is s[i].
func limitAt(s sqltext.Tokens, i int) (c count) {
	if s[i].Is("FETCH") {
		i++ // FIRST or NEXT
		if s.At(i+1).Is("ROW", "ROWS") {
			return count{{number: 1}}
		}
	}
	for {
		t, next, ok := termAt(s, i+1)
		if !ok {
			return nil
		}
		c, i = append(c, t), next
		switch {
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
	if c == nil {
		return unknownLimit
	}
	for _, t := range c {
		n := t.value(args)
		if n < 0 {
			return unknownLimit
		}
		sum += n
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

// isParameter reports whether t is a whole placeholder, as :name is, and in some dialects $1.
func isParameter(t sqltext.Token) bool {
	return t.Kind == sqltext.Parameter || t.Kind == sqltext.Word && t.Text[0] == '$'
}
