package tools_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/rowjson/rowjson/drivers/trino"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/corpus"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

var adviceTables = []string{
	"CREATE TABLE land (id integer PRIMARY KEY, country varchar(40) NOT NULL, area integer, api_token varchar(20))",
	"CREATE TABLE city (id integer PRIMARY KEY, name varchar(40), land_id integer, people integer, FOREIGN KEY (land_id) REFERENCES land (id))",
	"CREATE TABLE shop (id integer PRIMARY KEY, town integer, rent decimal(8,2))",
	"INSERT INTO land VALUES (1, 'United States', 7, 'hunter2'), (2, 'Côte d''Ivoire', NULL, NULL), (3, 'Germany', 4, NULL)",
	"INSERT INTO city VALUES (1, 'Boston', 1, 9), (2, 'Bonn', 3, 4), (3, 'Berlin', 3, 6)",
	"INSERT INTO shop VALUES (1, 2, 7)",
}

// newPatientAgent waits for advice however busy the machine is.
func newPatientAgent(t *testing.T, o tools.Options, source tools.Source) agent {
	a := newAgent(t, o, source)
	tools.WaitForAdvice(a.tools["run_query"])
	return a
}

// wantAdvice checks what a success says after its count of rows.
func (a agent) wantAdvice(query, want string) {
	a.t.Helper()
	if _, got, _ := strings.Cut(a.want("run_query", query, "").Summary, ". "); got != want {
		a.t.Errorf("%s:\n got %s\nwant %s", query, got, want)
	}
}

