package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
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
