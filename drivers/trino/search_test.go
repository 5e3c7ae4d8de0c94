package trino

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

func TestSearchHintsAndPreview(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		long := strings.Repeat("é", 100)
		d.Exec(t, "CREATE TABLE orders (phone varchar COMMENT 'For the courier', photo varbinary) COMMENT 'Revenue'",
			"INSERT INTO orders VALUES ('"+long+"', to_utf8('"+long+"')), ('1', x'ff')")
		call := toolsOn(t, d.Open(t, d.Driver), tools.Options{Lean: true})
		wantRows(t, call("list_all_tables", `{"search":"couriers revenue"}`),
			`[["`+d.Database+`","orders","table",null,"Revenue","phone varchar /* For the courier */ (table comment)","phone varchar, photo varbinary"]]`)
		wantRows(t, call("preview_table", `{"table":"orders"}`), `[[{"bytes":200,"start":"`+long[:96]+`"},{"bytes":200}],["1",{"hex":"ff"}]]`)

		for query, hint := range map[string]string{
			"SELECT * FROM tpch.tiny.ordrs":                                 "Did you mean tpch.tiny.orders?",
			"SELECT o.totalprice FROM orders o, tpch.tiny.orders t":         "Did you mean t.totalprice?",
			"SELECT comment FROM tpch.tiny.nation n, tpch.tiny.region AS r": "Write one of n.comment, r.comment.",
		} {
			if e := envelopetest.Decode(t, call("run_query", query)); !strings.HasSuffix(e.Summary, hint) {
				t.Errorf("%s: %s", query, e.Summary)
			}
		}
		// The first name is a table of the connection's own catalog, though tpch has one too.
		envelopetest.Want(t, call("get_tables_schema", `{"tables":["orders","tpch.tiny.nation"]}`), envelope.InvalidArgument)
	})
}
