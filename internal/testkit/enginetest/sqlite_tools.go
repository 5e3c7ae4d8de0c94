package enginetest

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

// RunSQLiteTools checks what the tools do only on SQLite, in a way of each driver's own.
func RunSQLiteTools(t *testing.T, s Subject) {
	d := s.database(t, "CREATE TABLE visit (at DATETIME)", "INSERT INTO visit VALUES ('2024-01-31 00:00:00.000')")
	db := d.Open(t, s.Driver)
	db.SetMaxOpenConns(1)
	box := newToolbox(t, db, tools.Options{})
	const lengthLimit = "limit of 83886080 bytes"
	for _, c := range []struct {
		query    string
		code     envelope.Code
		contains string // in the summary or the rows
	}{
		{"SELECT at FROM visit", "", `[["2024-01-31 00:00:00.000"]]`},
		{"UPDATE visit SET at = at RETURNING at", "", `[["2024-01-31 00:00:00.000"]]`},
		{`SELECT sum("nme") FROM t`, envelope.ColumnNotFound, `Did you mean "name"?`},
		{`DELETE FROM t WHERE "di" > 10`, envelope.ColumnNotFound, `"di"`},
		{"SELECT count(*) FROM t", "", "[[3]]"},
		{"SELECT last_insert_rowid()", envelope.PermissionDenied, "lastInsertId"},
		{"INSERT INTO visit VALUES (`Changes` /**/ (*))", envelope.PermissionDenied, "RETURNING"},
		{"SELECT total_changes()", envelope.PermissionDenied, "rowsAffected"},
		{"CREATE TABLE changes (id, what)", "", ""},
		{"CREATE TRIGGER logs AFTER INSERT ON t BEGIN INSERT INTO changes (id) VALUES (last_insert_rowid()); END", "", ""},
		{"INSERT INTO t VALUES (9, 'i')", "", "1 row affected"},
		{"SELECT id FROM changes", "", "[[4]]"},
		{"SELECT " + strings.Repeat("(", 1000) + "1" + strings.Repeat(")", 1000), "", "[[1]]"},
		{"SELECT " + strings.Repeat("(", 1001) + "1" + strings.Repeat(")", 1001), envelope.InvalidArgument, "limit of 1000 levels"},
		{"SELECT count(*) FROM (VALUES " + strings.Repeat("('('), ", 2000) + "(1))", "", "[[2001]]"},
		{"SELECT 1 IN (" + strings.Repeat("1,", 150_000) + "1)", envelope.InvalidArgument, "limit of 300000"},
		{"DELETE FROM t -- note\rWHERE id = 1", envelope.InvalidArgument, "lone CR"},
		{"DELETE FROM t\x00 WHERE id = 1", envelope.InvalidArgument, "U+0000"},
		{"SELECT ?", envelope.InvalidArgument, "placeholder"},
		{"DELETE FROM t WHERE id IS NOT $1", envelope.InvalidArgument, "placeholder"},
		{"SELECT zeroblob(1000000000)", envelope.ResultTooLarge, lengthLimit},
		{"SELECT length(randomblob(90000000))", envelope.ResultTooLarge, lengthLimit},
		{"VALUES (1), (length(zeroblob(90000000)))", envelope.ResultTooLarge, lengthLimit},
		{"SELECT 1, zeroblob(6000000) AS big", envelope.ResultTooLarge, `widest column is "big"`},
		{"SELECT substr(zeroblob(6000000), 5, 2)", "", `[[{"hex":"0000"}]]`},
		{"SELECT printf('%.*c', 200000, 'a') LIKE '%' || printf('%.*c', 20000, 'a') || 'b'", envelope.DataError, "limit of 1000 bytes"},
		{"SELECT 'a' GLOB printf('%.*c', 1000, 'a')", "", "[[0]]"},
	} {
		e := box.call(t, "execute_sql", sqlInput(c.query))
		if got := result(e) + " " + e.Summary; e.ErrorCode != c.code || !strings.Contains(got, c.contains) {
			t.Errorf("%.200s: %s", c.query, got)
		}
	}
	for _, query := range []string{"SELECT $2 - $1, $2", "SELECT ?2 - ?1, ?2", "SELECT -? + ?, 5", "SELECT -$1 + ?, 5"} {
		parameters := []tools.Parameter{{Name: "a", Type: "integer"}, {Name: "b", Type: "integer"}}
		all, err := tools.AddQuery([]*tools.Tool{box["run_query"]}, tools.Query{Name: "gap", Description: "b less a", SQL: query, Parameters: parameters})
		check(t, err)
		if e := (toolbox{"gap": all[1]}).call(t, "gap", `{"a":2,"b":5}`); result(e) != "[[3,5]]" {
			t.Errorf("%s gave %s: %s", query, result(e), e.Summary)
		}
	}
	// The application is left with its own limits and its own dates.
	for query, want := range map[string]string{
		"SELECT length(zeroblob(90000000)), 'a' LIKE printf('%.*c', 2000, 'a')": "[[90000000,0]]",
		"SELECT at FROM visit": `[["2024-01-31T00:00:00"]]`,
	} {
		if got := envelopetest.Query(t, db, query); !strings.Contains(got, want) {
			t.Errorf("after the tools, %s gave %s", query, got)
		}
	}
}
