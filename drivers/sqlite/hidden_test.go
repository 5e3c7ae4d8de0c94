package sqlite_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"strings"
	"testing"

	"modernc.org/sqlite"

	sqliteagent "github.com/rowjson/rowjson/drivers/sqlite/internal/agent"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/internal/wrap"
	"github.com/rowjson/rowjson/tools"
)

const hiddenSetup = `
	CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, ssn TEXT, last2 AS (substr(last4, -2)), last4 AS (substr(ssn, -4)), loud AS (upper(name)));
	CREATE INDEX by_number ON people (ssn);
	INSERT INTO people (name, ssn) VALUES ('Ada', '078-05-1120');
	CREATE TABLE api_keys (token TEXT);
	INSERT INTO api_keys VALUES ('k1');
	CREATE TABLE logins (id INTEGER PRIMARY KEY, password TEXT);
	CREATE TABLE spare (id INTEGER PRIMARY KEY, other TEXT);
	CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);
	CREATE TABLE copies (token TEXT);
	INSERT INTO notes VALUES (1, 'hello');
	CREATE TRIGGER logs AFTER UPDATE ON notes BEGIN INSERT INTO api_keys VALUES ('changed'); END;
	CREATE TRIGGER leaks AFTER DELETE ON notes BEGIN INSERT INTO copies SELECT ssn FROM people; END;
	CREATE VIEW everyone AS SELECT * FROM people;
	CREATE VIEW names AS SELECT id, name FROM people;
	CREATE VIEW renamed AS SELECT ssn AS n FROM people;
	CREATE VIEW joined AS SELECT token AS t FROM (SELECT NULL AS token) FULL JOIN api_keys USING (token);
	CREATE VIEW outermost AS SELECT * FROM joined;
	CREATE VIEW listing AS SELECT sql FROM sqlite_schema;
	CREATE VIEW private_view AS SELECT body FROM notes;
	CREATE VIRTUAL TABLE find_people USING fts5(name, ssn, content='people');
	CREATE VIRTUAL TABLE find_names USING fts5(name, content='people');
	CREATE VIRTUAL TABLE words USING fts5vocab(find_people, row);
	CREATE VIRTUAL TABLE private_text USING fts5(body);
	CREATE VIRTUAL TABLE pages USING dbstat;
	CREATE VIRTUAL TABLE places USING rtree(id, x0, x1);
	INSERT INTO find_people (find_people) VALUES ('rebuild');
	INSERT INTO find_names (find_names) VALUES ('rebuild');
	ANALYZE;
	ATTACH ':memory:' AS audit;
	CREATE TABLE audit.events (what TEXT)`

var (
	hiddenThings   = tools.Hidden{Tables: []string{"api_keys", "audit.*", "private_*w", "private_text"}, Columns: []string{"people.ssn", "*.password"}}
	hiddenPatterns = catalog.NewHidden(hiddenThings.Tables, hiddenThings.Columns)
)

// runWithHidden runs query in a session that may write, without the tools' guard, and
// rolls it back.
func runWithHidden(t *testing.T, db *sql.DB, query string) *envelope.Error {
	ctx := t.Context()
	conn, err := db.Conn(ctx)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	o := agent.SessionOptions{SQLConn: conn, Write: true, Hidden: hiddenPatterns}
	_ = conn.Raw(func(top any) error {
		o.Conn = wrap.Link(top.(driver.Conn), db)
		return nil
	})
	s, err := sqliteagent.Engine.Begin(ctx, o)
	defer s.End(ctx, nil)
	if err != nil {
		return dberror.Failure(ctx, err)
	}
	return dberror.Failure(ctx, conn.Raw(func(any) error {
		_, err := s.Exec(ctx, cursor.Statement{Conn: o.Conn, SQL: query})
		return err
	}))
}

