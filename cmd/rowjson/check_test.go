package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

// runCheckCommand returns the report and the SQL in it. The report must hold each
// of lines, and its exit status must say whether it has a problem.
func runCheckCommand(t *testing.T, args []string, lines ...string) (report string, fix []string) {
	t.Helper()
	p := command(t, append([]string{"check"}, args...)...)
	status := exitStatus(p.Run())
	report = p.stdout.String()
	if want := min(1, strings.Count(report, "\n  problem")); status != want || strings.Contains(report, "hunter2") {
		t.Errorf("exit status %d, for\n%s", status, report)
	}
	for _, line := range lines {
		if !regexp.MustCompile(line).MatchString(report) {
			t.Errorf("no %q in\n%s", line, report)
		}
	}
	for _, match := range regexp.MustCompile(`(?m)^ {13}(.*);$`).FindAllStringSubmatch(report, -1) {
		fix = append(fix, match[1])
	}
	return report, fix
}

func TestCheckFindsEachProblemAndItsSQLFixesIt(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		role := d.NewRole(t)
		user, account := d.NewAccount(t)
		d.Exec(t, "CREATE TABLE people (id int, ssn text)", "CREATE TABLE notes (id int)", "CREATE VIEW ids AS SELECT id FROM notes",
			"GRANT SELECT, INSERT, UPDATE (id) ON people TO "+user, "GRANT SELECT ON ids TO "+user, "GRANT DELETE ON notes TO "+role, "GRANT "+role+" TO "+user)
		config := fmt.Sprintf("sources: [{name: shop, url: %q, hideColumns: [ssn]}]\nqueries:\n- {name: one, sql: 'SELECT id FROM people WHERE id = %s', parameters: [{name: id, type: integer}]}\n", account.URL, s.Placeholder(1))
		found := []string{`ok +TLS: `, `ok +version: .*\d`, `problem +writes: .*(notes.*people|people.*notes)`, `problem +hidden: .*people.*ssn`, `ok +query one: it prepares`}
		if s.Engine == "postgres" {
			other := d.NewRole(t)
			d.Exec(t, "ALTER TABLE notes ENABLE ROW LEVEL SECURITY", "ALTER ROLE "+other+" BYPASSRLS", "ALTER ROLE "+role+" CREATEROLE", "GRANT pg_read_server_files TO "+user, "GRANT SELECT (id) ON people TO "+other)
			config += "callers: [{name: ada, token: a, role: " + other + "}, {name: bob, token: b}]"
			var unbounded bool
			check(t, d.Open(t, s.Driver).QueryRow("SELECT current_setting('server_version_num')::int < 160000").Scan(&unbounded))
			if unbounded {
				found = append(found, `problem +account: .*CREATEROLE`)
			}
			found = append(found, `problem +role \w+: the account cannot take it`, `problem +query one as \w+: permission denied`, `warning +settings: `,
				`problem +row-level security: role \w+ bypasses it by BYPASSRLS`, `problem +row-level security: the account bypasses it through the view public.ids`,
				`problem +account: .*pg_read_server_files`)
		} else {
			d.Exec(t, "GRANT FILE ON *.* TO "+user)
			found = append(found, `problem +account: .*FILE`, "warning +hidden: what these views read cannot be seen: .*`ids`")
		}
		args := []string{"--config", writeConfig(t, config)}
		first, fix := runCheckCommand(t, args, found...)
		if again, _ := runCheckCommand(t, args); again != first {
			t.Errorf("the first check changed something:\n%s\n%s", first, again)
		}
		runCheckCommand(t, append(args, "--allow-writes"), `ok +writes: the account can write to`)
		d.Exec(t, fix...)
		runCheckCommand(t, args, `ok +writes: the account cannot write`, `ok +hidden: `, "\n0 problems, 0 warnings\n$")

		runCheckCommand(t, []string{"--db", "admin=" + d.URL, "--db", "wrong=" + d.As(user, "hunter22").URL}, `problem +account: \S+ is a superuser`, "source wrong\n +problem +connection: ")
	}, "postgres", "mariadb", "mysql")
}

