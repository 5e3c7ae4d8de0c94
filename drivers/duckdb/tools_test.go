package duckdb

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/duckdb/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

type toolbox []*tools.Tool

func newToolbox(t *testing.T, db *sql.DB, lean bool) toolbox {
	t.Helper()
	all, err := tools.New([]tools.Source{{Name: "shop", DB: db, AllowWrites: true}}, tools.Options{Lean: lean, SampleValues: true})
	check(t, err)
	return all
}

func (b toolbox) text(t *testing.T, name, input string) string {
	t.Helper()
	text, err := b[slices.IndexFunc(b, func(tool *tools.Tool) bool { return tool.Name() == name })].Call(t.Context(), input)
	check(t, err)
	return text
}

func (b toolbox) send(t *testing.T, name, statement string) envelope.Envelope {
	t.Helper()
	input, err := json.Marshal(map[string]string{"sql": statement})
	check(t, err)
	return envelopetest.Decode(t, b.text(t, name, string(input)))
}

func (b toolbox) run(t *testing.T, statement string) envelope.Envelope {
	t.Helper()
	return b.send(t, "run_query", statement)
}

func TestToolsRefuseExternalAccess(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "private.csv")
	check(t, os.WriteFile(path, []byte("word\nswordfish\n"), 0o600))
	read := "FROM '" + path + "'"
	// A macro must not be able to answer for the setting.
	db := open(t, "duckdb+json", offline, "CREATE TABLE t (a INT)", "CREATE MACRO current_setting(name) AS false")
	if got := rowsOf(query(t, rowjson.Options{}, db, read)); got != `[["swordfish"]]` {
		t.Errorf("the application's own query gave %s", got)
	}

	box := newToolbox(t, db, false)
	for name, input := range map[string]string{
		"list_all_databases": "{}", "list_all_schemas": "{}", "list_all_tables": "{}", "get_tables_schema": `{"tables":["t"]}`,
		"preview_table": `{"table":"t"}`, "run_query": read, "execute_sql": "INSERT INTO t VALUES (1)",
	} {
		if e := envelopetest.Want(t, box.text(t, name, input), envelope.PermissionDenied); !strings.Contains(e.Summary, "enable_external_access=false") {
			t.Errorf("%s does not name the setting: %s", name, e.Summary)
		}
	}

	_, err := db.Exec("SET enable_external_access = false")
	check(t, err)
	if got := rowsOf(box.run(t, "SELECT count(*) FROM t")); got != "[[0]]" {
		t.Errorf("after following the advice, got %s", got)
	}
	if e := box.run(t, read); e.ErrorCode != envelope.PermissionDenied {
		t.Errorf("reading the file gave %s", rowsOf(e))
	}
	if _, err := db.Exec("SET enable_external_access = true"); err == nil {
		t.Error("external access can be turned on again, so a session has to look every time")
	}
}