func TestHiddenThingsCannotBeRead(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite+json", ":memory:", hiddenSetup)
	for query := range strings.Lines(`SELECT ssn FROM people
		SELECT * FROM people
		SELECT "SSN" FROM main.PEOPLE
		SELECT name FROM people WHERE ssn LIKE '078%'
		SELECT name FROM people ORDER BY ssn
		SELECT name FROM people INDEXED BY by_number
		SELECT last4 FROM people
		SELECT last2 FROM people
		SELECT password FROM logins
		SELECT name FROM everyone
		SELECT n FROM renamed
		SELECT count(*) FROM API_KEYS
		SELECT rowid FROM api_keys
		SELECT 1 WHERE 'k1' IN api_keys
		SELECT 1 WHERE EXISTS (SELECT 1 FROM api_keys)
		SELECT count(*) FROM events
		SELECT what FROM audit.events
		SELECT count(*) FROM private_view
		SELECT body FROM private_view
		SELECT name FROM people JOIN (SELECT '078-05-1120' AS ssn) USING (ssn)
		SELECT name FROM people JOIN (SELECT '1120' AS last4) USING ('last4')
		SELECT name FROM people NATURAL JOIN (SELECT '078-05-1120' AS ssn)
		SELECT token FROM (SELECT NULL AS token) FULL JOIN 'api_keys' USING (token)
		SELECT sql FROM (SELECT NULL AS sql) FULL JOIN sqlite_schema USING (sql)
		SELECT * FROM outermost
		SELECT sql FROM sqlite_schema
		SELECT count(*) FROM 'sqlite_master'
		SELECT * FROM listing
		SELECT * FROM sqlite_stat1
		SELECT * FROM sqlite_stat4
		SELECT * FROM sqlite_sequence
		SELECT name FROM dbstat
		SELECT name FROM pages
		SELECT data FROM sqlite_dbpage
		PRAGMA table_info(people)
		PRAGMA TABLE_XINFO(everyone)
		PRAGMA index_info(by_number)
		PRAGMA table_list
		PRAGMA integrity_check
		PRAGMA foreign_key_check
		SELECT * FROM pragma_table_info('peo' || 'ple')
		SELECT * FROM pragma_table_list
		EXPLAIN INSERT INTO people (name) VALUES ('x')
		SELECT rowid FROM find_people WHERE find_people MATCH '1120'
		SELECT rowid FROM find_people('1120')
		SELECT * FROM find_people_data
		SELECT * FROM private_text_content
		SELECT * FROM words
		INSERT INTO copies SELECT * FROM api_keys
		INSERT INTO spare SELECT * FROM logins
		INSERT INTO api_keys VALUES ('mine')
		DELETE FROM api_keys
		DELETE FROM notes
		UPDATE people SET ssn = ''
		UPDATE people SET name = ssn
		UPDATE people SET name = name RETURNING *
		INSERT INTO people (id) VALUES (1) ON CONFLICT DO UPDATE SET name = ssn
		CREATE TABLE mine AS SELECT ssn FROM people
		CREATE TABLE mine AS SELECT sql FROM sqlite_schema
		CREATE INDEX mine ON people (name) WHERE ssn > '5'
		CREATE UNIQUE INDEX mine ON people (ssn)
		CREATE TRIGGER mine AFTER INSERT ON people BEGIN INSERT INTO copies VALUES (new.ssn); END
		CREATE VIRTUAL TABLE mine USING fts5(ssn, content=people)
		ALTER TABLE people RENAME COLUMN ssn TO open
		ALTER TABLE people RENAME TO open
		ALTER TABLE people ADD COLUMN open AS (ssn)
		ALTER TABLE api_keys RENAME TO open
		DROP TABLE api_keys`) {
		query = strings.TrimSpace(query)
		failure := runWithHidden(t, db, query)
		if failure == nil || failure.Code != envelope.PermissionDenied {
			t.Errorf("%s: got %v, want PERMISSION_DENIED", query, failure)
		} else if strings.Contains(failure.Summary, "ssn") || strings.Contains(failure.Summary, "api_keys") {
			t.Errorf("%s: the refusal names what is hidden: %s", query, failure.Summary)
		}
	}
	if err := db.QueryRow("SELECT ssn FROM people").Scan(new(string)); err != nil {
		t.Errorf("the application can no longer read its own column: %v", err)
	}
}