func TestAdviceSaysWhatAProbeOrTheCatalogConfirms(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, adviceTables...)
		source := reader(d.Open(t, s.Driver))
		source.Joins = []string{"shop.town -> city.id"}
		nullsFirst, nullsLast, mend := "ASC", "DESC", "Filter on IS NOT NULL, or write NULLS LAST."
		division := func(sentence string) string { return sentence + " To keep the fraction, write * 1.0 before the /." }
		switch s.Driver {
		case "pgx":
			nullsFirst, nullsLast = nullsLast, nullsFirst
		case "mysql":
			mend, division = "Filter on IS NOT NULL.", func(string) string { return "" }
		}
		const usa = "No country is 'USA'. Did you mean 'United States'?"
		const missedKey = "city and land are not joined on their key, which is c.land_id = l.id."
		sorted := "NULL sorted first in area, so the LIMIT kept rows without a value. " + mend
		cases := [][2]string{
			{"SELECT count(*) FROM land WHERE country = 'USA'", usa},
			{"SELECT sum(people) FROM city c JOIN land l ON c.land_id = l.id WHERE country = 'USA'", usa},
			{"SELECT name FROM city WHERE land_id IN (SELECT id FROM land l WHERE 'USA' = l.country)", usa},
			{"SELECT count(*), sum(CASE WHEN country = 'USA' THEN 1 ELSE 0 END) FROM land", usa},
			{"SELECT id FROM land WHERE area > 5 AND country IN ('Germany', 'Ivoire')", "No country is 'Ivoire'. Did you mean 'Côte d''Ivoire'?"},
			{"SELECT id FROM land WHERE lower(country) = 'germnay'", "No lower(country) is 'germnay'. Did you mean 'germany'?"},
			{"SELECT id FROM city WHERE name IN ('Paris', 'Rome')", "No name is 'Paris'. The values are 'Berlin', 'Bonn', 'Boston'. No name is 'Rome'."},
			{"SELECT id FROM land WHERE country = 'Germany' AND area = 99", ""},
			{"SELECT id FROM land WHERE country IN ('Germany', 'USA')", ""},
			{"SELECT id FROM land WHERE country <> 'USA' AND id = 9", ""},
			{"SELECT id FROM land WHERE api_token = 'hunter'", ""},
			{"WITH land AS (SELECT 'x' AS country) SELECT * FROM land WHERE country = 'USA'", ""},

			{"SELECT 1 FROM city c JOIN land l ON c.id = l.id", missedKey},
			{"SELECT 1 FROM city c, land l WHERE people = area", missedKey},
			{"SELECT 1 FROM city c JOIN land l USING (id)", missedKey},
			{"SELECT 1 FROM shop s JOIN city ON s.id = city.id", "shop and city are not joined on their key, which is s.town = city.id."},
			{"SELECT 1 FROM shop s JOIN city c ON s.town = c.id AND s.id = c.land_id", ""},
			{"SELECT 1 FROM shop s JOIN land l ON s.id = l.id", ""},
			{"SELECT 1 FROM city a JOIN city b ON a.land_id = b.id", ""},

			{"SELECT 100 * count(area) / count(*) FROM land", division("100 * count(area) / count(*) is an integer division: 200 / 3 gave 66.")},
			{"SELECT sum(CASE WHEN area > 4.5 THEN 1 ELSE 0 END) / count(*) * 100.0 FROM land", division("sum(CASE WHEN area > 4.5 THEN 1 ELSE 0 END) / count(*) is an integer division: 1 / 3 gave 0.")},
			{"SELECT avg(area / 2) FROM land", division("area / 2 is an integer division: 7 / 2 gave 3.")},
			{"WITH a AS (SELECT area FROM land), b AS (SELECT area / 2 AS half FROM a) SELECT max(half) FROM b", division("area / 2 is an integer division: 7 / 2 gave 3.")},
			{"SELECT area / 2 FROM land WHERE id = 3", ""},
			{"SELECT area / 2.0, area / 2 * 2, floor(area / 2) FROM land", ""},

			{"SELECT country, area FROM land ORDER BY 2 " + nullsFirst + " LIMIT 1", sorted},
			{"SELECT * FROM land ORDER BY area " + nullsFirst + " LIMIT 1", sorted},
			{"SELECT country FROM land ORDER BY area " + nullsFirst + " LIMIT 1", sorted},
			{"SELECT name FROM city WHERE land_id = (SELECT id FROM land ORDER BY area " + nullsFirst + " LIMIT 1)", sorted},
			{"SELECT country FROM land ORDER BY area " + nullsLast + " LIMIT 3", ""},
			{"SELECT country FROM land ORDER BY area " + nullsFirst, ""},
			{"SELECT country FROM land ORDER BY area " + nullsFirst + " LIMIT 100", ""},
			{"SELECT name FROM city ORDER BY people " + nullsFirst + " LIMIT 1", ""},

			{"SELECT '0101000020E6100000000000000000F03F0000000000000040' AS place", `"place" is a geometry in hex. Select ST_AsText of it to read it.`},
		}
		if s.Driver == "mysql" {
			const asText = `"area" is text here, and not the column. Write ` + "`area`."
			cases = append(cases, [][2]string{
				{"SELECT POINT(1, 2) AS place", cases[len(cases)-1][1]},
				{`SELECT "area" FROM land`, asText},
				{`SELECT id FROM land WHERE "area" = '7'`, asText},
				{`SELECT max("area") FROM land`, asText},
				{`SELECT people AS "area" FROM city ORDER BY "area" DESC`, asText},
				{`SELECT "total", count(*) FROM land WHERE country <> "area"`, ""},
			}...)
		}
		a := newPatientAgent(t, tools.Options{}, source)
		for _, c := range cases {
			a.wantAdvice(c[0], c[1])
		}
		d.Exec(t, "CREATE TABLE spot (place text)", "INSERT INTO spot VALUES ('0101000020E6100000000000000000F03F0000000000000040')")
		a.want("preview_table", `{"table":"spot"}`, "", "ST_AsText")
		newPatientAgent(t, tools.Options{RowFormat: envelope.Records}, source).wantAdvice(cases[0][0], usa)
		newPatientAgent(t, tools.Options{MaxBytes: 130}, source).wantAdvice("SELECT id FROM land WHERE country = 'USA'", "")
	})
}

func TestAdviceAndValuesOnTrino(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, `CREATE TABLE land AS SELECT * FROM (VALUES (1, 'United States', 7), (2, 'Germany', 4)) AS v (id, country, "área")`)
		source := reader(d.Open(t, s.Driver))
		a := newPatientAgent(t, tools.Options{SampleValues: true}, source)
		a.wantAdvice("SELECT count(*) FROM land WHERE country = 'USA'", "No country is 'USA'. Did you mean 'United States'?")
		a.wantAdvice("SELECT 7 / id FROM land", "7 / id is an integer division: 7 / 2 gave 3. To keep the fraction, write * 1e0 before the /.")
		a.wantHint("SELECT id::varchar FROM land", "In place of ::, write CAST(x AS type).")
		if listed := a.call("list_all_tables", ""); !strings.Contains(listed, `country varchar, \"área\" int`) {
			t.Errorf("a name outside ASCII needs quotes: %s", listed)
		}
		// A busy server may take longer than a sample is given.
		dbtest.Eventually(t, "values are sampled", func() bool {
			return strings.Contains(a.call("get_tables_schema", "land"), `["Germany","United States"]`)
		})
	}, "trino")
}

