package namedquery

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// Style is how an engine writes its placeholders.
type Style int

const (
	// QuestionMarks is a ? for each value, as in MySQL and Trino.
	QuestionMarks Style = iota
	// Numbered is ?, ?1 or $1, as in SQLite and DuckDB. A bare ? takes the value after
	// the highest so far.
	Numbered
	// Dollars is $1, as in PostgreSQL, where ? is an operator and a list is bound as one array.
	Dollars
)

// Placeholder is the tokens of a statement from first to last.
type Placeholder struct {
	// Position, from 1, is that of the value that the placeholder takes.
	Position    int
	first, last int
}

var errNamed = errors.New("its SQL has a named placeholder, but parameters are bound in order: write ?, or ?1, ?2 and so on")

// Find returns the placeholders in s. It refuses one that takes no value by its position.
func (style Style) Find(s sqltext.Tokens) (found []Placeholder, err error) {
	highest, inOrder := 0, true
	hasQuestionMark, hasSQLiteName := false, false
	for i, t := range s {
		p, next := Placeholder{Position: highest + 1, first: i, last: i}, s.At(i+1)
		questionMark, dollar := t.Is("?") && style != Dollars, t.Is("$") && style != QuestionMarks
		switch {
		case t.Kind == sqltext.Parameter: // to SQLite, $1 is a name like :a
			hasSQLiteName = true
			if p.Position, err = strconv.Atoi(strings.TrimPrefix(t.Text, "$")); err != nil {
				return nil, errNamed
			}
		case (questionMark || dollar) && style != QuestionMarks && next.Kind == sqltext.Number && next.Start == t.End:
			p.last++
			if p.Position, err = strconv.Atoi(next.Text); err != nil {
				return nil, fmt.Errorf("its SQL has the placeholder %s%.20s, whose number is not a position", t.Text, next.Text)
			}
		case dollar && style == Numbered:
			return nil, errNamed
		case !questionMark:
			continue
		}
		found = append(found, p)
		highest, inOrder = max(highest, p.Position), inOrder && p.Position == len(found)
		hasQuestionMark = hasQuestionMark || questionMark
	}
	if hasQuestionMark && hasSQLiteName && !inOrder {
		return nil, errors.New("its SQL has placeholders with ? and with $, which SQLite numbers apart: write only one kind")
	}
	return found, nil
}
