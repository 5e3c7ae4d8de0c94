package tools_test

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/ngrok/sqlmw"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

// opaque hides which driver it opens.
type opaque func(string) (driver.Conn, error)

func (o opaque) Open(name string) (driver.Conn, error)        { return o(name) }
func (o opaque) Connect(context.Context) (driver.Conn, error) { return o(":memory:") }
func (o opaque) Driver() driver.Driver                        { return o }

func TestWiringMistakesFailInNew(t *testing.T) {
	t.Parallel()
	db := memory(t)
	hidden := sql.OpenDB(opaque(db.Driver().Open))
	defer hidden.Close()
	good := []tools.Source{reader(db)}
	for _, c := range []struct {
		sources []tools.Source
		options tools.Options
		want    string
	}{
		{nil, tools.Options{}, "tools: there are no sources"},
		{[]tools.Source{{DB: db}}, tools.Options{}, "tools: source 1 has no name"},
		{[]tools.Source{{Name: "shop"}}, tools.Options{}, `tools: source "shop": DB is nil`},
		{[]tools.Source{reader(db), {Name: "Shop", DB: db}}, tools.Options{}, `tools: source "Shop": the name is used twice`},
		{[]tools.Source{{Name: "shop", DB: db, Engine: "oracle"}}, tools.Options{}, `tools: source "shop": engine "oracle" is not one of`},
		{[]tools.Source{{Name: "shop", DB: db, Engine: "mariadb"}}, tools.Options{}, `tools: source "shop": the engine is "mariadb", but the driver is for "sqlite"`},
		{[]tools.Source{reader(hidden)}, tools.Options{}, `tools: source "shop": the engine behind tools_test.opaque is not known`},
		{[]tools.Source{{Name: "shop", DB: db, Joins: []string{"a.b = c.d"}}}, tools.Options{}, `tools: source "shop": the join "a.b = c.d" must be TABLE.COLUMN -> `},
		{[]tools.Source{{Name: "shop", DB: db, Notes: map[string]string{"a.": "x"}}}, tools.Options{}, `tools: source "shop": the name "a." of a note must be`},
		{good, tools.Options{RowFormat: "tsv"}, `tools: row format "tsv" is not "compact" or "records"`},
		{good, tools.Options{MaxRows: -1}, "tools: MaxRows is -1"},
		{good, tools.Options{MaxBytes: -1}, "tools: MaxBytes is -1"},
		{good, tools.Options{Timeout: -1}, "tools: the timeout is -1ns"},
	} {
		if _, err := tools.New(c.sources, c.options); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	newAgent(t, tools.Options{}, tools.Source{Name: "shop", DB: hidden, Engine: "sqlite"}).wantRows("run_query", "SELECT 1", "[[1]]")
}

// The golden file also holds the promise that tool names and arguments stay.
func TestDefinitions(t *testing.T) {
	t.Parallel()
	db := memory(t)
	var text strings.Builder
	for _, sources := range [][]tools.Source{{reader(db)}, {writer(db), {Name: "logs", DB: db}}} {
		for _, tool := range newTools(t, tools.Options{}, sources...) {
			fmt.Fprintf(&text, "%s (read-only: %v)\n\t%s\n\t%s\n", tool.Name(), tool.ReadOnly(), tool.Description(), tool.InputSchema())
		}
	}
	golden(t, "definitions", text.String())
}

func TestWhatModelsSendIsAcceptedOrNamed(t *testing.T) {
	t.Parallel()
	a := newAgent(t, tools.Options{}, reader(memory(t)))
	for _, c := range [][3]string{
		{"run_query", ` SELECT '{'`, `[["{"]]`},
		{"run_query", `"SELECT \"id\" FROM t LIMIT 1"`, "[[1]]"},
		{"execute_sql", `{"sql":"SELECT 1","datasource":"SHOP"}`, "[[1]]"},
		{"preview_table", `{"table":"t","limit":1.0,"schema":null,"database":""}`, `[[1,"a"]]`},
		{"preview_table", `"main".t`, `[[1,"a"],[2,"b"],[3,"c"]]`},
		{"get_tables_schema", "t, T\n", `[["id","INT",true,null,null,null],["name","varchar(20)",true,null,null,null]]`},
		{"list_all_tables", `{"offset":"1"}`, "[]"},
		{"list_all_schemas", "null", `[["main",false,null]]`},
		{"get_tables_schema", `{"tables":"[\"t\",\"T\"]"}`, `[["id","INT",true,null,null,null],["name","varchar(20)",true,null,null,null]]`},
	} {
		a.wantRows(c[0], c[1], c[2])
	}
	for _, c := range [][3]string{
		{"run_query", "", `"sql" is required`},
		{"run_query", `{"query":"SELECT 1"}`, `no argument "query"`},
		{"run_query", `{"sql":"SELECT 1","rows":"records"}`, `no argument "rows"`},
		{"run_query", `{"sql":1}`, `"sql" must be a string`},
		{"run_query", `{"sql":"SELECT 1"`, "JSON object"},
		{"run_query", `{"sql":"SELECT 1","sql":"SELECT 2"}`, `"sql"`},
		{"run_query", `["SELECT 1"]`, "JSON object"},
		{"run_query", "SELECT '\xff'", "UTF-8"},
		{"run_query", "SELECT 1\x00; DELETE FROM t", "U+0000"},
		{"list_all_tables", "t", "JSON object of arguments (database, schema, pattern, search, offset)"},
		{"preview_table", `{"table":"t","limit":101}`, `"limit" must be from 1 to 100`},
		{"preview_table", `{"table":"t","limit":"five"}`, `"limit" must be a whole number`},
		{"preview_table", object("table", strings.Repeat("t", 2000)), `"table" is over the limit`},
		{"list_all_tables", `{"offset":-1}`, `"offset"`},
		{"list_all_tables", `{"offset":1.5}`, `"offset"`},
		{"get_tables_schema", `{"tables":[]}`, `"tables"`},
		{"get_tables_schema", `{"tables":["t",1]}`, `"tables" must be a list of strings`},
	} {
		a.want(c[0], c[1], envelope.InvalidArgument, c[2])
	}
}

func TestSeveralSources(t *testing.T) {
	t.Parallel()
	a := newAgent(t, tools.Options{RowFormat: envelope.Records}, writer(memory(t)), tools.Source{Name: "logs", DB: memory(t)})
	const want = `{"success":true,"tool":"list_all_datasources","summary":"2 datasources","data":[{"columns":["name","engine","writable","description"],"rows":[` +
		`{"name":"shop","engine":"sqlite","writable":true,"description":null},{"name":"logs","engine":"sqlite","writable":false,"description":null}]}],"errorCode":null}`
	if got := a.call("list_all_datasources", ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	a.want("run_query", "SELECT 1", envelope.InvalidArgument, `"datasource" is required`, `"shop", "logs"`)
	a.want("list_all_tables", `{"datasource":"shops"}`, envelope.DatasourceNotFound, `Did you mean "shop"?`)
	a.want("list_all_tables", `{"datasource":"warehouse"}`, envelope.DatasourceNotFound, `"logs", "shop"`)
	a.want("execute_sql", `{"datasource":"logs","sql":"DELETE FROM t"}`, envelope.ReadOnlyViolation, `"logs" does not allow writes`)
	a.want("execute_sql", `{"datasource":"shop","sql":"DELETE FROM t"}`, "", "3 rows affected")
	a.want("preview_table", `{"datasource":"logs","table":"t"}`, "", "3 rows")
}

// panicking panics on the query "SELECT 'panic'".
type panicking struct{ sqlmw.NullInterceptor }

func (p panicking) ConnQueryContext(ctx context.Context, c driver.QueryerContext, query string, args []driver.NamedValue) (context.Context, driver.Rows, error) {
	if query == "SELECT 'panic'" {
		panic("a fault in the driver")
	}
	return p.NullInterceptor.ConnQueryContext(ctx, c, query, args)
}

func TestPanicIsAnEnvelope(t *testing.T) {
	t.Parallel()
	db := sql.OpenDB(opaque(sqlmw.Driver(memory(t).Driver(), panicking{}).Open))
	defer db.Close()
	a := newAgent(t, tools.Options{}, tools.Source{Name: "shop", DB: db, Engine: "sqlite"})
	a.want("run_query", "SELECT 'panic'", envelope.InternalError, "a fault in the driver")
	a.wantRows("run_query", "SELECT 1", "[[1]]")
}

func TestAuditHasOneRecordACallAndNoPassword(t *testing.T) {
	t.Parallel()
	eachDB(t, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		var log bytes.Buffer
		steady := func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey || a.Key == "duration" || a.Key == "bytes" {
				return slog.Attr{}
			}
			return a
		}
		a := newAgent(t, tools.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{ReplaceAttr: steady}))}, writer(db))
		a.want("run_query", "SELECT 'a'\n-- level=ERROR", "")
		a.want("preview_table", `{"table":"t"}`, "")
		a.want("list_all_tables", "[", envelope.InvalidArgument)
		for _, tail := range []string{"IDENTIFIED 'hunter2'", `PASSWORD "hunter2"`, "PASSWORD hunter2"} {
			if e := a.want("execute_sql", "CREATE USER u "+tail, envelope.SyntaxError); strings.Contains(e.Summary, "hunter2") {
				t.Errorf("the summary has the password: %s", e.Summary)
			}
		}
		const want = `level=INFO msg="tool call" tool=run_query datasource=shop sql="SELECT 'a'\n-- level=ERROR" success=true rows=1
level=INFO msg="tool call" tool=preview_table datasource=shop tables=t success=true rows=3
level=INFO msg="tool call" tool=list_all_tables success=false errorCode=INVALID_ARGUMENT rows=0
level=INFO msg="tool call" tool=execute_sql datasource=shop sql="CREATE USER u IDENTIFIED 'xxxxx'" success=false errorCode=SYNTAX_ERROR rows=0
level=INFO msg="tool call" tool=execute_sql datasource=shop sql="CREATE USER u PASSWORD xxxxx" success=false errorCode=SYNTAX_ERROR rows=0
level=INFO msg="tool call" tool=execute_sql datasource=shop sql="CREATE USER u PASSWORD xxxxx" success=false errorCode=SYNTAX_ERROR rows=0
`
		if log.String() != want {
			t.Errorf("got:\n%swant:\n%s", &log, want)
		}
	})
}

