package tools_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	seam "github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

var secrets = &tools.Hidden{Tables: []string{"API_*", "user*"}, Columns: []string{"people.ssn", "*.password", "*.table_name"}}

// exposureCase is a way to set up grants, with a probe that tries to read something
// hidden. The server's answer to the probe is the truth that the check is held to.
type exposureCase struct {
	name, setUp, probe string
	exposed            bool
}

var commonExposures = []exposureCase{
	{"nothing", "GRANT SELECT ON plain TO {user}", "SELECT ssn FROM people", false},
	{"other columns", "GRANT SELECT (id, name) ON people TO {user}", "SELECT ssn FROM people", false},
	{"only inserts", "GRANT INSERT ON api_keys TO {user}", "SELECT k FROM api_keys", false},
	{"table", "GRANT SELECT ON people TO {user}", "SELECT ssn FROM people", true},
	{"column", "GRANT SELECT (id, ssn) ON people TO {user}", "SELECT ssn FROM people", true},
	{"column of a hidden table", "GRANT SELECT (k) ON api_keys TO {user}", "SELECT k FROM api_keys", true},
	{"role", "GRANT SELECT ON people TO {role}; GRANT {role} TO {user}", "SET ROLE {role}; SELECT ssn FROM people", true},
	{"harmless view", "{view} v AS SELECT p.id, q.ssn FROM people p JOIN plain q ON p.id = q.id; GRANT {read} ON v TO {user}", "SELECT ssn FROM people", false},
	{"view", "{view} v AS SELECT p.ssn AS x FROM plain q JOIN people p ON p.id = q.id; GRANT {read} ON v TO {user}", "SELECT x FROM v", true},
	{"view that filters", "{view} v AS SELECT id FROM people WHERE ssn LIKE '1%'; GRANT {read} ON v TO {user}", "SELECT id FROM v", true},
	{"view that counts", "{view} v AS SELECT count(*) AS n FROM api_keys; GRANT {read} ON v TO {user}", "SELECT n FROM v", true},
	{"view of a subquery", "{view} v AS WITH c AS (SELECT ssn AS x FROM people) SELECT x FROM c; GRANT {read} ON v TO {user}", "SELECT x FROM v", true},
	{"view's own column", "{view} v AS SELECT name AS password FROM people; GRANT {read} ON v TO {user}", "SELECT password FROM v", true},
}

var postgresExposures = []exposureCase{
	{"public", "GRANT SELECT ON people TO PUBLIC", "SELECT ssn FROM people", true},
	{"owner", "ALTER TABLE api_keys OWNER TO {user}", "SELECT k FROM api_keys", true},
	{"all data", "GRANT pg_read_all_data TO {role}; GRANT {role} TO {user}", "SET ROLE {role}; SELECT k FROM api_keys", true},
	{"whole row", "CREATE VIEW v AS SELECT id, to_json(p) AS j FROM people p; GRANT SELECT ON v TO {user}", "SELECT j FROM v", true},
	{"another table's whole row", "CREATE VIEW v AS SELECT p.id, to_json(q) AS j FROM people p, plain q; GRANT SELECT ON v TO {user}", "SELECT ssn FROM people", false},
	{"view of a view", "CREATE VIEW w AS SELECT * FROM people; CREATE VIEW v AS SELECT ssn AS x FROM w; GRANT SELECT ON v TO {user}", "SELECT x FROM v", true},
	{"invoker's view", "CREATE VIEW v WITH (security_invoker) AS SELECT ssn AS x FROM people; GRANT SELECT ON v TO {user}", "SELECT x FROM v", false},
	{"stored invoker's view", "CREATE VIEW w WITH (security_invoker) AS SELECT ssn AS x FROM people; CREATE MATERIALIZED VIEW v AS TABLE w; GRANT SELECT ON v TO {user}", "SELECT x FROM v", true},
	{"closed schema", "CREATE SCHEMA s; CREATE TABLE s.api_log (k text); GRANT SELECT ON s.api_log TO {user}", "SELECT k FROM s.api_log", false},
	{"invoker's view of a closed schema", "CREATE SCHEMA s; CREATE TABLE s.api_log (k text); CREATE VIEW v WITH (security_invoker) AS TABLE s.api_log; GRANT SELECT ON s.api_log, v TO {user}", "SELECT k FROM v", true},
	{"child", "CREATE TABLE staff () INHERITS (people); GRANT SELECT ON staff TO {user}", "SELECT ssn FROM staff", true},
	{"parent", "CREATE TABLE log (k text) PARTITION BY LIST (k); CREATE TABLE api_log PARTITION OF log DEFAULT; GRANT SELECT ON log TO {user}", "SELECT k FROM log", true},
}

