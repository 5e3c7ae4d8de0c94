package postgres_test

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

func TestNoToolGivesACredentialOrAnEarlierCallsValue(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE FOREIGN DATA WRAPPER w", "CREATE SERVER s FOREIGN DATA WRAPPER w", "CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (password 'hunter2')",
			"CREATE USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (password 'hunter3')",
			"CREATE SCHEMA admin", "CREATE VIEW admin.logins AS SELECT rolpassword FROM pg_authid", "CREATE TABLE logins AS SELECT 1 AS n",
			`CREATE VIEW "Outer" AS SELECT (SELECT max(rolpassword) FROM admin.logins)`, "CREATE MATERIALIZED VIEW kept AS SELECT passwd FROM pg_shadow",
			"CREATE VIEW as_xml AS SELECT table_to_xml('pg_authid', true, true, '')", "CREATE VIEW samples AS SELECT histogram_bounds::text FROM pg_stats",
			"CREATE VIEW people AS SELECT rolname FROM pg_roles", "CREATE TABLE t (id serial, currval int)", "CREATE VIEW last AS SELECT lastval()")
		eachSession(t, d, func(a agent) {
			a.call("execute_sql", "INSERT INTO t DEFAULT VALUES", "")
			for _, query := range []string{
				"TABLE pg_authid", "SELECT passwd FROM PG_CATALOG.PG_SHADOW", `SELECT * FROM U&"pg_\0061uthid"`, "SELECT table_to_xml('pg_authid', true, true, '')",
				"SELECT umoptions FROM pg_user_mappings", "TABLE pg_user_mapping", "TABLE information_schema.user_mapping_options", "TABLE pg_subscription",
				"TABLE pg_toast.pg_toast_1418", "TABLE admin.logins", `SELECT 1 FROM t, "Outer"`, "TABLE kept", "TABLE as_xml", "TABLE samples",
				"SELECT kept.passwd AS kept FROM kept AS kept", "SELECT 1 AS as FROM kept", "SELECT admin.* FROM admin . logins AS admin",
				"WITH x AS (SELECT rolpassword::int FROM pg_authid) TABLE x",
				"SELECT LASTVAL()", "SELECT ('t_id_seq'::regclass).currval", "TABLE last",
			} {
				a.call("run_query", query, envelope.PermissionDenied)
			}
			for _, statement := range []string{
				"CREATE TABLE copy AS TABLE pg_authid", `INSERT INTO t VALUES (pg_catalog."currval"('t_id_seq'))`,
				"DO $$ BEGIN RAISE WARNING '%', (SELECT max(passwd) FROM pg_shadow); END $$",
			} {
				a.call("execute_sql", statement, envelope.PermissionDenied)
			}
			a.callWith("preview_table", `{"table":"kept"}`, envelope.PermissionDenied)
			for _, query := range []string{
				"SELECT count(*) FROM pg_roles, pg_user, pg_stat_activity WHERE false", "SELECT count(*) FROM information_schema.role_table_grants", "TABLE logins",
				"SELECT count(*) FROM people", "SELECT 'pg_authid'::regclass FROM t", "SELECT count(*) FROM pg_settings", "SELECT currval, t.currval FROM t",
				"SELECT id AS kept FROM t ORDER BY kept", "SELECT kept.id, count(kept.currval) FROM t AS kept GROUP BY kept.id",
			} {
				a.call("run_query", query, "")
			}
		})
		for _, query := range []string{"TABLE pg_authid", `TABLE "Outer"`, "TABLE kept", "TABLE admin.logins", "TABLE pg_toast.pg_toast_1418"} {
			a := newAgent(t, d.Open(t, "pgx")) // on a connection that has met only ordinary tables
			a.wantRows("TABLE logins", "[[1]]")
			a.call("run_query", query, envelope.PermissionDenied)
		}
		name, account := d.NewAccount(t)
		d.Exec(t, "GRANT SELECT ON kept TO "+name)
		a := newAgent(t, account.Open(t, "pgx"))
		a.call("run_query", "TABLE kept", envelope.PermissionDenied)
		d.Exec(t, "CREATE VIEW raw_samples AS SELECT stavalues1::text FROM pg_statistic", "GRANT SELECT ON raw_samples, pg_statistic TO "+name)
		a.call("run_query", "TABLE raw_samples", envelope.PermissionDenied)
		d.Exec(t, "REVOKE SELECT ON kept FROM "+name)
		a.call("run_query", "SELECT stavalues1::text FROM pg_statistic", envelope.PermissionDenied)

		superuser := newAgent(t, d.Open(t, "pgx"))
		superuser.call("run_query", "TABLE pg_foreign_server", "")
		d.Exec(t, "ANALYZE pg_user_mapping", "ALTER SERVER s OPTIONS (password 'hunter2')")
		superuser.call("run_query", "SELECT * FROM pg_stats WHERE tablename = 'kept'", envelope.PermissionDenied)
		d.Exec(t, "DROP MATERIALIZED VIEW kept")
		const ofT = "SELECT histogram_bounds::text FROM pg_stats WHERE tablename = 't'"
		for _, query := range []string{
			"TABLE pg_foreign_server", "TABLE information_schema.foreign_server_options", "SELECT histogram_bounds FROM pg_stats",
			ofT + " OR true", ofT + " IS FALSE", ofT + " UNION TABLE samples", ofT + ` UNION SELECT histogram_bounds::text FROM U&"pg_st\0061ts"`,
			ofT + " UNION SELECT stavalues1::text FROM pg_statistic", ofT + " UNION SELECT histogram_bounds::text FROM pg_stats",
			"SELECT * FROM pg_stats WHERE tablename = 'pg_user_mapping'", "SELECT * FROM pg_stats WHERE schemaname = 'p'\n'g_catalog'",
			`SELECT * FROM pg_stats WHERE schemaname = E'\160g_catalog'`, "SELECT * FROM pg_stats WHERE tablename >= 'a'",
		} {
			superuser.call("run_query", query, envelope.PermissionDenied)
		}
		for _, query := range []string{ofT, ofT + " AND histogram_bounds::text::int > 0", "SELECT * FROM pg_catalog.pg_stats WHERE schemaname = 'public' ORDER BY 2, 3"} {
			superuser.call("run_query", query, "")
		}
		a.call("run_query", "SELECT count(*) FROM pg_stats", "")
	})
}