func TestInstructions(t *testing.T) {
	t.Parallel()
	db := memory(t)
	shop := tools.Source{Name: "shop", DB: db, Description: "Orders\nand customers"}
	for _, c := range []struct {
		tools []*tools.Tool
		want  string
	}{
		{nil, ""},
		{newTools(t, tools.Options{}, shop), "SQL: shop (Orders and customers) speaks SQLite."},
		{newTools(t, tools.Options{Instructions: "Revenue means paid orders.\n"}, shop, tools.Source{Name: "logs", DB: db}),
			"SQL: shop speaks SQLite; logs speaks SQLite.\nRevenue means paid orders."},
	} {
		if got := tools.Instructions(c.tools); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestLeanOnlyLeavesToolsOut(t *testing.T) {
	t.Parallel()
	db := memory(t)
	for want, sources := range map[string][]tools.Source{
		"list_all_tables get_tables_schema preview_table run_query":                                  {reader(db)},
		"list_all_datasources list_all_tables get_tables_schema preview_table run_query execute_sql": {writer(db), {Name: "logs", DB: db}},
	} {
		all := newAgent(t, tools.Options{}, sources...).tools
		var names []string
		for _, tool := range newTools(t, tools.Options{Lean: true}, sources...) {
			names = append(names, tool.Name())
			if same := all[tool.Name()]; same.Description() != tool.Description() || !bytes.Equal(same.InputSchema(), tool.InputSchema()) {
				t.Errorf("%s has two definitions", tool.Name())
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyAClientsOwnArgumentsAreIgnored(t *testing.T) {
	t.Parallel()
	a := newAgent(t, tools.Options{}, reader(memory(t)))
	a.wantRows("run_query", `{"sql":"SELECT 1","wait_for_previous":true,"waitForPreviousTools":false,"task_progress":"- [x] ask","_meta":{}}`, "[[1]]")
	a.want("list_all_tables", `{"serach":"t"}`, envelope.InvalidArgument, `no argument "serach"`, `"search"`)
	if e := a.want("run_query", `{"query":"SELECT 1"}`, envelope.InvalidArgument); !strings.HasSuffix(e.Summary, `It takes "sql".`) {
		t.Errorf("the summary is: %s", e.Summary)
	}
}

func TestAuditMasksEachKindOfSecretAndNothingElse(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	a := newAgent(t, tools.Options{Logger: slog.New(slog.NewJSONHandler(&log, nil))}, reader(memory(t)))
	for sql, want := range map[string]string{
		"SELECT crypt('hunter2', pwd) FROM u":                    "SELECT crypt('xxxxx', pwd) FROM u",
		"SELECT pgp_sym_decrypt(card, 'hunter2') FROM u LIMIT 1": "SELECT pgp_sym_decrypt(card, 'xxxxx') FROM u LIMIT 1",
		"SELECT AES_ENCRYPT(a, 'hunter2')":                       "SELECT AES_ENCRYPT(a, 'xxxxx')",
		"SELECT hmac(a, 'hunter2', b)":                           "SELECT hmac(a, 'xxxxx', b)",
		"SELECT 1 FROM u WHERE h = sha256('hunter2')":            "SELECT 1 FROM u WHERE h = sha256('xxxxx')",
		"SELECT 1 FROM u WHERE h = MD5('hunter2')":               "SELECT 1 FROM u WHERE h = MD5('xxxxx')",
		"SELECT 1 FROM u WHERE apiKey IN ('hunter2')":            "SELECT 1 FROM u WHERE apiKey IN ('xxxxx')",
		"SELECT 1 FROM u WHERE reset_token = \"hunter2\"":        "SELECT 1 FROM u WHERE reset_token = 'xxxxx'",
		"SELECT 1 FROM u WHERE pin = 1234":                       "SELECT 1 FROM u WHERE pin = 'xxxxx'",
		"PRAGMA key = 'hunter2'":                                 "PRAGMA key = 'xxxxx'",
		"SELECT 1 FROM shipping WHERE key = 'colour'":            "SELECT 1 FROM shipping WHERE key = 'colour'",
		"SELECT description FROM passenger WHERE name = 'Sasha'": "SELECT description FROM passenger WHERE name = 'Sasha'",
	} {
		log.Reset()
		a.call("run_query", sql)
		var record struct{ SQL string }
		if err := json.Unmarshal(log.Bytes(), &record); err != nil || record.SQL != want {
			t.Errorf("got %s, %v; want %s", record.SQL, err, want)
		}
	}
}

// refusing breaks each query that holds a certain text.
type refusing struct {
	sqlmw.NullInterceptor
	text string
}

func (r refusing) ConnQueryContext(ctx context.Context, c driver.QueryerContext, query string, args []driver.NamedValue) (context.Context, driver.Rows, error) {
	if strings.Contains(query, r.text) {
		query, args = "SELECT absent()", nil
	}
	return r.NullInterceptor.ConnQueryContext(ctx, c, query, args)
}

func TestFailureOfOurOwnStatementSaysSo(t *testing.T) {
	t.Parallel()
	for _, c := range [][4]string{
		{"query_only", "run_query", "SELECT 1", "rowjson's own statement to "},
		{"database_list", "list_all_tables", "", "rowjson's own statement to read the catalog failed"},
	} {
		db := sql.OpenDB(opaque(sqlmw.Driver(memory(t).Driver(), refusing{text: c[0]}).Open))
		defer db.Close()
		newAgent(t, tools.Options{}, tools.Source{Name: "shop", DB: db, Engine: "sqlite"}).want(c[1], c[2], envelope.InternalError, c[3], "no such function: absent")
	}
}
