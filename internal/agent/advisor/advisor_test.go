package advisor

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
	"github.com/rowjson/rowjson/internal/testkit/corpus"
)

// What the advice says is tested on real databases, in package tools.

func read(sql, engine string) *Query {
	syntax := sqltext.Dialect{DoubleQuotedStrings: engine == "mysql"}
	return Read(sql, slices.Collect(syntax.Tokens(sql)), syntax, engine)
}

func answer(row string, rows int) Answer {
	a := Answer{Rows: rows, Columns: []string{"a", "b"}}
	if err := json.Unmarshal([]byte(cmp.Or(row, "null")), &a.First); err != nil {
		panic(err)
	}
	return a
}

// Only a doubt can cost a round trip.
func TestOrdinaryQueriesRaiseNoDoubt(t *testing.T) {
	for _, sql := range []string{
		"SELECT a, b FROM t WHERE name = 'x' AND n IN ('y', 'z')",
		"SELECT * FROM t ORDER BY a DESC LIMIT 5",
		"SELECT t.a, sum(n) AS b FROM t GROUP BY 1 ORDER BY b DESC LIMIT 5",
		"SELECT a, b FROM t ORDER BY count(*) DESC LIMIT 5",
		"SELECT a, b FROM t ORDER BY id DESC LIMIT 5",
		"SELECT a, b FROM t ORDER BY c LIMIT 5",
		"SELECT a, b FROM t ORDER BY c DESC NULLS LAST LIMIT 5",
		"SELECT a, b FROM t WHERE c IS NOT NULL ORDER BY c DESC LIMIT 5",
		"SELECT a, b FROM orders o JOIN customers c ON o.customer_id = c.id AND o.region = c.region",
		"SELECT a, b FROM Invoice JOIN Customer ON Invoice.CustomerId = Customer.CustomerId",
		"SELECT a, b FROM rental JOIN staff USING (staff_id)",
		"SELECT a, b FROM staff s JOIN staff boss ON s.boss = boss.id",
		"WITH c AS (SELECT 1) SELECT a, b FROM t JOIN c ON t.x = c.y",
		"SELECT a, price / n FROM t",
		"SELECT 100.0 * a / b, a::numeric / b + CAST(a AS float) / b + avg(a) / 2 FROM t",
		"SELECT (a / 10) * 10, CAST(a / 7 AS integer) FROM t",
	} {
		if doubts := read(sql, "postgres").Doubts(answer(`[1,"2.5"]`, 1)); len(doubts) > 0 {
			t.Errorf("%s: %d doubts", sql, len(doubts))
		}
	}
	if doubts := read(`SELECT concat(a, "x"), "y" AS b FROM t WHERE a = "x" AND b IN ("y", "z") AND b BETWEEN "a" AND "b"`, "mysql").Doubts(answer("[1,2]", 1)); len(doubts) > 0 {
		t.Errorf("text in double quotes where a value belongs: %d doubts", len(doubts))
	}
	if doubts := read("SELECT a, b FROM t WHERE id = 7 AND c LIKE 'x' AND d = 'a' || e AND f >= 'g'", "postgres").Doubts(answer("", 0)); len(doubts) > 0 {
		t.Errorf("an empty answer without text to look for: %d doubts", len(doubts))
	}
}

func TestNearestValues(t *testing.T) {
	values := []string{"United States", "United Kingdom", "UAE", "São Paulo", "PG", "PG-13", "shipped", "10115", `a\b`, "北京市", "Monday"}
	for wanted, want := range map[string]string{
		"USA": "United States", "UA": "UAE", "U.K.": "United Kingdom", "United Arab Emirates": "UAE", "sao paulo": "São Paulo", "PG13": "PG-13",
		"SHOPPED": "shipped", "ship": "shipped", "北京": "北京市", "Paulo": "São Paulo", "10116": "", "Sunday": "", "Mnoday": "Monday", "R": "", "France": "", "": "",
	} {
		if want != "" {
			want = "Did you mean '" + want + "'?"
		}
		if got := read("", "").didYouMean(wanted, values); got != want {
			t.Errorf("%q: got %q, want %q", wanted, got, want)
		}
	}
}

// anyDatabase has every table, and gives each probe rows that take the checks furthest.
type anyDatabase struct{}

var anyColumns = []catalog.Column{{Name: "a", Nullable: true, Type: "enum('x')"}, {Name: "b"}}

func (anyDatabase) Describe(_ context.Context, r sqltext.Reference) *catalog.Table {
	return &catalog.Table{Name: r.Parts[0], Columns: anyColumns, ForeignKeys: []envelope.ForeignKey{{Columns: []string{"a"}, Table: "t", References: []string{"b"}}}}
}

func (anyDatabase) Select(_ context.Context, query string) ([][]json.RawMessage, bool) {
	return [][]json.RawMessage{slices.Repeat([]json.RawMessage{[]byte("0")}, max(1, strings.Count(query, "EXISTS")))}, true
}

func (anyDatabase) IsSecret(string, string) bool { return false }

func (anyDatabase) SQLName(name string) string { return name }

// exercise runs every reader of SQL, none of which may panic or hang.
func exercise(sql string) {
	for _, engine := range []string{"postgres", "sqlite", "mysql"} {
		q := read(sql, engine)
		for _, a := range []Answer{answer("", 0), answer("[null,0]", 1), answer("[1,2]", 2)} {
			for _, d := range q.Doubts(a) {
				d.Check(context.Background(), anyDatabase{})
			}
		}
		q.SyntaxHint()
		q.FunctionHint("year")
		q.PipesHint()
		q.QuotedTextHint("a")
		q.AliasHint("a")
		q.UnquotedNameHint([]string{"a b", "order"}, `"order"`)
		q.EnumHint(anyColumns, "'a'")
	}
}

var samples = []string{
	`WITH c ( a ) AS ( SELECT a / b FROM t ORDER BY a LIMIT 1 ) SELECT DISTINCT ON ( a ) * FROM c , u WHERE c . a = u . b AND lower ( u . a ) IN ( 'x' , "a" )`,
	`SELECT sum ( CASE WHEN a = 'x' THEN 1 END ) FILTER ( WHERE b ) / count ( * ) OVER w :: int AS a FROM t JOIN u USING ( a ) GROUP BY 1 HAVING a > 1 ORDER BY b DESC LIMIT 1`,
	`SELECT TOP ( 3 ) a [ 1 ] b FROM ( t x JOIN u ON a = b ) UNION ALL ( SELECT year ( a ) / ( SELECT 1 FROM u ) FROM t ORDER BY 1 LIMIT 1 )`,
}

func TestMangledStatementsAreReadWithoutPanic(t *testing.T) {
	vocabulary := strings.Fields(strings.Join(samples, " "))
	rapid.Check(t, func(t *rapid.T) {
		words := strings.Fields(rapid.SampledFrom(samples).Draw(t, "sample"))
		for range 10 {
			at := rapid.IntRange(0, len(words)).Draw(t, "at")
			end := min(len(words), at+rapid.IntRange(0, 3).Draw(t, "removed"))
			words = slices.Replace(words, at, end, rapid.SliceOfN(rapid.SampledFrom(vocabulary), 0, 2).Draw(t, "added")...)
			exercise(strings.Join(words, " "))
		}
	})
}

func FuzzAdvice(f *testing.F) {
	for _, sql := range samples {
		corpus.Add(f, sql)
	}
	f.Fuzz(func(_ *testing.T, sql string) { exercise(sql) })
}
