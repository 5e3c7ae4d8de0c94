package tools_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

// wantHint checks that query fails, and how its summary ends.
func (a agent) wantHint(query, hint string) {
	a.t.Helper()
	if _, e := a.answer("run_query", query); e.Success || !strings.HasSuffix(e.Summary, " "+hint) {
		a.t.Errorf("%s:\n got %s\nwant … %s", query, e.Summary, hint)
	}
}

func TestHintSaysWhereAColumnIs(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		a := newAgent(t, tools.Options{}, reader(newRental(t, s).Open(t, s.Driver)))
		for _, c := range [][2]string{
			{"SELECT c.phone FROM customer c JOIN address a USING (address_id)", "Did you mean a.phone?"},
			{"SELECT c.phon FROM customer AS c, address WHERE 1 = 1", "Did you mean address.phone?"},
			{"SELECT nme FROM (payment p LEFT JOIN customer c ON c.id = p.customer_id)", "Did you mean c.name?"},
			{"SELECT c.nme FROM customer c", `Did you mean "name"?`},
			{"SELECT phone FROM customer c", "There is address.phone, with JOIN address ON address.address_id = c.address_id."},
			{"SELECT amount FROM customer", "There is payment.amount, with JOIN payment ON payment.customer_id = customer.id."},
			{"SELECT town FROM payment", "It is a column of directory, which the statement does not use."},
			{"SELECT colour FROM directory", `The statement's tables have "town".`},
			{"SELECT id FROM customer c JOIN payment ON customer_id = c.id", "Write one of c.id, payment.id."},
			{"SELECT 1 FROM address a, address b ORDER BY city", "Write one of a.city, b.city."},
			{"SELECT city FROM (SELECT phone FROM address) s", `"city" is address.city, which may not be visible in that part of the statement.`},
			{"SELECT x.city FROM address a", "Did you mean a.city?"},
			{"SELECT cities FROM address", `Did you mean "city"?`},
			{"WITH c AS (SELECT city AS place FROM address) SELECT plqce FROM c", `Did you mean "place"?`},
			{"WITH recent AS (SELECT 1) SELECT * FROM recnt", `Did you mean "recent"?`},
			{"SELECT * FROM directories", `Did you mean "directory"?`},
		} {
			a.wantHint(c[0], c[1])
		}
	})
}

func TestTheJoinThatAHintGivesRuns(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		for _, statement := range []string{
			`CREATE TABLE "order" ("key" integer PRIMARY KEY, total integer)`,
			`CREATE TABLE item ("group" integer, FOREIGN KEY ("group") REFERENCES "order" ("key"))`,
		} {
			if s.Driver == "mysql" {
				statement = strings.ReplaceAll(statement, `"`, "`")
			}
			d.Exec(t, statement)
		}
		a := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver)))
		summary := a.want("run_query", "SELECT total FROM item i", envelope.ColumnNotFound).Summary
		hint := regexp.MustCompile(`There is (.+), with (.+)\.$`).FindStringSubmatch(summary)
		if hint == nil {
			t.Fatal(summary)
		}
		a.want("run_query", "SELECT "+hint[1]+" FROM item i "+hint[2], "")
	})
}

func TestEveryWrongTableIsNamed(t *testing.T) {
	t.Parallel()
	db := memory(t)
	mustExec(t, db, "CREATE TABLE region (x)", "CREATE TABLE orders (x)", "ATTACH ':memory:' AS old", "CREATE TABLE old.notes (x)")
	a := newAgent(t, tools.Options{}, reader(db))
	a.want("get_tables_schema", `{"tables":["regoin","t","ordrs","absent","old.note"]}`, "",
		`Tables "regoin", "ordrs", "absent", "old.note" do not exist`, `For "regoin": Did you mean main.region? For "ordrs": Did you mean main.orders?`,
		"Did you mean old.notes? Use list_all_tables")
	a.want("get_tables_schema", `{"tables":["t","old.old.notes"]}`, envelope.InvalidArgument, `"old", "main"`)
}