func TestWhatIsNotHiddenIsLeftAlone(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite", ":memory:", hiddenSetup)
	for query := range strings.Lines(`SELECT id, name, loud FROM people WHERE name <> 'ssn'
		SELECT count(*) FROM people
		SELECT * FROM names
		SELECT name, body FROM people JOIN notes USING (id)
		SELECT * FROM notes NATURAL JOIN copies
		SELECT 'api_keys', 'sqlite_schema', sqlite_version()
		SELECT value FROM json_each('[1]')
		SELECT name FROM find_names WHERE find_names MATCH 'ada'
		SELECT * FROM places
		EXPLAIN QUERY PLAN SELECT name FROM people
		EXPLAIN SELECT * FROM notes
		PRAGMA table_info(notes)
		PRAGMA user_version
		SELECT * FROM pragma_table_info('notes')
		UPDATE people SET name = 'Eve' RETURNING id
		INSERT INTO people (name) VALUES ('Bo')
		INSERT INTO spare SELECT * FROM notes
		UPDATE notes SET body = 'x'
		CREATE TABLE mine AS SELECT name FROM people
		CREATE INDEX mine ON people (name)
		ALTER TABLE copies ADD COLUMN more CHECK (more > 0)
		DROP TABLE spare`) {
		if failure := runWithHidden(t, db, query); failure != nil {
			t.Errorf("%s: %v", strings.TrimSpace(query), failure)
		}
	}
}

func TestCatalogLeavesOutWhatDrawsOnHiddenThings(t *testing.T) {
	t.Parallel()
	source := tools.Source{DB: open(t, "sqlite", ":memory:", hiddenSetup), Hidden: &hiddenThings}
	rows := func(tool, input string) string {
		e := envelopetest.Decode(t, callTool(t, source, tools.Options{}, tool, input))
		if !e.Success {
			return string(e.ErrorCode)
		}
		return envelopetest.Rows(e.Data[0])
	}
	var listed [][]any
	must(t, json.Unmarshal([]byte(rows("list_all_tables", "{}")), &listed))
	var names []string
	for _, table := range listed {
		name := table[1].(string)
		if names = append(names, name); !strings.HasPrefix(rows("preview_table", `{"table":"`+name+`"}`), "[") {
			t.Errorf("%s is listed, but has no preview", name)
		}
	}
	if got := strings.Join(names, " "); got != "copies find_names logins names notes people places spare" {
		t.Errorf("the listing has %s", got)
	}
	for _, c := range [][3]string{
		{"preview_table", `{"table":"people"}`, `[[1,"Ada","ADA"]]`},
		{"list_all_tables", `{"search":"ssn last4"}`, "[]"},
		{"get_tables_schema", `{"tables":["everyone"]}`, "TABLE_NOT_FOUND"},
	} {
		if got := rows(c[0], c[1]); got != c[2] {
			t.Errorf("%s %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestHiddenTablesKeepTheApplicationsAuthorizer(t *testing.T) {
	t.Parallel()
	db := open(t, "sqlite", ":memory:", hiddenSetup)
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := conn.Raw(func(c any) error {
		return c.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(func(_ sqlite.AuthorizerActionCode, _, column, _, _ string) sqlite.AuthorizerReturnCode {
			if column == "body" {
				return sqlite.AuthorizerDeny
			}
			return sqlite.AuthorizerOK
		})
	}); err != nil {
		t.Fatal(err)
	}
	conn.Close()
	if failure := runWithHidden(t, db, "SELECT body FROM notes"); failure == nil {
		t.Error("the application's authorizer was not asked during the call")
	}
	if _, err := db.Exec("SELECT body FROM notes"); err == nil {
		t.Error("the application's authorizer is gone after the call")
	}
}

func TestHiddenTablesFailClosedWithoutModernc(t *testing.T) {
	t.Parallel()
	if err := sqliteagent.Engine.Hider.CheckDriver(open(t, "sqlite+json", ":memory:").Driver()); err != nil {
		t.Error(err)
	}
	db := sql.OpenDB(opaque{func() (driver.Conn, error) { return new(sqlite.Driver).Open(":memory:") }})
	defer db.Close()
	if err := sqliteagent.Engine.Hider.CheckDriver(db.Driver()); err == nil {
		t.Error("an unknown driver was accepted")
	}
	if failure := runWithHidden(t, db, "SELECT 1"); failure == nil || failure.Code != envelope.PermissionDenied {
		t.Errorf("got %v, want PERMISSION_DENIED", failure)
	}
}
