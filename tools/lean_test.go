package tools_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

func newTools(t *testing.T, o tools.Options, sources ...tools.Source) []*tools.Tool {
	t.Helper()
	list, err := tools.New(sources, o)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestLeanDefinitions(t *testing.T) {
	t.Parallel()
	db := memory(t)
	var text strings.Builder
	for _, sources := range [][]tools.Source{{reader(db)}, {writer(db), {Name: "logs", DB: db}}} {
		for _, tool := range newTools(t, tools.Options{Lean: true}, sources...) {
			fmt.Fprintf(&text, "%s (read-only: %v)\n\t%s\n\t%s\n", tool.Name(), tool.ReadOnly(), tool.Description(), tool.InputSchema())
		}
	}
	golden(t, "definitions-lean", text.String())
}

func TestLeanDefinitionsAreSmallOnEveryEngine(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		size := 0
		for _, tool := range newTools(t, tools.Options{Lean: true, RequireLimit: true}, reader(s.NewDatabase(t).Open(t, s.Driver))) {
			size += len(fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":%s},`, tool.Name(), tool.Description(), tool.InputSchema()))
		}
		if size > 1100 {
			t.Errorf("the definitions take %d bytes", size)
		}
	})
}

func TestLeanTakesUnlistedArgumentsAndLowersOnlyTheDefaultLimit(t *testing.T) {
	t.Parallel()
	db := memory(t)
	a := newAgent(t, tools.Options{Lean: true}, reader(db))
	a.want("list_all_tables", `{"pattern":"t","datasource":"shop"}`, "", "1 table")
	a.want("preview_table", `{"table":"t","schema":"main","database":"main"}`, "", "3 rows")
	a.wantRows("get_tables_schema", `{"tables":["t"],"schema":"main"}`, `[["id","INT",true],["name","varchar(20)",true]]`)

	const query = "SELECT printf('%.*c', 50000, 'x')"
	a.want("run_query", query, envelope.ResultTooLarge, "49152 bytes")
	newAgent(t, tools.Options{Lean: true, MaxBytes: 256 << 10}, reader(db)).wantRows("run_query", query, `[["`+strings.Repeat("x", 50000)+`"]]`)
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
		{newTools(t, tools.Options{}, shop), "SQL: shop speaks SQLite."},
		{newTools(t, tools.Options{Lean: true}, shop), "SQL: shop (Orders and customers) speaks SQLite."},
		{newTools(t, tools.Options{Instructions: "Revenue means paid orders.\n"}, shop, tools.Source{Name: "logs", DB: db}),
			"SQL: shop speaks SQLite; logs speaks SQLite.\nRevenue means paid orders."},
	} {
		if got := tools.Instructions(c.tools); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestLeanPreviewShortensOnlyLongCells(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		text := strings.Repeat("é", 100)
		// Together, the pictures are more than a preview would hold.
		blob, small, picture := "longblob", "x'00ff'", "repeat('x', 6000000)"
		switch s.Engine {
		case "postgres":
			d.Exec(t, "CREATE DOMAIN image AS bytea")
			blob, small, picture = "image", `'\x00ff'`, picture+"::bytea"
		case "sqlite":
			picture = "zeroblob(6000000)"
		}
		d.Exec(t, "CREATE TABLE p (id integer, picture "+blob+", body text, line varchar(200), doc json, day date, ok boolean)",
			`INSERT INTO p VALUES (1, `+small+`, 'short', NULL, '{"bytes":1}', '2024-01-31', true)`,
			`INSERT INTO p VALUES (2, `+picture+`, '`+text+`', '`+text+`', '["`+text+`"]', NULL, NULL)`,
			"INSERT INTO p (id, picture) VALUES (3, "+picture+"), (4, "+picture+")")
		db := d.Open(t, s.Driver)
		a := newAgent(t, tools.Options{Lean: true}, reader(db))
		got := a.want("preview_table", `{"table":"p"}`, "", "4 rows. Shortened 6 cells").Data[0]
		if want := [][2]int{{1, 1}, {1, 2}, {1, 3}, {1, 4}, {2, 1}, {3, 1}}; !slices.Equal(got.Shortened, want) {
			t.Errorf("shortened = %v, want %v", got.Shortened, want)
		}
		first := newAgent(t, tools.Options{}, reader(db)).want("preview_table", `{"table":"p","limit":1}`, "").Data[0]
		start := `{"bytes":200,"start":"` + text[:96] + `"}`
		want := strings.TrimSuffix(envelopetest.Rows(first), "]") +
			`,[2,{"bytes":6000000},` + start + `,` + start + `,{"bytes":204,"start":"[\"` + text[:92] + `"},null,null]`
		if rows := envelopetest.Rows(got); !strings.HasPrefix(rows, want) || !slices.Equal(got.Columns, first.Columns) {
			t.Errorf("got  %q %s\nwant %q %s", got.Columns, rows, first.Columns, want)
		}
		a.wantRows("run_query", "SELECT body FROM p WHERE id = 2", `[["`+text+`"]]`)

		records := newAgent(t, tools.Options{Lean: true, RowFormat: envelope.Records, MaxRows: 2}, reader(db))
		if text := records.call("preview_table", `{"table":"p"}`); !strings.Contains(text, `{"id":2,"picture":{"bytes":6000000},`) {
			t.Errorf("as records: %s", text)
		}
		records.want("preview_table", `{"table":"p","limit":3}`, envelope.ResultTooLarge, "Lower limit to 2")
	})
}

func TestLeanPreviewAdvisesALimitThatWorks(t *testing.T) {
	t.Parallel()
	db := memory(t)
	mustExec(t, db, `CREATE TABLE p AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 100)
		SELECT zeroblob(500) AS a, CAST(x'ff' || printf('%.*c', 200, 'x') AS text) AS b FROM c`)
	a := newAgent(t, tools.Options{Lean: true, MaxBytes: 2000}, reader(db))
	e := a.want("preview_table", `{"table":"p","limit":100}`, envelope.ResultTooLarge, `the widest column is "b"`)
	limit := regexp.MustCompile(`Lower limit to (\d+)`).FindStringSubmatch(e.Summary)[1]
	a.want("preview_table", object("table", "p", "limit", limit), "", limit+" rows")
	a.wantRows("preview_table", `{"table":"p","limit":1}`, `[[{"bytes":500},{"bytes":201,"start":"`+"\uFFFD"+strings.Repeat("x", 47)+`"}]]`)
}