var mysqlExposures = []exposureCase{
	{"database", "GRANT SELECT ON {db}.* TO {user}", "SELECT ssn FROM people", true},
	{"all privileges", "GRANT ALL ON {db}.* TO {user}", "SELECT k FROM api_keys", true},
	{"view of a view", "{view} w AS SELECT ssn AS x FROM people; {view} v AS SELECT x FROM w; GRANT SELECT, SHOW VIEW ON v TO {user}; GRANT SELECT, SHOW VIEW ON w TO {user}", "SELECT x FROM v", true},
	{"invoker's view", "CREATE OR REPLACE SQL SECURITY INVOKER VIEW v AS SELECT ssn AS x FROM people; GRANT {read} ON v TO {user}", "SELECT x FROM v", false},
}

var hiddenSchema = []string{"CREATE TABLE people (id int, name text, ssn text)", "CREATE TABLE api_keys (k text)", "CREATE TABLE plain (id int, ssn text)"}

func TestGrantCheckAgreesWithTheServerAndItsFixWorks(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		admin := d.Open(t, d.Driver)
		mustExec(t, admin, hiddenSchema...)
		all, read := slices.Concat(commonExposures, mysqlExposures), "SELECT, SHOW VIEW"
		// newAccount returns an account without grants, and a way to get a connection in its own role.
		newAccount := func(t *testing.T) (string, func() *sql.DB) {
			user, account := d.NewAccount(t)
			return user, func() *sql.DB { return openOne(t, account) } // MySQL shows some changes only to a new one
		}
		if s.Engine == "postgres" {
			all, read = slices.Concat(commonExposures, postgresExposures), "SELECT"
			// A new connection is slow to read the catalog, so all cases share one. Grants go with their tables.
			user, account := d.NewAccount(t)
			db := openOne(t, account)
			newAccount = func(t *testing.T) (string, func() *sql.DB) {
				mustExec(t, admin, "DROP SCHEMA IF EXISTS public, s CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC;"+strings.Join(hiddenSchema, ";"))
				return user, func() *sql.DB {
					mustExec(t, db, "RESET ROLE")
					return db
				}
			}
		}
		for _, c := range all {
			t.Run(c.name, func(t *testing.T) {
				user, connect := newAccount(t)
				role := ""
				if strings.Contains(c.setUp, "{role}") {
					role = d.NewRole(t)
				}
				expand := func(sql string) []string {
					return strings.Split(strings.NewReplacer("{user}", user, "{role}", role, "{db}", d.Database, "{read}", read, "{view}", "CREATE OR REPLACE VIEW").Replace(sql), "; ")
				}
				mustExec(t, admin, expand("GRANT SELECT ON plain TO {user}; "+c.setUp)...)
				fix := wantExposed(t, connect(), expand(c.probe), c.exposed)
				if c.exposed {
					mustExec(t, admin, fix...)
					wantExposed(t, connect(), expand(c.probe), false)
					mustExec(t, connect(), "SELECT * FROM plain")
				}
			})
		}
	}, "postgres", "mariadb", "mysql")
}

// openOne returns a pool of one connection, which keeps what a statement sets.
func openOne(t *testing.T, d *dbtest.Database) *sql.DB {
	db := d.Open(t, d.Driver)
	db.SetMaxOpenConns(1)
	return db
}

// wantExposed returns the SQL that the check gives to fix what it finds.
func wantExposed(t *testing.T, db *sql.DB, probe []string, want bool) (fix []string) {
	t.Helper()
	findings, err := seam.For(engine.Of(db.Driver())).Grants.Exposed(t.Context(), db, catalog.NewHidden(secrets.Tables, secrets.Columns))
	if err != nil {
		t.Fatal(err)
	}
	findings = slices.DeleteFunc(findings, func(f seam.Finding) bool { return f.Level != seam.Problem })
	if err := tryAll(db, probe); (err == nil) != want || (len(findings) > 0) != want {
		t.Fatalf("want exposed %v; the probe gave %v, and the check found %+v", want, err, findings)
	}
	for _, f := range findings {
		fix = append(fix, f.Fix...)
	}
	return fix
}

