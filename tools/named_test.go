package tools_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

func withQueries(t *testing.T, o tools.Options, sources []tools.Source, queries ...tools.Query) []*tools.Tool {
	t.Helper()
	ts, err := tools.New(sources, o)
	for _, q := range queries {
		if err == nil {
			ts, err = tools.AddQuery(ts, q)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return ts
}

func TestNamedQueryBindsItsArguments(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		mustExec(t, db, "CREATE TABLE item (id bigint, name varchar(99), price decimal(8,2), sold boolean)")
		p := d.Placeholder
		a := agentOf(t, withQueries(t, tools.Options{MaxRows: 2, RequireLimit: true}, []tools.Source{writer(db)}, tools.Query{
			Name: "add", Writes: true, SQL: fmt.Sprintf("INSERT INTO item VALUES (%s, %s, %s, %s)", p(1), p(2), p(3), p(4)),
			Parameters: []tools.Parameter{
				{Name: "id", Type: "integer"}, {Name: "name", Type: "string", Default: json.RawMessage("null")},
				{Name: "price", Type: "number", Default: json.RawMessage("0.1")}, {Name: "sold", Type: "boolean", Default: json.RawMessage("false")},
			},
		}, tools.Query{
			Name: "find", SQL: "SELECT id, name FROM item /* ? $9 */ WHERE name <> '? $9' AND price = " + p(1) + " AND NOT sold ORDER BY id",
			Parameters: []tools.Parameter{{Name: "price", Type: "number"}},
		}))
		a.want("add", `{"id":"9007199254740993","name":"'); DROP TABLE item; -- \\","price":19.99}`, "", "1 row affected")
		a.want("add", `{"id":2.0,"name":"","price":"19.99"}`, "")
		a.want("add", `{"id":3,"name":"sold","price":19.99,"sold":true}`, "")
		a.wantRows("find", `{"price":19.99}`, `[[2,""],["9007199254740993","'); DROP TABLE item; -- \\"]]`)
		a.want("add", `{"id":4}`, "")
		a.wantRows("run_query", "SELECT name FROM item WHERE id = 4 AND price = 0.1 LIMIT 1", `[[null]]`)
		a.want("add", `{"id":5,"name":"x","price":19.99}`, "")
		a.want("find", `{"price":19.99}`, envelope.ResultTooLarge, "Give arguments that match less")
		a.want("find", `{"price":1,"nope":1}`, envelope.InvalidArgument, `It takes "price"`)
	})
}

func TestNamedQueryRefusesWrongArguments(t *testing.T) {
	t.Parallel()
	var queries []tools.Query
	for _, kind := range []string{"integer", "number", "string", "boolean"} {
		queries = append(queries, tools.Query{Name: kind, SQL: "SELECT ?", Parameters: []tools.Parameter{{Name: "v", Type: kind}}})
	}
	a := agentOf(t, withQueries(t, tools.Options{}, []tools.Source{reader(memory(t))}, queries...))
	for kind, values := range map[string][]string{
		"integer": {`1.5`, `"1 OR 1=1"`, `9223372036854775808`, `1e999999999`, `true`, `[1]`, `""`, `null`, `"0x10"`},
		"number":  {`"NaN"`, `1e999`, `1e-999`, `0.12345678901234567890123`, `9007199254740993`, `{}`, `"1/3"`},
		"string":  {`1`, `["a"]`, `null`, `"` + strings.Repeat("x", 1<<20+1) + `"`},
		"boolean": {`1`, `"yes"`},
	} {
		for _, value := range values {
			a.want(kind, `{"v":`+value+`}`, envelope.InvalidArgument, `"v"`)
		}
		a.want(kind, `SELECT 1`, envelope.InvalidArgument)
	}
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.String().Draw(r, "text")
		var got string
		if err := json.Unmarshal(a.want("string", object("v", text), "").Data[0].Rows[0][0], &got); err != nil || got != text {
			r.Fatalf("got %q (%v)", got, err)
		}
	})
}