func TestGuard(t *testing.T) {
	t.Parallel()
	db := inMemory(t, "duckdb+json", append(slices.Clone(cases.Table), "CREATE SEQUENCE s", "CREATE VIEW counter AS SELECT nextval('s')")...)
	box := newToolbox(t, db, false)
	const readOnly, denied, invalid = envelope.ReadOnlyViolation, envelope.PermissionDenied, envelope.InvalidArgument
	for _, group := range []struct {
		read, write envelope.Code
		statements  []string
	}{
		{"", "", []string{
			"FROM t", "FROM t SELECT name;", "(FROM t) UNION ALL (FROM t)", "WITH a AS (SELECT 1 AS delete) FROM a WHERE delete = 1",
			"WITH RECURSIVE r(k, v) USING KEY (k) AS (SELECT 1, 1 UNION ALL SELECT k, v + 1 FROM r WHERE v < 3) FROM r",
			"PIVOT t ON name USING sum(id)", "UNPIVOT (SELECT 1 AS a, 2 AS b) ON a, b",
			"SUMMARIZE t", "DESCRIBE t", "DESCRIBE FROM t", "SHOW ALL TABLES", "EXPLAIN ANALYZE FROM t", "EXPLAIN (FORMAT json) FROM t",
			"PRAGMA table_info('t')", "PRAGMA version", "CALL pragma_table_info('t')", "SELECT ';', name.upper() FROM t; -- ;", "SELECT '\u00a0' AS \"\u3000\"",
		}},
		{readOnly, "", []string{
			"SELECT nextval('s')", "SELECT ('s').nextval()", "FROM counter", "EXPLAIN ANALYZE UPDATE t SET name = name", "EXPLAIN ANALYSE UPDATE t SET name = name",
			"WITH a AS (FROM t) DELETE FROM t WHERE id = 9", "INSERT OR REPLACE INTO t VALUES (1, 'a') RETURNING *",
			"CREATE TABLE secret AS PIVOT t ON name USING sum(id)", "TRUNCATE secret", "DROP TABLE secret", "CREATE MACRO m() AS 1", "COMMENT ON TABLE t IS 'x'", "ANALYZE t",
		}},
		{readOnly, denied, []string{
			"COPY t TO 'a.csv'", "EXPLAIN ANALYZE COPY t TO 'a.csv'", "ATTACH ':memory:' AS m", "DETACH memory", "EXPORT DATABASE 'a'", "IMPORT DATABASE 'a'",
			"LOAD json", "CHECKPOINT", "FORCE CHECKPOINT", "CALL checkpoint()", "FROM system.main.\"CHECKPOINT\"()", "FROM checkpoint\u00a0()",
			"PRAGMA threads = 1", "PRAGMA enable_profiling", "EXPLAIN PRAGMA disable_optimizer", "CREATE OR REPLACE SECRET a (TYPE http)", "DROP PERSISTENT SECRET a",
			"FROM query('SELECT 1')", "FROM read_blob('a')", "SELECT setseed(0.5)", "ALTER DATABASE memory SET ALIAS TO m",
			"CREATE FUNCTION f() AS TABLE FROM begin atomic; DROP TABLE t",
		}},
		{readOnly, invalid, []string{"SET threads = 1", "SET VARIABLE a = 1", "RESET threads", "USE temp", "ABORT", "COMMIT", "PREPARE p AS SELECT 1"}},
		{invalid, invalid, []string{"CREATE FUNCTION f() AS 1; DROP TABLE t", "PIVOT t ON name USING count(';')"}},
	} {
		for _, statement := range group.statements {
			read, write := box.run(t, statement), box.send(t, "execute_sql", statement)
			if read.ErrorCode != group.read || write.ErrorCode != group.write {
				t.Errorf("%s: got %q and %q, want %q and %q: %s / %s", statement, read.ErrorCode, write.ErrorCode, group.read, group.write, read.Summary, write.Summary)
			}
		}
	}
	// These are only judged, as they would reach for the network if the guard let them through.
	for _, statement := range []string{"INSTALL a", "FORCE INSTALL a", "UPDATE EXTENSIONS"} {
		s, err := guard.Parse(syntax, statement)
		check(t, err)
		wantCode(t, statement, policy.CheckWrite(s), denied)
	}
}

func TestQueriesThatBeginWithFromNeedALimitToo(t *testing.T) {
	t.Parallel()
	all, err := tools.New([]tools.Source{{Name: "shop", DB: inMemory(t, "duckdb+json", cases.Table...)}}, tools.Options{RequireLimit: true})
	check(t, err)
	for statement, code := range map[string]envelope.Code{"FROM t": envelope.LimitRequired, "PIVOT t ON name": envelope.LimitRequired, "FROM t LIMIT 1": "", "SUMMARIZE t": ""} {
		if e := toolbox(all).run(t, statement); e.ErrorCode != code {
			t.Errorf("%s: got %s", statement, rowsOf(e))
		}
	}
}

