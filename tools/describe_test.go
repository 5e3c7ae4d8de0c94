package tools_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rowjson/rowjson/envelope"
	seam "github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/notes"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

// values returns the values cell of each column of a table that has one, and the summary.
func (a agent) values(table string) (values map[string]string, summary string) {
	a.t.Helper()
	e := a.want("get_tables_schema", object("tables", table), "")
	values = map[string]string{}
	for _, row := range e.Data[0].Rows {
		if cell := string(row[5]); cell != "null" {
			values[strings.Trim(string(row[0]), `"`)] = cell
		}
	}
	return values, e.Summary
}

func TestDescriptionShowsValuesToThoseWhoMayReadRows(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		enum := map[string]string{"postgres": "size", "sqlite": "text"}[s.Engine]
		switch s.Engine {
		case "postgres":
			d.Exec(t, "CREATE TYPE size AS ENUM ('s', 'm', 'l')")
		case "mysql", "mariadb":
			enum = "enum('s', 'm', 'l')"
		}
		var rows []string
		for i := range 26 {
			rows = append(rows, fmt.Sprintf("(%d, '%s', 'n%[1]d', '2024-01-%02[3]d', 's', 'hunter2', 'k', '%[4]s')", i, []string{"Côte d''Ivoire", "USA"}[i%2], i+2, strings.Repeat("x", 200*(i/25))))
		}
		d.Exec(t, "CREATE TABLE p (id integer, country varchar(20), name text, born date, size "+enum+", password_hash text, apiKey text, essay text)",
			"INSERT INTO p VALUES "+strings.Join(rows, ","), "INSERT INTO p (id) VALUES (99)",
			"CREATE VIEW few AS SELECT name FROM p WHERE id > 0", "CREATE TABLE api_tokens AS SELECT country AS content FROM p")
		db := d.Open(t, s.Driver)
		a := newAgent(t, tools.Options{SampleValues: true}, reader(db))
		got, summary := a.values("p")
		want := map[string]string{"country": `["Côte d'Ivoire","USA"]`, "born": `{"min":"2024-01-02","max":"2024-01-27"}`, "size": `["s"]`}
		if diff := cmp.Diff(want, got); diff != "" || summary != "1 table" {
			t.Errorf("%s (-want +got):\n%s", summary, diff)
		}
		var names []string
		if got, _ := a.values("few"); json.Unmarshal([]byte(got["name"]), &names) != nil || len(names) != 25 {
			t.Errorf("of 25 values, got %s", got)
		}
		schemaOnly := a
		schemaOnly.ctx = tools.WithCaller(t.Context(), tools.Caller{Name: "ada", Tools: []string{"get_tables_schema"}})
		for why, c := range map[string]struct {
			agent
			table string
		}{"a table of secrets": {a, "api_tokens"}, "by default": {newAgent(t, tools.Options{}, reader(db)), "p"}, "without run_query": {schemaOnly, "p"}} {
			if got, _ := c.values(c.table); len(got) > 0 {
				t.Errorf("%s: got %s", why, got)
			}
		}
	})
}

func TestSampleIsBoundedAndNeverFailsTheCall(t *testing.T) {
	t.Parallel()
	db := memory(t)
	const endless = "WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c) SELECT CAST(n % 2 AS text) AS bit FROM c"
	mustExec(t, db, "CREATE VIEW endless AS "+endless, "CREATE VIEW slow AS "+endless+" WHERE n < 0")
	got, summary := newAgent(t, tools.Options{SampleValues: true}, reader(db)).values("endless")
	if got["bit"] != `["0","1"]` || !strings.Contains(summary, "main.endless are those of the first rows, and may be incomplete") {
		t.Errorf("got %s: %s", got, summary)
	}
	newAgent(t, tools.Options{SampleValues: true, Timeout: 1500 * time.Millisecond}, reader(db)).
		want("get_tables_schema", `{"tables":["slow","t"]}`, "", "2 tables. No values could be sampled from main.slow.")
}

func TestSampleIsReadAsTheCaller(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		role := d.NewRole(t)
		d.Exec(t, "CREATE TABLE o (tenant text)", "INSERT INTO o VALUES ('us'), ('them')", "ALTER TABLE o ENABLE ROW LEVEL SECURITY",
			"CREATE POLICY own ON o USING (tenant = 'us')", "GRANT SELECT ON o TO "+role)
		a := newAgent(t, tools.Options{SampleValues: true}, reader(d.Open(t, s.Driver)))
		a.ctx = tools.WithCaller(t.Context(), tools.Caller{Name: "ada", Role: role})
		if got, _ := a.values("o"); got["tenant"] != `["us"]` {
			t.Errorf("got %s", got)
		}
	}, "postgres")
}

