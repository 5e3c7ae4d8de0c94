package tools_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"testing"

	"go.uber.org/goleak"

	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

func TestMain(m *testing.M) {
	// See endAfterPanic: database/sql never lets go of that one connection.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/rowjson/rowjson/tools.endAfterPanic.func1"))
}

// agent calls tools by name, as a model would.
type agent struct {
	t     *testing.T
	ctx   context.Context
	tools map[string]*tools.Tool
}

func agentOf(t *testing.T, list []*tools.Tool) agent {
	a := agent{t, t.Context(), map[string]*tools.Tool{}}
	for _, tool := range list {
		a.tools[tool.Name()] = tool
	}
	return a
}

func newAgent(t *testing.T, o tools.Options, sources ...tools.Source) agent {
	t.Helper()
	return agentOf(t, newTools(t, o, sources...))
}

func reader(db *sql.DB) tools.Source { return tools.Source{Name: "shop", DB: db} }
func writer(db *sql.DB) tools.Source { return tools.Source{Name: "shop", DB: db, AllowWrites: true} }

// answer returns the tool's document as text and decoded, after checking its form.
func (a agent) answer(tool, input string) (string, envelope.Envelope) {
	a.t.Helper()
	text, err := a.tools[tool].Call(a.ctx, input)
	if err != nil {
		a.t.Fatal(err)
	}
	e := envelopetest.Decode(a.t, text)
	if !strings.HasPrefix(text, `{"success":`) || e.Tool != tool || !e.Success && len(e.Data) > 0 {
		a.t.Fatalf("%s answered %.500s", tool, text)
	}
	return text, e
}

func (a agent) call(tool, input string) string {
	a.t.Helper()
	text, _ := a.answer(tool, input)
	return text
}

// want calls the tool, and checks the code ("" for success) and parts of the summary.
func (a agent) want(tool, input string, code envelope.Code, summary ...string) envelope.Envelope {
	a.t.Helper()
	_, e := a.answer(tool, input)
	if e.ErrorCode != code {
		a.t.Fatalf("%s %.200s: errorCode = %q, want %q: %s", tool, input, e.ErrorCode, code, e.Summary)
	}
	for _, part := range summary {
		if !strings.Contains(e.Summary, part) {
			a.t.Errorf("%s %.200s: summary %q lacks %q", tool, input, e.Summary, part)
		}
	}
	return e
}

func (a agent) wantRows(tool, input, rows string) {
	a.t.Helper()
	if got := envelopetest.Rows(a.want(tool, input, "").Data[0]); got != rows {
		a.t.Errorf("%s %s:\n got %s\nwant %s", tool, input, got, rows)
	}
}

// wantUntouched checks that the table t is as cases.Table made it.
func (a agent) wantUntouched() {
	a.t.Helper()
	a.wantRows("run_query", "SELECT * FROM t ORDER BY id LIMIT 9", `[[1,"a"],[2,"b"],[3,"c"]]`)
}

// object returns a JSON object of the given names and values.
func object(pairs ...string) string {
	members := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		members[pairs[i]] = pairs[i+1]
	}
	text, _ := json.Marshal(members)
	return string(text)
}

// eachDB runs fn on a database that holds the table t, wrapped and not. The pool
// has one connection, so that whatever a call leaves on it meets the next call.
func eachDB(t *testing.T, fn func(*testing.T, *dbtest.Database, *sql.DB), engines ...string) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		var shared *dbtest.Database
		if s.Engine == "postgres" { // where a new database costs more than most tests do
			shared = s.NewDatabase(t)
		}
		for _, name := range []string{s.Driver, s.Driver + "+json"} {
			t.Run(name, func(t *testing.T) {
				d, setUp := shared, append([]string{"DROP SCHEMA public CASCADE", "CREATE SCHEMA public"}, cases.Table...)
				if d == nil {
					d, setUp = s.NewDatabase(t), cases.Table
				}
				db := d.Open(t, name)
				db.SetMaxOpenConns(1)
				mustExec(t, db, setUp...)
				fn(t, d, db)
				if n := db.Stats().InUse; n != 0 {
					t.Errorf("%d connections were not given back", n)
				}
			})
		}
	}, engines...)
}

// memory returns an in-memory database that holds the table t.
func memory(t *testing.T) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	mustExec(t, db, cases.Table...)
	return db
}

func mustExec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func newTools(t *testing.T, o tools.Options, sources ...tools.Source) []*tools.Tool {
	t.Helper()
	list, err := tools.New(sources, o)
	if err != nil {
		t.Fatal(err)
	}
	return list
}
