package trino

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	trinoagent "github.com/rowjson/rowjson/drivers/trino/internal/agent"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

// exchange is a call and its answer: the data of a success, or the code and
// summary of a failure. SCHEMA stands for the test's own.
type exchange struct{ tool, input, want string }

func converse(t *testing.T, d *dbtest.Database, db *sql.DB, exchanges []exchange) {
	t.Helper()
	db.SetMaxOpenConns(1) // whatever a call leaves on it meets the next
	call := toolsOn(t, db, tools.Options{})
	for _, x := range exchanges {
		document := strings.ReplaceAll(call(x.tool, strings.ReplaceAll(x.input, "SCHEMA", d.Database)), d.Database, "SCHEMA")
		e := envelopetest.Decode(t, document)
		got := string(e.ErrorCode) + " " + e.Summary
		if e.Success {
			_, got, _ = strings.Cut(strings.TrimSuffix(document, `],"errorCode":null}`), `"data":[`)
		}
		if got != x.want {
			t.Errorf("%s %s:\n got %s\nwant %s", x.tool, x.input, got, x.want)
		}
	}
}

func TestToolsBrowseCatalogsAsDatabases(t *testing.T) {
	t.Parallel()
	const listing, described = `{"columns":["schema","name","type","estimatedRows","comment","columns"],"rows":`, `{"columns":["name","type","nullable","default","comment","values"],"rows":`
	const region = described + `[["regionkey","bigint",false,null,null,null],["name","varchar(25)",false,null,null,null],["comment","varchar(152)",false,null,null,null]],"schema":"tiny","table":"region","type":"table"}`
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, `CREATE TABLE "it's a.""表" (id int COMMENT 'the key', tags array(varchar)) COMMENT 'odd'`, `CREATE VIEW v COMMENT 'one' AS SELECT 1 AS n`)
		converse(t, d, d.Open(t, "trino+envelope"), []exchange{
			{"list_all_datasources", ``, `{"columns":["name","engine","writable","description"],"rows":[["lake","trino",true,null]]}`},
			{"list_all_databases", ``, `{"columns":["name","current","system"],"rows":[["memory",true,false],["system",false,true],["tpch",false,false]]}`},
			{"list_all_schemas", `{"database":"system"}`, `{"columns":["name","system","comment"],"rows":[["information_schema",true,null],["jdbc",false,null],["metadata",false,null],["runtime",false,null]]}`},
			{"list_all_tables", ``, listing + `[["SCHEMA","it's a.\"表","table",null,"odd","id int, tags array"],["SCHEMA","v","view",null,"one","n int"]]}`},
			{"list_all_tables", `{"database":"tpch","pattern":"tiny.reg"}`, listing + `[["tiny","region","table",null,null,"regionkey bigint, name varchar, comment varchar"]]}`},
			{"get_tables_schema", `{"tables":["it's a.\"表","V"]}`, described + `[["id","integer",true,null,"the key",null],["tags","array(varchar)",true,null,null,null]],"schema":"SCHEMA","table":"it's a.\"表","type":"table","comment":"odd"},` +
				described + `[["n","integer",true,null,null,null]],"schema":"SCHEMA","table":"v","type":"view","comment":"one","definition":"SELECT 1 n"}`},
			{"get_tables_schema", `{"tables":["tpch.tiny.region","memory.SCHEMA.v"]}`, `INVALID_ARGUMENT the tables are in the databases "tpch", "memory". Make one call for each.`},
			{"get_tables_schema", `{"tables":["part","tpch.tiny.region"]}`, `INVALID_ARGUMENT the tables are in the databases "tpch", "memory". Make one call for each.`},
			{"preview_table", `{"table":"it's a.\"表"}`, `{"columns":["id","tags"],"rows":[]}`},
			{"run_query", `SELECT * FROM vv`, `TABLE_NOT_FOUND line 1:15: Table 'memory.SCHEMA.vv' does not exist. Did you mean "v"?`},
			{"run_query", `SELECT v.nn FROM v`, `COLUMN_NOT_FOUND line 1:8: Column 'v.nn' cannot be resolved. Did you mean "n"?`},
		})

		address, _, _ := strings.Cut(d.DSN, "?")
		homeless := *d
		homeless.DSN = address
		converse(t, d, homeless.Open(t, "trino"), []exchange{
			{"list_all_tables", ``, `INVALID_ARGUMENT "database" is required, as the connection has no catalog of its own. It is one of "memory", "system", "tpch".`},
			{"list_all_schemas", `{"database":"tpc"}`, `DATABASE_NOT_FOUND database "tpc" does not exist. Did you mean "tpch"?`},
			{"get_tables_schema", `{"tables":["tpc.tiny.region"]}`, `DATABASE_NOT_FOUND database "tpc" does not exist. Did you mean "tpch"?`},
			{"get_tables_schema", `{"tables":["TPCH.tiny.region"]}`, region},
			{"preview_table", `{"table":"memory.SCHEMA.v"}`, `{"columns":["n"],"rows":[[1]]}`},
			{"run_query", `SELECT * FROM region`, `SCHEMA_NOT_FOUND line 1:15: Schema must be specified when session schema is not set. Write the name as catalog.schema.table.`},
			{"run_query", `SELECT * FROM tpch.tiny.regoin`, `TABLE_NOT_FOUND line 1:15: Table 'tpch.tiny.regoin' does not exist. Did you mean tpch.tiny.region?`},
			{"run_query", `SELECT nme FROM tpch.tiny.region`, `COLUMN_NOT_FOUND line 1:8: Column 'nme' cannot be resolved. Did you mean "name"?`},
		})
	})
}