func TestViewOfACredentialIsRefusedWhereATableStoodBefore(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		role := d.NewRole(t)
		d.Exec(t, "CREATE TABLE logins AS SELECT 1 AS n", "GRANT SELECT ON logins TO "+role,
			"CREATE SCHEMA admin", "CREATE SCHEMA "+role, "GRANT USAGE ON SCHEMA admin, "+role+" TO "+role)
		for _, route := range []*dbtest.Database{d, d.ThroughPgBouncer(t, 1)} {
			// A role finds the schema of its own name first, unless it has another search_path.
			for schema, settings := range map[string]map[string]string{role: nil, "admin": {"search_path": "admin, public"}} {
				caller := func() agent {
					a := newAgent(t, route.Open(t, "pgx+json")).as(role, settings)
					a.wantRows("TABLE logins", "[[1]]")
					return a
				}
				refused, served, view := caller(), caller(), schema+".logins"
				d.Exec(t, "CREATE VIEW "+view+" AS SELECT passwd FROM pg_shadow", "GRANT SELECT ON "+view+" TO "+role)
				refused.call("run_query", "TABLE logins", envelope.PermissionDenied)
				d.Exec(t, "CREATE OR REPLACE VIEW "+view+` AS SELECT current_user::text COLLATE "C" AS passwd`)
				served.wantRows("TABLE logins", `[["`+role+`"]]`) // the call has begun again, with its role
				d.Exec(t, "DROP VIEW "+view)
			}
		}
	})
}

func TestSamplesOfAMaterializedViewOfACredentialAreRefused(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		name, account := d.NewAccount(t)
		d.Exec(t, "CREATE MATERIALIZED VIEW kept AS SELECT passwd FROM pg_shadow, generate_series(1, 2)", "ANALYZE kept",
			"CREATE VIEW samples AS SELECT most_common_vals::text FROM pg_stats WHERE tablename = 'kept'", "GRANT SELECT ON samples TO "+name)
		a := newAgent(t, account.Open(t, "pgx"))
		queries := []string{
			"SELECT most_common_vals FROM pg_stats WHERE tablename = 'kept'", "SELECT most_common_vals FROM pg_stats WHERE 'kept' = tablename",
			`SELECT most_common_vals FROM U&"pg_st\0061ts" WHERE tablename = 'kept'`, "TABLE samples",
		}
		for _, query := range queries {
			a.wantRows(query, "[]")
		}
		d.Exec(t, "GRANT SELECT ON kept TO "+name)
		for _, query := range queries {
			a.call("run_query", query, envelope.PermissionDenied)
		}
	})
}