func tryAll(db *sql.DB, statements []string) error {
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			return err
		}
	}
	return nil
}

func TestSourceIsServedOnlyOnceItsGrantsHide(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		user, account := d.NewAccount(t)
		d.Exec(t, append(hiddenSchema, "GRANT SELECT ON plain TO "+user, "GRANT SELECT ON people TO "+user)...)
		db := account.Open(t, d.Driver+"+json")
		db.SetMaxOpenConns(1)
		a := newAgent(t, tools.Options{}, tools.Source{Name: "shop", DB: db, Hidden: secrets})
		for tool, input := range map[string]string{"run_query": "SELECT 1", "execute_sql": "SELECT 1", "list_all_tables": "", "preview_table": `{"table":"plain"}`} {
			if e := a.want(tool, input, envelope.PermissionDenied, "rowjson check"); strings.Contains(e.Summary, "ssn") {
				t.Errorf("the model is told what is hidden: %s", e.Summary)
			}
		}
		d.Exec(t, "REVOKE SELECT ON people FROM "+user, "GRANT SELECT (id, name) ON people TO "+user)
		a.wantRows("run_query", "SELECT name FROM people", "[]")
		for _, query := range []string{"SELECT ssn FROM people", "SELECT * FROM people"} {
			a.want("run_query", query, envelope.PermissionDenied, "Name only the columns that may be read, and not *: id, name.")
		}
		if e := a.want("run_query", "SELECT * FROM plain, api_keys", envelope.PermissionDenied); strings.Contains(e.Summary, "Name only") {
			t.Errorf("a table that may not be read at all: %s", e.Summary)
		}

		super := newAgent(t, tools.Options{}, tools.Source{Name: "shop", DB: d.Open(t, d.Driver), Hidden: secrets})
		super.want("run_query", "SELECT 1", envelope.PermissionDenied, "rowjson check")
	}, "postgres", "mariadb", "mysql")
}

func TestPatternThatCouldHideNothingIsRefused(t *testing.T) {
	t.Parallel()
	for _, h := range []tools.Hidden{
		{Tables: []string{""}}, {Tables: []string{"a.b.c"}}, {Tables: []string{`"Audit".log`}}, {Tables: []string{"api_%"}},
		{Tables: []string{"a, b"}}, {Columns: []string{"people."}}, {Columns: []string{"people. ssn"}}, {Columns: []string{"a.b.c.d"}},
		{Tables: []string{"caf\xe9"}}, {Columns: []string{"caf\xe9"}},
	} {
		if _, err := tools.New([]tools.Source{{Name: "shop", DB: memory(t), Hidden: &h}}, tools.Options{}); err == nil || !strings.Contains(err.Error(), "must be") {
			t.Errorf("%q: error %v", h, err)
		}
	}
}

func TestHiddenNameThatMatchesNothingFailsTheCalls(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE payroll (pay int)", "CREATE TABLE notes (body text)")
		db := d.Open(t, s.Driver)
		if s.Engine != "sqlite" {
			_, account := d.NewAccount(t)
			db = account.Open(t, s.Driver)
		}
		hiding := func(h tools.Hidden) agent {
			return newAgent(t, tools.Options{}, tools.Source{Name: "shop", DB: db, Hidden: &h})
		}
		hiding(tools.Hidden{Tables: []string{"payroll notes"}}).want("run_query", "SELECT * FROM payroll", envelope.PermissionDenied, `"payroll notes", which matches nothing`)
		hiding(tools.Hidden{Columns: []string{"pay", "notes.bdy"}}).want("list_all_tables", "", envelope.PermissionDenied, `hide "notes.bdy", which`)
		a := hiding(tools.Hidden{Tables: []string{"NOTES", "later_*"}, Columns: []string{"pay"}})
		a.want("run_query", "SELECT 1", "")
		if s.Engine == "sqlite" {
			d.Exec(t, "ALTER TABLE payroll RENAME pay TO wage")
			a.want("run_query", "SELECT wage FROM payroll", envelope.PermissionDenied, `"pay", which matches nothing`)
		}
	}, "postgres", "sqlite")
}