func TestDescriptionSamplesValues(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t AS SELECT * FROM (VALUES ('open', DATE '2024-03-05'), ('paid', DATE '2024-04-01'), ('paid', NULL)) v(status, due)")
		got := toolsOn(t, d.Open(t, "trino"), tools.Options{SampleValues: true})("get_tables_schema", `{"tables":["t"]}`)
		for _, value := range []string{"open", "paid", "2024-03-05", "2024-04-01"} {
			if !strings.Contains(got, value) {
				t.Errorf("%s is missing from %s", value, got)
			}
		}
	})
}

func TestTableWithoutReadableColumnsIsNamed(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		// A table that was dropped after it was listed has no columns either.
		tables := []*catalog.Table{{Schema: "tiny", Name: "region"}, {Schema: "tiny", Name: "gone"}}
		err := trinoagent.Engine.Catalog().Describe(t.Context(), d.Open(t, "trino"), "tpch", tables)
		if err != nil || len(tables[0].Columns) != 3 || !strings.Contains(fmt.Sprint(tables[1].Unreadable), `the table "gone" cannot be read: `) {
			t.Errorf("got %v, %d columns of region, and %v", err, len(tables[0].Columns), tables[1].Unreadable)
		}
	})
}

func TestDescribingMoreTablesTakesNoMoreQueries(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		count := func(tables string) string {
			source := rand.Text()
			db := d.Open(t, "trino", "source="+source)
			envelopetest.Want(t, toolsOn(t, db, tools.Options{})("get_tables_schema", `{"database":"tpch","schema":"tiny","tables":[`+tables+`]}`), "")
			return envelopetest.Rows(envelopetest.Want(t, envelopetest.Query(t, db, "SELECT count(*) FROM system.runtime.queries WHERE source = ?", source), "").Data[0])
		}
		if one, many := count(`"part"`), count(`"part","region","nation","orders","customer"`); one != many || one == "[[0]]" {
			t.Errorf("%s queries for one table, and %s for five", one, many)
		}
	})
}

func TestWritesSayWhatBecameOfThem(t *testing.T) {
	t.Parallel()
	const history = "system.runtime.queries is not allowed: it holds the SQL of earlier calls, with their values and any credentials."
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		converse(t, d, d.Open(t, "trino+json"), []exchange{
			{"execute_sql", `CREATE TABLE t (id int);`, `{"columns":[],"rows":[],"rowsAffected":0}`},
			{"run_query", `INSERT INTO t VALUES 9`, `READ_ONLY_VIOLATION INSERT is not allowed in a read-only query. Use execute_sql to write.`},
			{"run_query", `SELECT 1 / count(*) FROM t`, `DATA_ERROR Division by zero`}, // its aborted transaction must not outlive it
			{"execute_sql", `INSERT INTO t VALUES 1, 2; -- two`, `{"columns":[],"rows":[],"rowsAffected":2}`},
			{"execute_sql", `INSERT INTO t (idd) VALUES 3`, `COLUMN_NOT_FOUND Insert column name does not exist in target table: idd. Did you mean "id"? Nothing was written.`},
			{"execute_sql", `UPDATE t SET idd = 3`, `COLUMN_NOT_FOUND line 1:14: The UPDATE SET target column idd doesn't exist. Did you mean "id"? Nothing was written.`},
			{"execute_sql", `INSERT INTO t SELECT 1 / (id - id) FROM t`,
				`DATA_ERROR Division by zero. Trino ran it in autocommit, and not every connector undoes a failed write. Check before running it again.`},
			{"execute_sql", `DELETE FROM memry.SCHEMA.t`, `DATABASE_NOT_FOUND Catalog 'memry' does not exist. Nothing was written.`},
			{"execute_sql", `CREATE TABLE q AS TABLE system.runtime.queries`, "PERMISSION_DENIED " + history + " Nothing was written."},
			{"run_query", `SELECT query FROM system.runtime.queries`, "PERMISSION_DENIED " + history},
			{"preview_table", `{"table":"system.runtime.queries"}`, "PERMISSION_DENIED " + history},
			{"execute_sql", `USE tpch.tiny`, `INVALID_ARGUMENT USE is not allowed: each call is a transaction of its own, on a shared connection.`},
			{"run_query", `WITH FUNCTION f(x int) RETURNS int BEGIN RETURN x * 2; END SELECT f(id), ';' AS s FROM t ORDER BY 1;;`, `{"columns":["_col0","s"],"rows":[[2,";"],[4,";"]]}`},
		})
	})
}