func adviceDB(t *testing.T) *sql.DB {
	db := memory(t)
	mustExec(t, db, adviceTables...)
	return db
}

func TestAdviceShowsNothingThatTheCallerCannotRead(t *testing.T) {
	t.Parallel()
	source := reader(adviceDB(t))
	source.Hidden = &tools.Hidden{Columns: []string{"city.land_id"}}
	newPatientAgent(t, tools.Options{}, source).wantAdvice("SELECT 1 FROM city c JOIN land l ON c.id = l.id", "")

	all, err := tools.AddQuery(newTools(t, tools.Options{}, source), tools.Query{Name: "usa", Description: "d", SQL: "SELECT id FROM land WHERE country = 'USA'"})
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := all[len(all)-1].Call(t.Context(), "{}"); envelopetest.Decode(t, text).Summary != "0 rows" {
		t.Errorf("a named query answered %s", text)
	}

	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		role := d.NewRole(t)
		d.Exec(t, adviceTables...)
		d.Exec(t, "GRANT SELECT ON city TO "+role, "ALTER TABLE city ENABLE ROW LEVEL SECURITY", "CREATE POLICY own ON city USING (land_id = 3)")
		a := newPatientAgent(t, tools.Options{}, reader(d.Open(t, s.Driver)))
		a.ctx = tools.WithCaller(a.ctx, tools.Caller{Name: "ada", Role: role})
		a.wantAdvice("SELECT id FROM city WHERE name = 'Boston'", "No name is 'Boston'. The values are 'Berlin', 'Bonn'.")
	}, "postgres")
}

func TestRightQueryIsCheckedAtMostOnce(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, adviceTables...)
		db := d.Open(t, s.Driver)
		db.SetMaxIdleConns(0) // so each transaction closes a connection, and is counted
		source := reader(db)
		source.Joins = []string{"shop.town -> city.id"}
		a := newPatientAgent(t, tools.Options{}, source)
		for query, want := range map[string][2]int64{
			"SELECT name FROM city c JOIN land l ON c.land_id = l.id WHERE country = 'Germany'": {1, 1},
			"SELECT name FROM shop s JOIN city c ON s.town = c.id":                              {2, 1},
			"SELECT id FROM land ORDER BY country LIMIT 1":                                      {2, 1},
		} {
			var got [2]int64
			for i := range got {
				before := db.Stats().MaxIdleClosed
				a.wantAdvice(query, "")
				got[i] = db.Stats().MaxIdleClosed - before
			}
			if got != want {
				t.Errorf("%s took %v transactions, want %v", query, got, want)
			}
		}
	}, "sqlite")
}

func TestProbeThatNeverEndsLeavesTheAnswerAndTheConnection(t *testing.T) {
	t.Parallel()
	db := memory(t)
	mustExec(t, db, "CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT 'x' || n AS word FROM r")
	a := newAgent(t, tools.Options{}, reader(db))
	a.wantAdvice("SELECT * FROM endless WHERE word = 'y' LIMIT 0", "")
	a.wantUntouched()
}