func TestTheLimitThatAFailureAdvisesIsTheHighestThatWorks(t *testing.T) {
	t.Parallel()
	db := memory(t)
	mustExec(t, db, `CREATE TABLE big AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 100)
		SELECT n, printf('%.*c', 20 + n % 7, 'x') AS body FROM c`)
	for _, format := range []envelope.RowFormat{envelope.Compact, envelope.Records} {
		for size := 400; size < 900; size += 13 {
			a := newAgent(t, tools.Options{MaxBytes: size, RowFormat: format}, reader(db))
			e := a.want("run_query", "SELECT * FROM big", envelope.ResultTooLarge, `rows fitted, and the widest column is "body"`)
			n, _ := strconv.Atoi(regexp.MustCompile(`LIMIT (\d+)`).FindStringSubmatch(e.Summary)[1])
			a.want("run_query", fmt.Sprint("SELECT * FROM big LIMIT ", n), "")
			a.want("run_query", fmt.Sprint("SELECT * FROM big LIMIT ", n+1), envelope.ResultTooLarge, fmt.Sprint("LIMIT ", n))
		}
	}
}

func TestAdviceOnSizeCanWork(t *testing.T) {
	t.Parallel()
	db := memory(t)
	mustExec(t, db, "CREATE TABLE big AS SELECT 1 AS n, printf('%.*c', 900, 'x') AS body", "CREATE TABLE wide AS SELECT printf('%.*c', 120, 'x') AS body, printf('%.*c', 110, 'x') AS b, printf('%.*c', 110, 'x') AS c")
	a := newAgent(t, tools.Options{MaxBytes: 300}, writer(db))
	for _, c := range [][3]string{
		{"preview_table", `{"table":"wide","limit":1}`, `Not even one row fitted, and the widest column is "body". Select fewer columns`},
		{"run_query", "SELECT * FROM big", "part of a long value"},
		{"run_query", "EXPLAIN SELECT * FROM big ORDER BY n", "explain a smaller part"},
		{"execute_sql", "DELETE FROM big RETURNING *", "leave out RETURNING. It was rolled back."},
	} {
		if e := a.want(c[0], c[1], envelope.ResultTooLarge, c[2]); strings.Contains(e.Summary, "LIMIT") || strings.Contains(e.Summary, "Lower") {
			t.Errorf("%s: %s", c[1], e.Summary)
		}
	}
}

func TestFencesAndClientKeysArePassedOver(t *testing.T) {
	t.Parallel()
	a := newAgent(t, tools.Options{}, writer(memory(t)))
	for _, sql := range []string{
		"```sql\nSELECT 1\n```", "\n```\r\nSELECT 1;\r\n```\n", "```SELECT 1```", "``` PostgreSQL SELECT 1 ```", "```SELECT\n1 -- one\n```", "~~~sqlite\nSELECT 1\n~~~",
	} {
		a.wantRows("run_query", sql, "[[1]]")
		a.wantRows("run_query", object("sql", sql), "[[1]]")
	}
	a.wantRows("run_query", "SELECT '```sql'", "[[\"```sql\"]]")
	a.want("run_query", "```sql\nSELECT 1\n```\n```sql\nSELECT 2\n```", envelope.SyntaxError)
	a.want("execute_sql", "```EXPLAIN\nDELETE FROM t\n```", "")

	a.wantRows("run_query", object("sql", "SELECT 1", "toolCallId", "c", "sessionId", "s", "chatInput", "hi", "action", "sendMessage"), "[[1]]")
	a.want("execute_sql", `{"sql":"DELETE FROM t","dry_run":true}`, envelope.InvalidArgument, `"dry_run"`)
	a.want("execute_sql", `{"sql":"DELETE FROM t","action":"explain"}`, envelope.InvalidArgument, `"action"`)
	a.wantUntouched()
}