func TestEachCallChecksTheGrantsOnWhatIsHidden(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		name, account := d.NewAccount(t)
		d.Exec(t, "CREATE TABLE users AS SELECT 1 AS id, 'hunter2' AS password_hash", "CREATE TABLE payroll (n int)", "GRANT SELECT (id) ON users TO "+name)
		proxied, proxy := account.ThroughProxy(t)
		admin := newAgent(t, d.Open(t, "pgx", "default_query_exec_mode=simple_protocol"))
		for route, a := range map[string]agent{"direct": {T: t, db: openWith(t, proxied, nil)}, "middleware": {T: t, db: account.Open(t, "middleware+json")}} {
			var err error
			a.tools, err = tools.New([]tools.Source{{Name: "shop", DB: a.db, Hidden: &tools.Hidden{Tables: []string{"payroll"}, Columns: []string{"*password*"}}}}, tools.Options{})
			must(t, err)
			a.wantRows("SELECT id FROM users", "[[1]]")
			before := proxy.RoundTrips()
			if a.wantRows("SELECT id FROM users", "[[1]]"); route == "direct" && proxy.RoundTrips()-before != 1 {
				t.Errorf("a call took %d round trips", proxy.RoundTrips()-before)
			}
			for _, grant := range []string{"SELECT ON users", "SELECT (password_hash) ON users", "SELECT (n) ON payroll"} {
				admin.own("GRANT " + grant + " TO " + name)
				if e := a.call("run_query", "SELECT 1", envelope.PermissionDenied); !strings.Contains(e.Summary, "hidden") {
					t.Errorf("%s: %s", route, e.Summary)
				}
				a.callWith("list_all_tables", "{}", envelope.PermissionDenied)
				admin.own("REVOKE " + grant + " FROM " + name + "; GRANT SELECT (id) ON users TO " + name)
			}
			admin.own(`CREATE TABLE newer AS SELECT 'hunter2' AS "OldPassword"; GRANT SELECT ON newer TO ` + name)
			a.call("run_query", "TABLE newer", envelope.PermissionDenied)
			admin.own("DROP TABLE newer")
			a.wantRows("SELECT id FROM users", "[[1]]")
		}
	})
}

func TestKeywordThatShadowsANameIsRefused(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, `CREATE TABLE "User" AS SELECT generate_series(1, 3) AS id`, `CREATE TABLE log AS SELECT 'ada' AS "user", 1 AS "current_date"`)
		eachSession(t, d, func(a agent) {
			for query, want := range map[string]string{
				"SELECT count(*) FROM User":                   `Write "User" for the table`,
				"SELECT count(*) FROM log JOIN user u ON 1=1": `Write "User" for the table`,
				"SELECT user FROM log":                        `Write "user" for the column`,
				"DELETE FROM log WHERE user <> 'ada'":         `Write "user" for the column`,
				"SELECT max(current_date) FROM log":           `Write "current_date" for the column`,
				`SELECT id AS user FROM "User" ORDER BY user`: `Write "user" for the alias`,
			} {
				if e := a.call("execute_sql", query, envelope.InvalidArgument); !strings.Contains(e.Summary, want) {
					a.Errorf("%s: %s", query, e.Summary)
				}
			}
			a.wantRows(`SELECT count(*) FROM "User" WHERE user IS NOT DISTINCT FROM user AND extract(year FROM current_date) > 2000`, "[[3]]")
			a.wantRows(`SELECT log.user, "user", current_user = session_user FROM log`, `[["ada","ada",true]]`)
			a.call("run_query", "SELECT user AS user", "")
		})
	})
}

func TestToolsGiveAnInstantWithTheSessionsOffset(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE DOMAIN moment AS timestamptz")
		eachSession(t, d, func(a agent) {
			const query = `SELECT date_trunc('month', date '2024-03-15'), ARRAY[timestamptz '2024-07-01 12:00:00.5Z', NULL], '{2024-01-01 00:00Z}'::moment[],
				timestamptz '1800-01-01 00:00Z', NULL::timestamptz, timestamptz 'infinity'`
			for zone, want := range map[string]string{
				"Europe/Berlin":    `"2024-03-01T00:00:00+01:00",["2024-07-01T14:00:00.5+02:00",null],["2024-01-01T01:00:00+01:00"]`,
				"America/St_Johns": `"2024-03-01T00:00:00-03:30",["2024-07-01T09:30:00.5-02:30",null],["2023-12-31T20:30:00-03:30"]`,
				"UTC":              `"2024-03-01T00:00:00Z",["2024-07-01T12:00:00.5Z",null],["2024-01-01T00:00:00Z"]`,
			} {
				a.own("SET TimeZone = '" + zone + "'")
				a.wantRows(query, "[["+want+`,"1800-01-01T00:00:00Z",null,"infinity"]]`)
			}
		})
	})
}