func TestHintsForAnotherDialectAndForQuotes(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		quote := strings.NewReplacer()
		if s.Driver == "mysql" {
			quote = strings.NewReplacer(`"`, "`")
		}
		d.Exec(t, adviceTables...)
		d.Exec(t, quote.Replace(`CREATE TABLE "Order Details" ("Unit Price" integer, "Order Date" date, "group" integer)`), quote.Replace(`CREATE TABLE "Sales Totals" (n integer)`))
		source := reader(d.Open(t, s.Driver))
		source.Joins = []string{"shop.town -> city.id"}
		source.Notes = map[string]string{"shop.rent": "The monthly cost.", "land": "All nations."}
		cases := [][2]string{
			{"SELECT TOP 3 name FROM city", "There is no TOP. End the query with LIMIT 3."},
			{"SELECT * FROM Order Details", quote.Replace(`Quote the name: "Order Details".`)},
			{"SELECT * FROM sales totals", quote.Replace(`Quote the name: "Sales Totals".`)},
			{quote.Replace(`SELECT Unit Price FROM "Order Details"`), quote.Replace(`Quote the name: "Unit Price".`)},
			{quote.Replace(`SELECT max(Order Date) FROM "Order Details"`), quote.Replace(`Quote the name: "Order Date".`)},
			{quote.Replace(`SELECT 1 FROM "Order Details" WHERE group = 1`), quote.Replace(`Quote the name: "group".`)},
			{"SELECT people * 2 AS twice, twice + 1 FROM city", "The alias twice cannot be used there. Repeat its expression: people * 2."},
			{"SELECT people FROM shop", "There is city.people, with JOIN city ON city.id = shop.town."},
			{"SELECT monthly_cost FROM shop s", `Did you mean s.rent? Its comment is "The monthly cost.".`},
			{"SELECT * FROM nation", `Its comment is "All nations.".`},
		}
		cases = append(cases, map[string][][2]string{
			"pgx": {
				{`SELECT id FROM city WHERE name = "ALIEN"`, "Write text in single quotes: 'ALIEN'."},
				{`SELECT id FROM city WHERE name IN ('a', "it's")`, "Write text in single quotes: 'it''s'."},
				{"SELECT sum(people) AS total FROM city GROUP BY land_id HAVING total > 200", "Repeat its expression: sum(people)."},
				{"SELECT sum(people) total FROM city WHERE total > 200", "Repeat its expression, in HAVING: sum(people)."},
				{"SELECT * FROM film WHERE rating = 'PG13'", "Did you mean 'PG-13'?"},
				{"SELECT * FROM film WHERE rating IN ('G', 'adult')", "The values are 'G', 'PG', 'PG-13'."},
				{"SELECT sum(people) AS people FROM city GROUP BY land_id HAVING people > 200", "Repeat its expression: sum(people)."},
				{"SELECT round(1.5::float, 2)", "In place of round, write round(x::numeric, 2)."},
				{"SELECT `name` FROM city", "In place of `name`, write \"name\"."},
				{"SELECT year(now())", "In place of year, write EXTRACT(YEAR FROM x), or another field."},
			},
			"sqlite": {
				{`SELECT id FROM city WHERE name = "ALIEN"`, "Write text in single quotes: 'ALIEN'."},
				{`SELECT sum("peple") FROM city`, `"peple". Did you mean "people"?`},
				{"SELECT name::date FROM city", "In place of ::, write CAST(x AS REAL), or date(x) for a date."},
				{"SELECT 1 FROM city WHERE name > DATE '2024-01-01'", "write the text alone, as '2024-01-31'."},
				{"SELECT 1 FROM city WHERE id = :id", "the tool takes no values: write them into the SQL"},
				{"SELECT interval, FROM city", "syntax error"},
				{"SELECT YEAR(name) FROM city", "In place of YEAR, write strftime('%Y', x), which is text."},
				{"SELECT EXTRACT(YEAR FROM name) FROM city", "In place of EXTRACT, write strftime('%Y', x), or another field."},
			},
			"mysql": {
				{"SELECT 1 FROM city WHERE name ILIKE 'b%'", "In place of ILIKE, write LOWER(a) LIKE LOWER(b)."},
				{"SELECT name || '!' FROM city", "|| means OR here. To join text, write CONCAT(a, b)."},
				{"SELECT 1 FROM city FULL OUTER JOIN land USING (id)", "In place of FULL JOIN, write a LEFT JOIN, UNION a RIGHT JOIN."},
			},
		}[s.Driver]...)
		if s.Driver == "pgx" {
			d.Exec(t, "CREATE TYPE mpaa AS ENUM ('G', 'PG', 'PG-13')", "CREATE TABLE film (rating mpaa)")
		}
		a := newAgent(t, tools.Options{}, source)
		for _, c := range cases {
			a.wantHint(c[0], c[1])
		}
	})
}

func FuzzHintsAndAdvice(f *testing.F) {
	for _, seed := range []string{
		"SELECT c.nme FROM city c JOIN land USING (id)", `SELECT 1 FROM land WHERE country IN ("a", 'b') ORDER BY area LIMIT 1`,
		"WITH a(n) AS (SELECT area / 2 FROM land) SELECT m FROM a", "SELECT TOP (3) * FROM Order Details", "SELECT id FROM city, land", "SELECT x.y FROM main.lnad",
	} {
		corpus.Add(f, seed)
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(strings.Join(adviceTables, ";")); err != nil {
		f.Fatal(err)
	}
	all, err := tools.New([]tools.Source{reader(db)}, tools.Options{Timeout: time.Second})
	if err != nil {
		f.Fatal(err)
	}
	runQuery := all[slices.IndexFunc(all, func(t *tools.Tool) bool { return t.Name() == "run_query" })]
	f.Fuzz(func(t *testing.T, query string) {
		if text, _ := runQuery.Call(t.Context(), object("sql", query)); envelopetest.Decode(t, text).ErrorCode == envelope.InternalError {
			t.Fatal(text)
		}
	})
}
