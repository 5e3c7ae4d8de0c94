package notes

import (
	"errors"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// Join says that the columns of From refer to those of To, as a foreign key would.
type Join struct {
	From, To End
	text     string
}

// End is one side of a join. Table may begin with a schema.
type End struct {
	Table   string
	Columns []string
}

// CheckJoin refuses text that is not a join.
func CheckJoin(text string) error {
	_, err := parseJoin(text)
	return err
}

func parseJoin(text string) (Join, error) {
	left, right, _ := strings.Cut(text, "->")
	from, fromOK := parseEnd(left)
	to, toOK := parseEnd(right)
	switch {
	case !fromOK || !toOK || strings.Contains(right, "->"):
		return Join{}, errors.New("must be TABLE.COLUMN -> TABLE.COLUMN, or TABLE.(A, B) -> TABLE.(A, B), without quotes")
	case len(from.Columns) != len(to.Columns):
		return Join{}, errors.New("must have as many columns on one side as on the other")
	}
	return Join{from, to, text}, nil
}

func parseEnd(text string) (e End, ok bool) {
	text = strings.TrimSpace(text)
	if table, list, found := strings.Cut(text, ".("); found {
		list, ok = strings.CutSuffix(list, ")")
		e.Table = table
		for column := range strings.SplitSeq(list, ",") {
			e.Columns = append(e.Columns, strings.TrimSpace(column))
		}
	} else if dot := strings.LastIndex(text, "."); dot >= 0 {
		e, ok = End{text[:dot], []string{text[dot+1:]}}, true
	}
	return e, ok && isName(e.Table) && !slices.ContainsFunc(e.Columns, func(c string) bool { return !isName(c) })
}

// JoinsFrom returns the joins that start at t.
func (s *Set) JoinsFrom(t *catalog.Table) []Join {
	if len(s.joins) == 0 {
		return nil
	}
	bare, qualified := namesOf(t)
	return slices.Concat(s.joinsFrom[bare], s.joinsFrom[qualified])
}

// Target returns the one of tables that j leads to from the table from. Of several with
// its name, that is the one in from's own schema. It returns nil rather than guess.
func (j Join) Target(from *catalog.Table, tables []*catalog.Table) *catalog.Table {
	var fits []*catalog.Table
	for _, t := range tables {
		if strings.EqualFold(t.Name, j.To.Table) || len(t.Schema)+1+len(t.Name) == len(j.To.Table) && strings.EqualFold(t.Schema+"."+t.Name, j.To.Table) {
			fits = append(fits, t)
		}
	}
	if len(fits) > 1 {
		fits = slices.DeleteFunc(fits, func(t *catalog.Table) bool { return t.Schema != from.Schema })
	}
	if len(fits) != 1 {
		return nil
	}
	return fits[0]
}

// Key returns j in the names of two described tables, if they have its columns.
func (j Join) Key(from, to *catalog.Table) (key envelope.ForeignKey, ok bool) {
	key = envelope.ForeignKey{Columns: j.From.in(from), Schema: to.Schema, Table: to.Name, References: j.To.in(to)}
	return key, key.Columns != nil && key.References != nil
}

// in returns e's columns as t spells them, or nil if t lacks one.
func (e End) in(t *catalog.Table) (names []string) {
	for _, name := range e.Columns {
		column := t.Column(name)
		if column == nil {
			return nil
		}
		names = append(names, column.Name)
	}
	return names
}
