package rows

import (
	"database/sql/driver"
	"regexp"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// comparison is a literal or an argument that stands alone on one side of a comparison.
type comparison struct {
	operand sqltext.Token
	text    string
	isText  bool // otherwise it is a number
	// column is the other side, or "" if that is more than a column.
	column string
	// lookup says that the operator is =, or IN with one value, so that an index can answer.
	lookup bool
}

// comparisons finds the usual forms, without parsing s: a = x, x = a, a BETWEEN x AND y, and a IN (x, y).
func comparisons(s sqltext.Tokens, args []driver.NamedValue) (found []comparison) {
	var open []int // the index of each parenthesis that is not closed yet
	assigning := false
	for i, t := range s {
		c := comparison{operand: t}
		switch {
		case t.Is("SET", "UPDATE", "WHERE", "ON", "HAVING"):
			assigning = t.Is("SET", "UPDATE")
			continue
		case t.Is("("):
			open = append(open, i)
			continue
		case t.Is(")"):
			open = open[:max(0, len(open)-1)]
			continue
		case t.Is("?") && len(args) > 0:
			value := args[0].Value
			args = args[1:]
			if c.text, c.isText = textOf(value); !c.isText && !isNumber(value) {
				continue
			}
		case t.Kind == sqltext.String:
			c.text, c.isText = unquote(t), true
		case t.Kind != sqltext.Number && !t.Is("TRUE", "FALSE"):
			continue
		}
		if !assigning && !isArithmetic(s.At(i+1)) && c.findOtherSide(s, i, open) {
			found = append(found, c)
		}
	}
	return found
}

// findOtherSide reports false if the operand at i is not compared.
func (c *comparison) findOtherSide(s sqltext.Tokens, i int, open []int) bool {
	var other int
	switch before := s.At(i - 1); {
	case isOperator(before):
		for other = i - 1; isOperator(s.At(other)); {
			other--
		}
		if s.At(other).Is("-", ":") { // -> and :=
			return false
		}
		c.lookup = other == i-2 && before.Is("=") || other == i-4 // or <=>
	case before.Is("BETWEEN"):
		other = i - 2
	case before.Is("AND") && s.At(i-3).Is("BETWEEN"):
		other = i - 4
	case before.Is("(", ",") && len(open) > 0 && s.At(open[len(open)-1]-1).Is("IN"):
		other, c.lookup = open[len(open)-1]-2, before.Is("(") && s.At(i+1).Is(")")
	case isOperator(s.At(i+1)) && !isArithmetic(before):
		c.lookup = s.At(i + 1).Is("=")
		for other = i + 1; isOperator(s.At(other)) || s.At(other).Is(".") || s.At(other+1).Is("."); {
			other++
		}
	default:
		return false
	}
	if s.At(other).Is("NOT") {
		other--
	}
	if s.At(other).IsName() && !s.At(other+1).Is("(") && !isArithmetic(s.At(other-1)) && !isArithmetic(s.At(other+1)) {
		c.column = s[other].Text
	}
	return true
}

func isOperator(t sqltext.Token) bool   { return t.Is("=", "<", ">", "!") }
func isArithmetic(t sqltext.Token) bool { return t.Is("+", "-", "*", "/") }

// unquote leaves escapes as they are written.
func unquote(t sqltext.Token) string { return t.Text[1 : len(t.Text)-1] }

func textOf(v driver.Value) (string, bool) {
	if b, ok := v.([]byte); ok {
		return string(b), true
	}
	text, ok := v.(string)
	return text, ok
}

func isNumber(v driver.Value) bool {
	switch v.(type) {
	case int64, uint64, float64, bool:
		return true
	}
	return false
}

// These are the forms of text that the server reads whole.
const (
	numberForm = `[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`
	dateForm   = `\d{2,4}[-/.]\d\d?[-/.]\d\d?`
	timeForm   = `\d+(:\d\d?){1,2}(\.\d*)?`
)

var (
	wellFormed    = regexp.MustCompile(`^ *(` + numberForm + `|` + dateForm + `([ T](\d\d?|` + timeForm + `))?|-?(\d+ )?` + timeForm + `) *$`)
	wholeNumber   = regexp.MustCompile(`^ *[-+]?\d+ *$`)
	startsAsDate  = regexp.MustCompile(`^ *(` + dateForm + `|\d{8}\D)`)
	instantInUTC  = regexp.MustCompile(`^` + dateForm + `[ T]` + timeForm + `([zZ]|\+00:?00)$`)
	instantOffset = regexp.MustCompile(`^` + dateForm + `[ T]` + timeForm + `[-+]\d\d:\d\d$`)
)