func TestCheckPreparesNamedQueriesAndRunsNone(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE t (id int)")
		config := writeConfig(t, fmt.Sprintf(`sources: [{name: shop, url: %q, allowWrites: true}]
queries:
- {name: add, sql: 'INSERT INTO t VALUES (%s)', writes: true, parameters: [{name: id, type: integer}]}
- {name: typo, sql: SELECT di FROM t}
- {name: count, sql: SELECT count(*) FROM t, parameters: []}`, d.URL, s.Placeholder(1)))
		runCheckCommand(t, []string{"--config", config}, `ok +query add: it prepares`, `problem +query typo: .*di`)
		add, count := command(t, "call", "--config", config, "add", `{"id":1}`), command(t, "call", "--config", config, "count")
		check(t, add.Run())
		check(t, count.Run())
		if !strings.Contains(count.stdout.String(), `"rows":[[1]]`) {
			t.Errorf("after one call: %s", &count.stdout)
		}
	}, "postgres", "mariadb", "mysql", "sqlite", "trino")
}

func TestCheckFindsMisspeltPatternsAndQueriesOfHiddenThings(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE people (id int, ssn text)", "CREATE TABLE api_keys (k text)")
		account := d
		if !s.InProcess() {
			var user string
			user, account = d.NewAccount(t)
			d.Exec(t, "GRANT SELECT (id) ON people TO "+user)
		}
		config := writeConfig(t, fmt.Sprintf(`sources: [{name: shop, url: %q, hideTables: [API_*, api_kyes], hideColumns: [people.ssn, people.snn]}]
queries:
- {name: ids, sql: 'SELECT id FROM people WHERE id > %[2]s', parameters: [{name: id, type: integer}]}
- {name: all, sql: 'SELECT * FROM people WHERE id > %[2]s', parameters: [{name: id, type: integer}]}
- {name: keys, sql: SELECT count(*) FROM api_keys}`, account.URL, s.Placeholder(1)))
		report, _ := runCheckCommand(t, []string{"--config", config}, `ok +hidden: `, `ok +query ids: `, `problem +query all: `, `problem +query keys: `)
		want := `["api_kyes" "people.snn"]`
		if s.Driver == "mysql" { // which does not show an account what it may not read
			want = "[]"
		}
		if got := strings.ReplaceAll(fmt.Sprint(regexp.MustCompile(`\S+ matches nothing`).FindAllString(report, -1)), " matches nothing", ""); got != want {
			t.Errorf("the report warns of %s, want %s:\n%s", got, want, report)
		}
	})
}

func TestCheckSaysWhetherASQLiteFileCanBeWritten(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		runCheckCommand(t, []string{"--db", "a=" + d.URL, "--db", "b=" + d.URL + "?mode=ro"}, `(?s)source a.*warning +writes: .*add mode=ro.*source b.*ok +writes: .*only for reading`)
		runCheckCommand(t, []string{"--db", "a=" + d.URL, "--db", "b=" + d.URL + "?mode=ro", "--allow-writes"}, `(?s)source a.*ok +writes: .*source b.*warning +writes: .*only for reading`)
	}, "sqlite")
}

func TestCheckTriesEachCallersSettings(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		_, account := s.NewDatabase(t).NewAccount(t)
		config := writeConfig(t, fmt.Sprintf(`sources: [{name: shop, url: %q}]
callers:
- {name: ada, token: a, settings: {app.tenant: eu}}
- {name: bob, token: b, settings: {tenant: eu}}`, account.URL))
		runCheckCommand(t, []string{"--config", config}, `problem +settings of bob: .*"tenant"`, "\n1 problem, ")
	}, "postgres")
}

func TestCheckTriesTheSettingsThatTokensWillFill(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		_, account := s.NewDatabase(t).NewAccount(t)
		issuer, _ := startIssuer(t, "mcp")
		config := writeConfig(t, fmt.Sprintf(`sources: [{name: shop, url: %q}]
oidc:
  issuer: %s
  audience: mcp
  settings: {app.tenant: a, TimeZone: b, work_mem: c, search_path: d, tenant: e, log_statement: f}`, account.URL, issuer))
		runCheckCommand(t, []string{"--config", config}, `problem +settings of oidc: .*"tenant"`, `problem +settings of oidc: permission denied.*"log_statement"`, `ok +issuer: `, "\n2 problems, ")
	}, "postgres")
}