func TestDescriptionHasNotesJoinsAndReferrers(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		db := newChain(t, s).Open(t, s.Driver)
		source := annotated(reader(db))
		got := newAgent(t, tools.Options{}, source).want("get_tables_schema", `{"tables":["payment","rental","stock"]}`, "").Data
		payment, rental, stock := got[0], got[1], got[2]
		join := []envelope.ForeignKey{{Columns: []string{"loan"}, Schema: rental.Schema, Table: "rental", References: []string{"id"}}}
		if payment.Comment != "Refunds included." || string(payment.Rows[1][4]) != `"Revenue, in cents."` || !cmp.Equal(payment.Joins, join) || payment.ForeignKeys != nil {
			t.Errorf("payment is %+v", payment)
		}
		if rental.Joins != nil || !slices.Equal(rental.ReferencedBy, []string{"payment"}) || !slices.Equal(stock.ReferencedBy, []string{"rental"}) {
			t.Errorf("rental is %+v, and stock %+v", rental, stock)
		}
		if film := newAgent(t, tools.Options{}, source).want("get_tables_schema", `{"tables":["film"]}`, "").Data[0]; !slices.Equal(film.ReferencedBy, []string{"stock"}) {
			t.Errorf("film is referenced by %q", film.ReferencedBy)
		}

		set, err := notes.Parse(source.Notes, source.Joins)
		if err != nil {
			t.Fatal(err)
		}
		problems, err := set.Unmatched(t.Context(), seam.For(engine.Of(db.Driver())).Catalog(), db)
		if err != nil || len(problems) != 3 || slices.ContainsFunc(problems, func(p string) bool { return !strings.Contains(p, "absent") }) {
			t.Errorf("unmatched: %q, %v", problems, err)
		}
	})
}

func tableNames(e envelope.Envelope) (names []string) {
	for _, r := range e.Data {
		names = append(names, r.Table)
	}
	return names
}

func TestDescriptionGivesTheTablesThatItCan(t *testing.T) {
	t.Parallel()
	db := memory(t)
	mustExec(t, db, "CREATE TABLE film (a)", "CREATE TABLE actor (a)", `CREATE TABLE "a,b" (a)`, "CREATE VIEW long AS SELECT '"+strings.Repeat("x", 900)+"' AS a")
	a := newAgent(t, tools.Options{MaxBytes: 800}, reader(db))
	for _, c := range [][3]string{
		{`["film","movies"]`, "film", `1 table. Table "movies" does not exist`},
		{`"film,actor"`, "film actor", "2 tables"},
		{`["main.film, \"actor\""]`, "film actor", "2 tables"},
		{`"['film', 'actr']"`, "film", `Did you mean "actor"?`},
		{`"a,b"`, "a,b", "1 table"},
		{`["long","film","actor"]`, "film actor", "2 tables. Left out to fit the size limit, so ask for them in another call: main.long."},
	} {
		if got := strings.Join(tableNames(a.want("get_tables_schema", `{"tables":`+c[0]+`}`, "", c[2])), " "); got != c[1] {
			t.Errorf("%s: got %s", c[0], got)
		}
	}
	a.want("get_tables_schema", `{"tables":["movies"]}`, envelope.TableNotFound)
	a.want("get_tables_schema", `{"tables":["mian.main.film"]}`, envelope.DatabaseNotFound, `Did you mean "main"?`)
	a.want("get_tables_schema", `{"tables":["long"]}`, envelope.ResultTooLarge, "Not even one table fitted")
	a.want("preview_table", `{"table":"film,actor"}`, envelope.TableNotFound)

	const both = `{"tables":["film","long"]}`
	size := len(newAgent(t, tools.Options{}, reader(db)).call("get_tables_schema", both))
	newAgent(t, tools.Options{MaxBytes: size}, reader(db)).want("get_tables_schema", both, "", "2 tables")
	newAgent(t, tools.Options{MaxBytes: size - 1}, reader(db)).want("get_tables_schema", both, "", "1 table. Left out")
}
