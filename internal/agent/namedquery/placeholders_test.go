package namedquery

import (
	"slices"
	"testing"

	"github.com/rowjson/rowjson/internal/sqltext"
)

func TestPlaceholdersAreFoundInEachStyle(t *testing.T) {
	plain, dollarQuotes, sqlite := sqltext.Dialect{}, sqltext.Dialect{DollarQuotes: true}, sqltext.Dialect{NamedParameters: true}
	for _, test := range []struct {
		style   Style
		dialect sqltext.Dialect
		sql     string
		want    []int // nil for a refusal
	}{
		{QuestionMarks, plain, "SELECT ?, $, $1, '?', ?", []int{1, 2}},
		{Dollars, dollarQuotes, "SELECT a ? $2, $1, $$ $3 $$", []int{2, 1}},
		{Dollars, dollarQuotes, "SELECT $99999999999999999999", nil},
		{Numbered, dollarQuotes, "SELECT ?, ?, '?'", []int{1, 2}},
		{Numbered, dollarQuotes, "SELECT $2, ?1, ?, $$ $3 $$", []int{2, 1, 3}},
		{Numbered, dollarQuotes, "SELECT $name", nil},
		{Numbered, sqlite, "SELECT $1, ?", []int{1, 2}},
		{Numbered, sqlite, "SELECT :a", nil},
		{Numbered, sqlite, "SELECT $2, ?1", nil}, // both are SQLite's first parameter
	} {
		found, err := test.style.Find(slices.Collect(test.dialect.Tokens(test.sql)))
		var got []int
		for _, p := range found {
			got = append(got, p.Position)
		}
		if !slices.Equal(got, test.want) || (err != nil) != (test.want == nil) {
			t.Errorf("%s: got %v and %v, want %v", test.sql, got, err, test.want)
		}
	}
}