func TestNamedQueryDescribesItself(t *testing.T) {
	t.Parallel()
	db := memory(t)
	ts := withQueries(t, tools.Options{}, []tools.Source{reader(db), {Name: "other", DB: db}}, tools.Query{
		Name: "some", Description: "Some rows.", Datasource: "other", SQL: "SELECT id FROM t WHERE id > $1 LIMIT ?2",
		Parameters: []tools.Parameter{{Name: "after", Type: "integer", Description: "An id"}, {Name: "n", Type: "integer", Default: json.RawMessage("1")}},
	})
	tool := ts[len(ts)-1]
	const want = `{"type":"object","properties":{"after":{"type":"integer","description":"An id"},"n":{"type":"integer","description":"Default: 1"}},"required":["after"]}`
	if got := string(tool.InputSchema()); got != want || tool.Description() != "Some rows." || !tool.ReadOnly() {
		t.Errorf("%q, read-only %v: %s", tool.Description(), tool.ReadOnly(), got)
	}
	agentOf(t, ts).wantRows("some", `{"after":1}`, "[[2]]")
}

func TestNamedQueryThatCannotWorkIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	unreachable, err := sql.Open("pgx", "")
	if err != nil {
		t.Fatal(err)
	}
	defer unreachable.Close()
	ts := withQueries(t, tools.Options{Lean: true}, []tools.Source{reader(memory(t)), {Name: "pg", DB: unreachable}})
	list := []tools.Parameter{{Name: "a", Type: "string[]"}}
	one, two := []tools.Parameter{{Name: "a", Type: "string"}}, []tools.Parameter{{Name: "a", Type: "string"}, {Name: "b", Type: "string"}}
	for want, q := range map[string]tools.Query{
		"the name must be":                          {Name: "a b"},
		"another tool has that name":                {Name: "list_all_schemas"},
		`"datasource" is required`:                  {Name: "q"},
		"does not allow writes":                     {Name: "q", Datasource: "shop", Writes: true},
		"must say so":                               {Name: "q", Datasource: "shop", SQL: "DELETE FROM t"},
		"second statement":                          {Name: "q", Datasource: "shop", SQL: "SELECT 1; SELECT 2"},
		"value number 2, but it has 1":              {Name: "q", Datasource: "shop", SQL: "SELECT ?, ?", Parameters: one},
		"value number 1, but it has 0":              {Name: "q", Datasource: "pg", SQL: "SELECT $1"},
		"value number 0":                            {Name: "q", Datasource: "pg", SQL: "SELECT $0"},
		"no SQLite placeholder for parameter 2":     {Name: "q", Datasource: "shop", SQL: "SELECT ?1, ?1, '?2'", Parameters: two},
		"no PostgreSQL placeholder for parameter 1": {Name: "q", Datasource: "pg", SQL: "SELECT ?, $2, $$ $1 $$", Parameters: two},
		"named placeholder":                         {Name: "q", Datasource: "shop", SQL: "SELECT :a", Parameters: one},
		"the type must be":                          {Name: "q", Datasource: "shop", SQL: "SELECT ?", Parameters: []tools.Parameter{{Name: "a", Type: "date"}}},
		"the default must be a string":              {Name: "q", Datasource: "shop", SQL: "SELECT ?", Parameters: []tools.Parameter{{Name: "a", Type: "string", Default: json.RawMessage("1")}}},
		"must stand alone in IN (?)":                {Name: "q", Datasource: "shop", SQL: "SELECT 1 IN (2, ?)", Parameters: list},
		"as = ANY($1)":                              {Name: "q", Datasource: "pg", SQL: "SELECT 'a' IN ($1)", Parameters: list},
		"the name is used twice":                    {Name: "q", Datasource: "shop", SQL: "SELECT ?, ?", Parameters: append(one, one...)},
	} {
		if _, err := tools.AddQuery(ts, q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func TestNamedQueryTakesLists(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		mustExec(t, db, "CREATE TABLE item (id bigint, name varchar(99), price decimal(8,2))")
		mustExec(t, db, `INSERT INTO item VALUES (1, 'a,b', 0.1), (2, 'say "}''', 2), (9007199254740993, 'NULL', 19.99)`)
		in, notIn := "IN (?)", "NOT IN (?)"
		if d.Engine == "postgres" {
			in, notIn = "= ANY($1)", "<> ALL($1)"
		}
		query := func(name, condition, kind string) tools.Query {
			return tools.Query{Name: name, SQL: "SELECT id FROM item WHERE " + condition + " AND id > " + d.Placeholder(2) + " ORDER BY id",
				Parameters: []tools.Parameter{{Name: "v", Type: kind}, {Name: "after", Type: "integer", Default: json.RawMessage("0")}}}
		}
		a := agentOf(t, withQueries(t, tools.Options{}, []tools.Source{reader(db)}, query("ids", "id "+in, "integer[]"),
			query("others", "id "+notIn, "integer[]"), query("names", "name "+in, "string[]"), query("prices", "price "+in, "number[]")))
		for _, c := range [][3]string{
			{"ids", `{"v":[1,"9007199254740993",9007199254740992]}`, `[[1],["9007199254740993"]]`},
			{"ids", `{"v":"[1,2]","after":1}`, `[[2]]`},
			{"ids", `{"v":[2` + strings.Repeat(",7", 999) + `]}`, `[[2]]`},
			{"ids", `{"v":[]}`, `[]`},
			{"others", `{"v":[],"after":1}`, `[[2],["9007199254740993"]]`},
			{"names", `{"v":["say \"}'","NULL","a","\\","') OR ('' = '"]}`, `[[2],["9007199254740993"]]`},
			{"names", `{"v":[]}`, `[]`},
			{"prices", `{"v":[0.1,2]}`, `[[1],[2]]`},
		} {
			a.wantRows(c[0], c[1], c[2])
		}
		for input, want := range map[string]string{
			`1`: "must be a list of integers", `[1,null]`: "number 2, that must not be null", `["1) OR (1"]`: "must be a whole number",
			`[1` + strings.Repeat(",1", 1000) + `]`: "the limit is 1000",
		} {
			a.want("ids", `{"v":`+input+`}`, envelope.InvalidArgument, want)
		}
		if got := string(a.tools["ids"].InputSchema()); !strings.Contains(got, `"v":{"type":"array","items":{"type":"integer"}}`) {
			t.Errorf("the schema is %s", got)
		}
	})
}

