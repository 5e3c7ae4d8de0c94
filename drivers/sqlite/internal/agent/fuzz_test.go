package agent

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
	"testing"
	"time"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/testkit/corpus"
)

var seeds = []string{
	"SELECT random()", "SELECT row_number() OVER (ORDER BY id) FROM t", `DELETE FROM t WHERE "pirce" > ?1 -- a` + "\r", "())(,", "PRAGMA main.'x'(", "EXPLAIN",
	"INSERT INTO main.'t' VALUES ($1, ?, :a) ON CONFLICT DO UPDATE SET n = changes(*)", "DROP TABLE IF EXISTS a.", "WITH a AS (SELECT 1) REPLACE INTO",
	"CREATE TABLE t (id, a AS (id + 1), b CHECK (b IN (1, 2)), CONSTRAINT", "CREATE VIEW v AS SELECT * FROM t NATURAL JOIN u USING (secret)",
	"CREATE VIRTUAL TABLE f USING fts5(a, content = 't'); SELECT ?99999999999999999999", "CREATE TRIGGER g BEGIN SELECT 1; END; \"",
}

// FuzzReadersOfSQL gives any text to all that reads SQL, as a statement and as a row of the
// schema. None may panic.
func FuzzReadersOfSQL(f *testing.F) {
	for _, seed := range seeds {
		corpus.Add(f, seed)
	}
	patterns := catalog.NewHidden([]string{"u"}, []string{"secret"})
	args := []driver.NamedValue{{Ordinal: 1}, {Ordinal: 2, Name: "a"}}
	f.Fuzz(func(t *testing.T, text string) {
		for s := range syntax.Statements(text) {
			_, _, _ = policy.CheckRead(s, ""), policy.CheckWrite(s), checkEarlierCalls(s)
			_, _ = Engine.Placeholders.Find(s)
		}
		_, _ = argumentsFor(text, args)
		_, _ = rows.Engine{}.SplitArguments(strings.Split(text, ";"), args)
		rows.Engine{}.Recount(text, document.Outcome{}, nil)
		_ = rows.Engine{}.CheckBefore(t.Context(), engine.Unsent{SQL: text, Try: func(trial string) error {
			if s, err := guard.Parse(syntax, trial); err == nil && !s[0].Is("EXPLAIN", "SELECT") {
				t.Errorf("the check would run %q", trial)
			}
			return nil
		}})
		declaredColumn(text)
		for _, kind := range []string{"table", "view", "index", "virtual", "trigger"} {
			d := definition{schema: "main", name: "t", sql: text, kind: kind, items: catalog.ListItems(syntax, text)}
			_, _, _, _ = d.checks(), d.query(), d.where(), d.generation(1)
			o := &schemaObject{definition: d}
			h := newStatementJudge(&hiddenSchema{patterns, map[string][]*schemaObject{"t": {o}}}, text)
			_, _, _ = h.hidesPart(o), h.judgeTrigger("t"), h.mayDescribe(text)
		}
	})
}

// FuzzWhatThePolicyTakesForARead runs each such statement without the session's own guard.
// It must leave the database and the connection as they were.
func FuzzWhatThePolicyTakesForARead(f *testing.F) {
	for _, seed := range append(seeds, "PRAGMA user_version", "EXPLAIN PRAGMA query_only = 1", "SELECT 1; DELETE FROM t", "VALUES (1)") {
		corpus.Add(f, seed)
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err == nil {
		db.SetMaxOpenConns(1)
		f.Cleanup(func() { db.Close() })
		_, err = db.Exec("CREATE TABLE t (id, n); INSERT INTO t VALUES (1, 2)")
	}
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := guard.Parse(syntax, text)
		if err != nil || policy.CheckRead(s, "") != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _ = db.ExecContext(ctx, text) // most such text is no valid SQL
		var state string
		err = db.QueryRow(`SELECT total_changes() || schema_version || user_version || query_only || foreign_keys || (SELECT count(*) FROM temp.sqlite_master)
			FROM pragma_schema_version, pragma_user_version, pragma_query_only, pragma_foreign_keys`).Scan(&state)
		if state != "110000" {
			t.Fatalf("%q has left the state %s, %v", text, state, err)
		}
	})
}
