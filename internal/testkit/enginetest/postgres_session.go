package enginetest

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

// RunPostgresSession checks, on a PostgreSQL driver other than pgx's own connection,
// that a tool call has its caller's role, its time limit and its warnings, and that a
// transaction survives a limit. The key of the warning in [Subject.Lost] is "warning".
func RunPostgresSession(t *testing.T, s Subject) {
	d := s.database(t)
	role := d.NewRole(t)
	db := d.Open(t, s.Driver+"+json")
	db.SetMaxOpenConns(1)

	const state = "SELECT current_user = session_user, coalesce(current_setting('app.tenant', true), ''), current_setting('statement_timeout') = '0'"
	const tenant = `é'; RESET ROLE; --\ $1`
	caller := tools.WithCaller(t.Context(), tools.Caller{Name: "ada", Role: role, Settings: map[string]string{"app.tenant": tenant}})
	text, err := newToolbox(t, db, tools.Options{Timeout: time.Minute})["run_query"].Call(caller, sqlInput(state))
	check(t, err)
	if got := result(envelopetest.Decode(t, text)); got != `[[false,"é'; RESET ROLE; --\\ $1",false]]` {
		t.Errorf("the call had %s", text)
	}
	if got := result(envelopetest.Decode(t, envelopetest.Query(t, db, state))); got != `[[true,"",true]]` {
		t.Errorf("the call has left %s", got)
	}

	box := newToolbox(t, db, tools.Options{})
	_, warning, _ := strings.Cut(box.call(t, "execute_sql", sqlInput("DROP TABLE IF EXISTS absent")).Summary, "1 warning: ")
	if want := s.want("warning", `table "absent" does not exist, skipping`); warning != want {
		t.Errorf("the warning is %q, want %q", warning, want)
	}
	if next := box.call(t, "run_query", sqlInput("SELECT 1")); next.Summary != "1 row" {
		t.Errorf("the next summary is %q", next.Summary)
	}

	tx, err := db.Begin()
	check(t, err)
	defer tx.Rollback()
	check(t, rowjson.Exec(t.Context(), io.Discard, tx, "DELETE FROM t WHERE id > 1"))
	limited := streamer(t, rowjson.Options{MaxRows: 3})
	for query, want := range map[string]envelope.Code{d.Numbers(5): envelope.ResultTooLarge, "SELECT 1": ""} {
		var out strings.Builder
		_ = limited.Query(t.Context(), &out, tx, query) // the document has the verdict
		envelopetest.Want(t, out.String(), want)
	}
	check(t, tx.Commit())
	if got := result(envelopetest.Decode(t, envelopetest.Query(t, db, "SELECT id FROM t"))); got != "[[1]]" {
		t.Errorf("the transaction has left %s", got)
	}
}