func TestWriteThatFinishesAsItsCallEndsIsReportedAsCommitted(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		db := d.Open(t, "trino")
		end, err := execInSession(t, db, true, "CREATE TABLE t AS SELECT 1 AS id")
		if want := "The write itself finished and was committed. Do not run it again."; err != nil || end.Caveat != want {
			t.Errorf("got %q and %v, want %q", end.Caveat, err, want)
		}
		wantRows(t, envelopetest.Query(t, db, "SELECT * FROM t"), `[[1]]`)
	})
}

func TestErrorsHaveTheirCodes(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		db := d.Open(t, "trino+json")
		for _, c := range []struct {
			sql     string
			code    envelope.Code
			summary string
		}{
			{"SELECT 1,\n  nope()", envelope.FunctionNotFound, "line 2:3: Function 'nope' not registered"},
			{"SELECT * FROM a.b.c", envelope.DatabaseNotFound, "line 1:15: Catalog 'a' does not exist"},
			{"SELECT * FROM b.c", envelope.SchemaNotFound, "line 1:15: Schema 'b' does not exist"},
			{"SELECT `a`", envelope.SyntaxError, "line 1:8: backquoted identifiers are not supported; use double quotes to quote identifiers"},
			{"SELECT CAST('a' AS int)", envelope.DataError, "Cannot cast 'a' to INT"},
			{"SELECT 1 = 'a'", envelope.FunctionNotFound, "line 1:10: Cannot apply operator: integer = varchar(1)"},
			{"SELECT 1 BETWEEN 'a' AND 'b'", envelope.FunctionNotFound, "line 1:10: Cannot check if integer is BETWEEN varchar(1) and varchar(1)"},
			{"INSERT INTO a.b.c VALUES 1", envelope.DatabaseNotFound, "Catalog 'a' does not exist"},
			{"DROP TABLE tpch.tiny.c", envelope.TableNotFound, "line 1:1: Table 'tpch.tiny.c' does not exist"},
			{"SELECT (VALUES 1, 2)", envelope.SQLError, "Scalar sub-query has returned multiple rows"},
		} {
			wantFailure(t, envelopetest.Query(t, db, c.sql), c.code, c.summary)
		}
		wantFailure(t, envelopetest.Query(t, db, "SELECT ?", []uint8{1}, 2), envelope.SQLError, "line 1:1: Incorrect number of parameters: expected 1 but found 2")
		wantFailure(t, envelopetest.Query(t, db, "SELECT ?", []time.Month{1}), envelope.SQLError, "trino: unsupported arg type: time.Month")
		envelopetest.Want(t, envelopetest.Query(t, d.As("", "").Open(t, "trino+json"), "SELECT 1"), envelope.AuthenticationFailed)
		envelopetest.Want(t, envelopetest.Query(t, d.Open(t, "trino", "session_properties=query_max_run_time:1ms"), silent), envelope.Timeout)

		overTLS := *d // which this server does not speak
		overTLS.DSN = fmt.Sprint("https", strings.TrimPrefix(d.As("ada", "s3cret").DSN, "http"))
		document := envelopetest.Query(t, overTLS.Open(t, "trino+json"), "SELECT 1")
		if envelopetest.Want(t, document, envelope.ConnectionFailed); strings.Contains(document, "s3cret") {
			t.Errorf("the password is in %s", document)
		}
	})
}
