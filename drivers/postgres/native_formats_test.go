package postgres_test

import (
	"io"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestNativeQueryWritesEveryFormat(t *testing.T) {
	// Forty rows reach the way in which a long result is read.
	const flat = "SELECT n AS row_id, -n / 4::float8 AS x FROM generate_series(1, 40) n WHERE n > $1"
	const join = `SELECT p AS row_id, c AS "ids[]" FROM (SELECT p FROM generate_series(1, 3) p ORDER BY p LIMIT $1::int + 1) s,
		LATERAL (SELECT c FROM generate_series(1, 9) c LIMIT 3) t ORDER BY p, c`
	page := func(size int) func(io.Writer) io.Writer {
		return rowjson.Page{Size: size, Next: func(last rowjson.Row) any { return last.Text("row_id") }}.Writer
	}
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		conn := connect(t, d)
		for _, c := range []struct {
			format rowjson.Format
			page   func(io.Writer) io.Writer
			query  string
			arg    int
			ending string
		}{
			{rowjson.Array, nil, flat, 0, `,{"rowId":40,"x":-10}]` + "\n"},
			{rowjson.Object, nil, flat, 39, `{"rowId":40,"x":-10}` + "\n"},
			{rowjson.NDJSON, nil, flat, 0, "\n" + `{"rowId":40,"x":-10}` + "\n"},
			{rowjson.CSV, nil, flat, 0, "\r\n39,-9.75\r\n40,-10\r\n"},
			{rowjson.RawCSV, nil, flat, 38, "rowId,x\n39,-9.75\n40,-10\n"},
			{rowjson.Array, page(2), join, 2, `{"rowId":2,"ids":[1,2,3]}],"next":"2"}` + "\n"},
			{rowjson.Array, page(3), join, 3, `{"rowId":3,"ids":[1,2,3]}],"next":null}` + "\n"},
		} {
			streamer, err := postgres.New(rowjson.Options{Format: c.format, Nest: c.query == join, Rules: &rowjson.Rules{Name: rowjson.CamelCase}})
			must(t, err)
			var out strings.Builder
			var w io.Writer = &out
			if c.page != nil {
				w = c.page(w)
			}
			if err := streamer.Query(t.Context(), w, conn, c.query, c.arg); err != nil || !strings.HasSuffix(out.String(), c.ending) {
				t.Errorf("%s: got %q, %v\nwant it to end with %q", c.format, &out, err, c.ending)
			}
		}
	})
}