func TestCheckFetchesTheIssuersKeys(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		realm, isConfiguration := strings.CutSuffix(r.URL.Path, "/.well-known/openid-configuration")
		switch issuer := "http://" + r.Host + realm; {
		case realm == "/missing", r.URL.Path == "/lost/keys":
			http.NotFound(w, r)
		case realm == "/bare":
			fmt.Fprintf(w, `{"issuer":%q}`, issuer)
		case isConfiguration:
			fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%q}`, issuer, issuer+"/keys")
		default:
			fmt.Fprint(w, `{"keys":[]}`)
		}
	}))
	defer server.Close()
	working, _ := startIssuer(t, "mcp")
	for issuer, want := range map[string]string{
		working:                 `ok +issuer: `,
		server.URL + "/missing": `problem +issuer: 404`,
		server.URL + "/bare":    `problem +issuer: .*no jwks_uri`,
		server.URL + "/lost":    `problem +issuer: its keys cannot be fetched: .*404`,
		server.URL + "/empty":   `problem +issuer: .*holds no keys`,
	} {
		runCheckCommand(t, []string{"--config", writeConfig(t, "oidc: {audience: mcp, issuer: '"+issuer+"'}")}, want)
	}
}

func TestCheckTriesAQueryOnlyAsThoseWhoAreOfferedIt(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		reader, writer := d.NewRole(t), d.NewRole(t)
		user, account := d.NewAccount(t)
		both := reader + ", " + writer
		d.Exec(t, "CREATE SCHEMA eu", "CREATE TABLE eu.t (id int)", "GRANT USAGE ON SCHEMA eu TO "+both, "GRANT SELECT ON eu.t TO "+both,
			"GRANT INSERT ON eu.t TO "+writer, "GRANT "+both+" TO "+user)
		config := writeConfig(t, fmt.Sprintf(`sources: [{name: shop, url: %q, allowWrites: true}]
queries:
- {name: ids, sql: SELECT id FROM t}
- {name: add, sql: INSERT INTO eu.t VALUES (1), writes: true}
- {name: spare, sql: SELECT 1}
tools: [ids, add]
callers:
- {name: ada, token: a, role: %[2]s, settings: {search_path: eu}}
- {name: bob, token: b, role: %[3]s, settings: {search_path: eu}, allowWrites: true}
- {name: eve, token: e, role: %[3]s, settings: {search_path: us}}`, account.URL, reader, writer))
		runCheckCommand(t, []string{"--config", config}, `ok +query ids as `+reader, `ok +query add as `+writer, `warning +query spare: no caller`,
			`problem +query ids as `+writer+`: .* does not exist.*settings of eve`, "\n1 problem, ")
	}, "postgres")
}

func TestCheckPrintsTheGrantsThatAQueryLacks(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		user, account := d.NewAccount(t)
		d.Exec(t, "CREATE TABLE people (id int, name text, ssn text)", "CREATE TABLE api_keys (k text)", "CREATE TABLE log (id serial, what text)",
			"CREATE TABLE old (id int)", "CREATE VIEW numbers AS SELECT ssn AS n FROM people", "GRANT SELECT (id) ON people TO "+user)
		config := fmt.Sprintf(`sources: [{name: shop, url: %q, allowWrites: true, hideTables: [api_keys], hideColumns: [people.ssn]}]
queries:
- {name: ssn, sql: SELECT ssn FROM people}
- {name: all, sql: SELECT * FROM people}
- {name: keys, sql: SELECT count(*) FROM api_keys}
- {name: view, sql: SELECT n FROM numbers}
- {name: names, sql: SELECT p.name FROM people p}
- {name: add, sql: INSERT INTO log (what) VALUES ('x'), writes: true}
- {name: purge, sql: DELETE FROM old, writes: true}
`, account.URL)
		served := []string{"names", "add", "purge"}
		if s.Engine == "postgres" {
			d.Exec(t, `CREATE SCHEMA "Far"`, `CREATE TABLE "Far".a ("Id" int, b int)`, "CREATE TABLE c (n int)", "CREATE TABLE u (n int, m int)")
			config += `- {name: join, sql: 'WITH w AS (SELECT count(*) FROM C) SELECT a.* FROM w, "Far".a JOIN people ON id = "Id"'}
- {name: bump, sql: UPDATE u SET n = n + 1, writes: true}`
			served = append(served, "join", "bump")
		}
		args := []string{"--config", writeConfig(t, config)}
		_, fix := runCheckCommand(t, args)
		d.Exec(t, fix...)
		if report, fix := runCheckCommand(t, args, `ok +hidden: `, `problem +query ssn: `, `problem +query all: `, `problem +query keys: `, "\n4 problems, "); fix != nil {
			t.Errorf("the report would grant what is hidden:\n%s", report)
		}
		for _, name := range served {
			if p := command(t, "call", args[0], args[1], name); p.Run() != nil {
				t.Errorf("after %q: %s", fix, &p.stdout)
			}
		}
	}, "postgres", "mariadb", "mysql")
}
