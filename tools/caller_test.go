package tools_test

import (
	"bytes"
	"log/slog"
	"regexp"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

func shopAndPayroll(t *testing.T, o tools.Options) []*tools.Tool {
	return withQueries(t, o, []tools.Source{writer(memory(t)), {Name: "payroll", DB: memory(t)}},
		tools.Query{Name: "salaries", Datasource: "payroll", SQL: "SELECT id FROM t WHERE id > ?", Parameters: []tools.Parameter{{Name: "after", Type: "integer"}}},
		tools.Query{Name: "clear", Datasource: "shop", SQL: "DELETE FROM t", Writes: true})
}

func offeredTo(t *testing.T, ts []*tools.Tool, c tools.Caller) []*tools.Tool {
	t.Helper()
	offered, err := tools.For(ts, c)
	if err != nil {
		t.Fatal(err)
	}
	return offered
}

func TestCallerIsOfferedOnlyWhatItMayUse(t *testing.T) {
	t.Parallel()
	ts := shopAndPayroll(t, tools.Options{Lean: true})
	const reading = "list_all_tables get_tables_schema preview_table run_query"
	for want, c := range map[string]tools.Caller{
		"list_all_datasources " + reading + " execute_sql salaries clear": {Name: "ada", AllowWrites: true},
		"list_all_datasources " + reading + " salaries":                   {Name: "ada"},

		reading:               {Name: "ada", Sources: []string{"SHOP"}},
		reading + " salaries": {Name: "ada", Sources: []string{"payroll"}, AllowWrites: true},
		"salaries":            {Name: "ada", Tools: []string{"salaries"}},
		"":                    {Name: "ada", Sources: []string{}},
	} {
		var names []string
		for _, tool := range offeredTo(t, ts, c) {
			names = append(names, tool.Name())
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%+v is offered %q, want %q", c, got, want)
		}
	}
	for want, c := range map[string]tools.Caller{
		"needs a name":                   {},
		`no source "shops"`:              {Name: "ada", Sources: []string{"shop", "shops"}},
		`no tool "query"`:                {Name: "ada", Tools: []string{"query"}},
		"clear writes":                   {Name: "ada", Tools: []string{"clear"}},
		"salaries runs on a source that": {Name: "ada", Sources: []string{"shop"}, Tools: []string{"salaries"}},
		`no boundary on source "shop"`:   {Name: "ada", Role: "analyst"},
		`no boundary on source "payroll`: {Name: "ada", Sources: []string{"payroll"}, Settings: map[string]string{"app.tenant": "eu"}},
	} {
		if _, err := tools.For(ts, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func TestCallerInTheContextCanOnlyLoseRights(t *testing.T) {
	t.Parallel()
	ts := shopAndPayroll(t, tools.Options{})
	bob := tools.Caller{Name: "bob", Sources: []string{"shop"}}
	byContext, bound := agentOf(t, ts), agentOf(t, offeredTo(t, ts, bob))
	byContext.ctx, bound.ctx = tools.WithCaller(t.Context(), bob), tools.WithCaller(t.Context(), tools.Caller{Name: "ada", AllowWrites: true})
	for _, a := range []agent{byContext, bound} {
		a.wantRows("list_all_datasources", "", `[["shop","sqlite",false,null]]`)
		a.want("execute_sql", "DELETE FROM t", envelope.ReadOnlyViolation)
		if e := a.want("run_query", object("datasource", "payrol", "sql", "SELECT 1"), envelope.DatasourceNotFound); strings.Contains(e.Summary, "payroll") {
			t.Errorf("the hint names a source of others: %s", e.Summary)
		}
	}
	byContext.want("clear", "", envelope.PermissionDenied, "the caller may not")
	byContext.want("salaries", `{"after":0}`, envelope.PermissionDenied)
	byContext.wantUntouched()
	for _, c := range []tools.Caller{{}, {Name: "eve", Role: "analyst"}, {Name: "eve", Tools: []string{}}, {Name: "eve", Sources: []string{"none"}}} {
		byContext.ctx = tools.WithCaller(t.Context(), c)
		byContext.want("run_query", object("datasource", "shop", "sql", "SELECT 1"), envelope.PermissionDenied)
	}
}

func TestAuditRecordHasTheCallerAndTheRows(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	a := agentOf(t, shopAndPayroll(t, tools.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}))
	a.ctx = tools.WithCaller(t.Context(), tools.Caller{Name: "ada\nlevel=ERROR", AllowWrites: true, Tools: []string{"salaries", "clear"}})
	a.call("salaries", `{"after":1}`)
	a.call("clear", "")
	a.call("run_query", "SELECT 1")
	const want = `tool=salaries caller="ada\nlevel=ERROR" datasource=payroll sql="SELECT id FROM t WHERE id > ?" arguments="{\"after\":1}" success=true rows=2
tool=clear caller="ada\nlevel=ERROR" datasource=shop sql="DELETE FROM t" success=true rows=0 rowsAffected=3
tool=run_query caller="ada\nlevel=ERROR" success=false errorCode=PERMISSION_DENIED rows=0
`
	if got := regexp.MustCompile(`time=.*call" | bytes=.*`).ReplaceAllString(log.String(), ""); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAuditRecordLeavesOutSecretArguments(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	a := agentOf(t, withQueries(t, tools.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}, []tools.Source{reader(memory(t))},
		tools.Query{Name: "a", SQL: "SELECT ? AS password", Parameters: []tools.Parameter{{Name: "v", Type: "string"}}},
		tools.Query{Name: "b", SQL: "SELECT json_extract('{}', ?)", Parameters: []tools.Parameter{{Name: "newPassword", Type: "string"}}}))
	a.call("a", `{"v":"hunter2"}`)
	if failure := a.call("b", `{"newPassword":"hunter2"}`); strings.Contains(log.String()+failure, "hunter2") || strings.Count(log.String(), "xxxxx") < 2 {
		t.Errorf("answered %s, and logged\n%s", failure, &log)
	}
}

func TestPostgreSQLHoldsEachCallToItsCallersRole(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		role := d.NewRole(t)
		user, account := d.NewAccount(t)
		const odd = `'; RESET ROLE; --\ $1 é`
		d.Exec(t, "GRANT "+role+" TO "+user, "GRANT CREATE ON SCHEMA public TO "+role,
			"CREATE TABLE notes (tenant text, body text, private text)", "CREATE TABLE salaries (amount int)", "GRANT SELECT ON salaries TO "+user,
			"INSERT INTO notes VALUES ('eu', 'a'), ('us', 'b'), ($x$"+odd+"$x$, 'c')", "GRANT SELECT (tenant, body), INSERT ON notes TO "+role,
			"ALTER TABLE notes ENABLE ROW LEVEL SECURITY", "CREATE POLICY own ON notes USING (tenant = current_setting('app.tenant', true))")
		for _, driver := range []string{"pgx", "pgx+json"} {
			db := account.Open(t, driver)
			db.SetMaxOpenConns(1)
			ts := withQueries(t, tools.Options{}, []tools.Source{writer(db)}, tools.Query{Name: "bodies", SQL: "SELECT body FROM notes"})
			as := func(tenant string) agent {
				return agentOf(t, offeredTo(t, ts, tools.Caller{Name: "ada", Role: role, Settings: map[string]string{"app.tenant": tenant}, AllowWrites: true}))
			}
			as("us").wantRows("bodies", "", `[["b"]]`)
			as(odd).wantRows("run_query", "SELECT body FROM notes", `[["c"]]`)
			a := as("eu")
			a.wantRows("preview_table", `{"table":"notes"}`, `[["eu","a"]]`)
			told := a.call("list_all_tables", "") + a.call("list_all_tables", `{"search":"amount"}`) + a.call("get_tables_schema", `{"tables":["notes"]}`) +
				a.call("run_query", "SELECT * FROM salarie") + a.call("preview_table", `{"table":"salarie"}`)
			if strings.Contains(told, "salaries") || strings.Contains(told, "private") {
				t.Errorf("the caller is told of what it cannot read: %s", told)
			}
			for _, sql := range []string{
				"SELECT * FROM salaries", "INSERT INTO notes VALUES ('us', 'x')", "RESET ROLE", "SET LOCAL app.tenant = 'us'",
				"SELECT set_config('app.tenant', 'us', true), * FROM notes", "UPDATE pg_settings SET setting = 'none' WHERE name = 'role'",
				"DO $$ BEGIN RESET ROLE; END $$", "CALL p()", "CREATE FUNCTION f() RETURNS void LANGUAGE sql AS 'RESET ROLE'",
			} {
				if _, err := a.tools["execute_sql"].Run(t.Context(), sql); err == nil {
					t.Errorf("%s ran", sql)
				}
			}
			a.want("execute_sql", "INSERT INTO notes SELECT 'eu', 'x' WHERE false", "")
			var left string
			if err := db.QueryRow("SELECT current_user || coalesce(current_setting('app.tenant', true), '')").Scan(&left); err != nil || left != user {
				t.Errorf("the connection is left with %q (%v)", left, err)
			}
			stranger := agentOf(t, offeredTo(t, ts, tools.Caller{Name: "eve", Role: "pg_monitor"}))
			stranger.want("run_query", "SELECT 1", envelope.PermissionDenied)
		}
	}, "postgres")
}