func TestNamedQueryReadsWithCall(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		db := d.Open(t, s.Driver+"+json")
		setUp, call := []string{"CREATE PROCEDURE twice(n int) SELECT 2 * n", "CREATE PROCEDURE store() INSERT INTO w VALUES (1)"}, "CALL twice(?)"
		if s.Engine == "postgres" {
			setUp = []string{"CREATE PROCEDURE twice(INOUT n int) LANGUAGE sql AS 'SELECT 2 * n'", "CREATE PROCEDURE store() LANGUAGE sql AS 'INSERT INTO w VALUES (1)'"}
			call = "CALL twice($1)"
		}
		for _, statement := range append([]string{"CREATE TABLE w (n int)"}, setUp...) {
			mustExec(t, db, statement)
		}
		a := agentOf(t, withQueries(t, tools.Options{}, []tools.Source{reader(db)},
			tools.Query{Name: "twice", SQL: call, Parameters: []tools.Parameter{{Name: "n", Type: "integer"}}}, tools.Query{Name: "store", SQL: "CALL store()"}))
		a.wantRows("twice", `{"n":21}`, `[[42]]`)
		a.want("store", `{}`, envelope.ReadOnlyViolation)
		a.want("run_query", "CALL twice(1)", envelope.ReadOnlyViolation)
		a.wantRows("run_query", "SELECT count(*) FROM w", `[[0]]`)
	}, "postgres", "mariadb", "mysql")
}