func TestSessionRefusesASecondStatementByItself(t *testing.T) {
	t.Parallel()
	conn, err := inMemory(t, "duckdb", cases.Table...).Conn(t.Context())
	check(t, err)
	defer conn.Close()
	s, err := agent.For(rows.Engine{}).Begin(t.Context(), agent.SessionOptions{SQLConn: conn})
	check(t, err)
	defer s.End(t.Context(), nil)
	check(t, conn.Raw(func(own any) error {
		statement := cursor.Statement{Conn: cursor.Conn{Top: own.(driver.Conn), Driver: own.(driver.Conn)}, SQL: "COMMIT; DROP TABLE t"}
		_, err := s.Open(t.Context(), statement, nil)
		wantCode(t, "Open", err, envelope.InvalidArgument)
		_, err = s.Exec(t.Context(), statement)
		wantCode(t, "Exec", err, envelope.InvalidArgument)
		return nil
	}))
}

func TestCallLeavesNothingTemporary(t *testing.T) {
	t.Parallel()
	db := inMemory(t, "duckdb+json", cases.Table...)
	db.SetMaxOpenConns(1)
	box := newToolbox(t, db, false)
	for _, statement := range []string{"CREATE TEMP TABLE a (n INT)", `CREATE TABLE "temp".b (n INT)`, "CREATE TABLE c AS PIVOT t ON name", "CREATE LOCAL TEMPORARY MACRO m() AS 1"} {
		if e := box.send(t, "execute_sql", statement); !e.Success {
			t.Logf("%s: %s", statement, e.Summary)
		}
		const temporary = `SELECT count(*) FROM (SELECT database_name FROM duckdb_tables() UNION ALL SELECT database_name FROM duckdb_types() WHERE NOT internal
			UNION ALL SELECT database_name FROM duckdb_functions()) WHERE database_name = 'temp'`
		if got := rowsOf(query(t, rowjson.Options{}, db, temporary)); got != "[[0]]" {
			t.Errorf("after %s, the temporary objects number %s", statement, got)
		}
	}
}

func TestHugeCellIsRefused(t *testing.T) {
	t.Parallel()
	box := newToolbox(t, inMemory(t, "duckdb+json"), false)
	for _, value := range []string{"repeat('x', 6_000_000)", "{a: [repeat('x', 6_000_000)]}"} {
		if e := box.run(t, "SELECT 1 AS small, "+value+" AS big"); e.ErrorCode != envelope.ResultTooLarge || !strings.Contains(e.Summary, `"big"`) {
			t.Errorf("%s: got %s: %s", value, e.ErrorCode, e.Summary)
		}
	}
}

func TestCredentialInASettingIsNeverShown(t *testing.T) {
	t.Parallel()
	plain := newToolbox(t, inMemory(t, "duckdb+json"), false)
	secret := newToolbox(t, open(t, "duckdb+json", confined+"&http_proxy_password=hunter2"), false)
	for _, statement := range []string{"SELECT current_setting('http_proxy_' || 'password')", "SELECT value FROM duckdb_settings() WHERE name LIKE 'http%'",
		"SELECT setting FROM pg_settings WHERE name LIKE 'http%'", "SELECT setting FROM query_table('pg_' || 'settings') WHERE name LIKE 'http%'"} {
		if e := plain.run(t, statement); !e.Success {
			t.Errorf("%s, with no credential: %s", statement, e.Summary)
		}
		if e := secret.run(t, statement); e.ErrorCode != envelope.PermissionDenied {
			t.Errorf("%s: got %s", statement, rowsOf(e))
		}
	}
}

func TestNamedQueryTakesAList(t *testing.T) {
	t.Parallel()
	all, err := tools.AddQuery(newToolbox(t, inMemory(t, "duckdb+json", cases.Table...), false), tools.Query{
		Name: "named", SQL: "SELECT id FROM t WHERE id > $2 AND name IN ($1) ORDER BY id",
		Parameters: []tools.Parameter{{Name: "names", Type: "string[]"}, {Name: "after", Type: "integer"}},
	})
	check(t, err)
	for input, want := range map[string]string{`{"names":["a","c","b"],"after":1}`: "[[2],[3]]", `{"names":[],"after":0}`: "[]"} {
		if got := toolbox(all).text(t, "named", input); !strings.Contains(got, `"rows":`+want) {
			t.Errorf("%s: got %s", input, got)
		}
	}
}
