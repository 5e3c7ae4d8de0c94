package sqltext

import (
	"slices"
	"strings"
	"testing"
)

var (
	postgres = Dialect{EscapeStrings: true, UnicodeNames: true, DollarQuotes: true, NestedComments: true, ReturnEndsLine: true, Bodies: AtomicBodies}
	mysql    = Dialect{BackslashEscapes: true, DoubleQuotedStrings: true, Backticks: true, HashComments: true, ExecutableComments: true}
	sqlite   = Dialect{Backticks: true, Brackets: true, SkipsByteOrderMarks: true, NamedParameters: true, Bodies: TriggerBodies}
)

// describe writes each token as the letter of its kind and its text.
func describe(d Dialect, sql string) string {
	var parts []string
	for t := range d.Tokens(sql) {
		parts = append(parts, " wncs#.xpu"[t.Kind:t.Kind+1]+":"+t.Text)
	}
	return strings.Join(parts, " ")
}

var lexerCases = []struct {
	dialect   Dialect
	sql, want string
}{
	{postgres, `a$b$ $1 $q$ $$; $q$ $$x$$`, `w:a$b$ .:$ #:1 s:$q$ $$; $q$ s:$$x$$`},
	{postgres, `'a\' 'b''c' "d""e" U&"f"`, `s:'a\' s:'b''c' n:d"e c:U&"f"`},
	{postgres, "E'\\'' -- c\n'\\'' 'x'", "s:E'\\'' -- c\n'\\'' s:'x'"},
	{postgres, "a /* /* */ */ b --c\rd # e", "w:a w:b w:d .:# w:e"},
	{postgres, "/*/ a", "u:/*/ a"},
	{postgres, "$q$ a", "u:$q$ a"},
	{mysql, "'a\\'' \"b\\\"\" `c``d\\`", "s:'a\\'' s:\"b\\\"\" n:c`d\\"},
	{mysql, "1--1 -- a\rb\nc # d\n/* /* */ e", "#:1 .:- .:- #:1 w:c w:e"},
	{mysql, "/*!50000 a */ /*M! b*/ /*+ c */ /*M d */", "x:50000 a  x: b"},
	{mysql, "1e0INTO 1.INTO 雪1", "#:1e0 w:INTO #:1. w:INTO w:雪1"},
	{sqlite, "[a'b] 'c\\' --d\re", `n:a'b s:'c\'`},
	{sqlite, "\uFEFFa\uFEFF \uFEFF\uFEFFb", "w:a\uFEFF w:b"},
	{sqlite, "$a(';) :b::c(d 'e' @", "p:$a(';) p::b::c(d s:'e' p:@"},
	{postgres, "1_000. 1_a \uFEFFb", "#:1_000. #:1 w:_a w:\uFEFFb"},
	{Dialect{Brackets: true, DoubledBrackets: true}, "[a]]'] b", "n:a]' w:b"},
	{sqlite, "[a]]", "n:a .:]"},
	{sqlite, "[a", "u:[a"},
	{sqlite, `"a""`, `u:"a""`},
}

func TestTokensFollowEachDialect(t *testing.T) {
	for _, c := range lexerCases {
		if got := describe(c.dialect, c.sql); got != c.want {
			t.Errorf("%q:\n got %q\nwant %q", c.sql, got, c.want)
		}
	}
}

func TestStatementsAndTheirVerbs(t *testing.T) {
	for _, c := range []struct {
		dialect   Dialect
		sql, want string
	}{
		{mysql, "; ; -- a", ""},
		{mysql, "(SELECT ';'); DELETE FROM t;", "SELECT DELETE"},
		{mysql, "BEGIN; SELECT 1; END", "BEGIN SELECT END"},
		{mysql, "WITH a AS (SELECT 1) UPDATE t", "UPDATE"},
		{mysql, "WITH a AS (SELECT 1) (SELECT 2)", "WITH"},
		{mysql, "CREATE TABLE event (begin int); END", "CREATE END"},
		{mysql, "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW IF 1 THEN DO 1; END IF", "CREATE"},
		{sqlite, "CREATE TRIGGER g AFTER UPDATE OF begin ON t BEGIN UPDATE u SET end = 1; SELECT 2; END; DROP TABLE t", "CREATE DROP"},
		{postgres, "CREATE TRIGGER g AFTER UPDATE OF begin ON t EXECUTE FUNCTION f(); COMMIT", "CREATE COMMIT"},
		{postgres, "CREATE FUNCTION f(begin atomic) BEGIN ATOMIC SELECT CASE WHEN a THEN atomic END; SELECT 2; END; COMMIT", "CREATE COMMIT"},
		{postgres, "CREATE PROCEDURE p() BEGIN ATOMIC END; COMMIT", "CREATE COMMIT"},
		{postgres, "CREATE RULE r AS ON DELETE TO t DO ALSO (SELECT 1; SELECT 2); COMMIT", "CREATE COMMIT"},
		{mysql, "WITH a AS (SELECT 1) (SELECT 2) ORDER BY replace(a, 1, 2), merge", "WITH"},
		{mysql, "WITH a AS (SELECT 1) b AS (SELECT 2) DELETE FROM t", "DELETE"},
		{mysql, "WITH RECURSIVE a AS (SELECT 1) CYCLE merge RESTRICT SELECT 2", "SELECT"},
		{postgres, "WITH RECURSIVE a AS (SELECT 1) SEARCH DEPTH FIRST BY n, m SET values CYCLE n SET cycle TO 1 DEFAULT 0 USING values DELETE FROM t", "DELETE"},
		{mysql, "CREATE DATABASE event; COMMIT", "CREATE COMMIT"},
		{mysql, "CREATE DEFINER = event@a.b VIEW v AS SELECT 1; COMMIT", "CREATE COMMIT"},
		{mysql, "CREATE OR REPLACE DEFINER = CURRENT_USER() PROCEDURE p() BEGIN DO 1; END", "CREATE"},
		{postgres, "CREATE RULE r AS ON DELETE TO t DO SELECT begin atomic FROM t; COMMIT", "CREATE COMMIT"},
		{postgres, "CREATE SCHEMA function CREATE VIEW v AS SELECT begin atomic FROM t; COMMIT", "CREATE COMMIT"},
		{sqlite, "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; \uFEFFEND; DROP TABLE t", "CREATE DROP"},
		{postgres, "SELECT (1; COMMIT", "SELECT COMMIT"},
	} {
		var verbs []string
		for tokens := range c.dialect.Statements(c.sql) {
			verbs = append(verbs, tokens.Verb().Text)
		}
		if got := strings.Join(verbs, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.sql, got, c.want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	for _, c := range lexerCases {
		f.Add(c.sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, d := range []Dialect{postgres, mysql, sqlite} {
			end := 0
			for token := range d.Tokens(sql) {
				if token.Start < end || token.End <= token.Start || token.End > len(sql) {
					t.Fatalf("%+v is out of place after %d", token, end)
				}
				// Only white space and comments lie between tokens, and a token is whole.
				alone := slices.Collect(d.Tokens(sql[token.Start:token.End]))
				if gap := describe(d, sql[end:token.Start]); gap != "" || len(alone) != 1 || alone[0].Text != token.Text {
					t.Fatalf("%+v follows %q, and alone is %+v", token, gap, alone)
				}
				end = token.End
			}
			if got := describe(d, d.QuoteName(sql)+";"); got != "n:"+sql+" .:;" {
				t.Fatalf("quoted, %q reads as %q", sql, got)
			}
		}
	})
}
