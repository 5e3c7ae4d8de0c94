package tools_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

func TestPreviewShortensOnlyLongCells(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		text := strings.Repeat("é", 100)
		// In hex, the three pictures are more than the 16 MiB that a preview would hold.
		blob, small, picture := "longblob", "x'00ff'", "repeat('x', 3000000)"
		switch s.Engine {
		case "postgres":
			d.Exec(t, "CREATE DOMAIN image AS bytea")
			blob, small, picture = "image", `'\x00ff'`, picture+"::bytea"
		case "sqlite":
			picture = "zeroblob(3000000)"
		}
		d.Exec(t, "CREATE TABLE p (id integer, picture "+blob+", body text, line varchar(200), doc json, day date, ok boolean)",
			`INSERT INTO p VALUES (1, `+small+`, 'short', NULL, '{"bytes":1}', '2024-01-31', true)`,
			`INSERT INTO p VALUES (2, `+picture+`, '`+text+`', '`+text+`', '["`+text+`"]', NULL, NULL)`,
			"INSERT INTO p (id, picture) VALUES (3, "+picture+"), (4, "+picture+")")
		db := d.Open(t, s.Driver)
		a := newAgent(t, tools.Options{}, reader(db))
		got := a.want("preview_table", `{"table":"p"}`, "", "4 rows. Shortened 6 cells").Data[0]
		if want := [][2]int{{1, 1}, {1, 2}, {1, 3}, {1, 4}, {2, 1}, {3, 1}}; !slices.Equal(got.Shortened, want) {
			t.Errorf("shortened = %v, want %v", got.Shortened, want)
		}
		first := a.want("run_query", "SELECT * FROM p WHERE id = 1", "").Data[0]
		start := `{"bytes":200,"start":"` + text[:96] + `"}`
		want := strings.TrimSuffix(envelopetest.Rows(first), "]") +
			`,[2,{"bytes":3000000},` + start + `,` + start + `,{"bytes":204,"start":"[\"` + text[:92] + `"},null,null]`
		if rows := envelopetest.Rows(got); !strings.HasPrefix(rows, want) || !slices.Equal(got.Columns, first.Columns) {
			t.Errorf("got  %q %s\nwant %q %s", got.Columns, rows, first.Columns, want)
		}
		a.wantRows("run_query", "SELECT body FROM p WHERE id = 2", `[["`+text+`"]]`)

		records := newAgent(t, tools.Options{RowFormat: envelope.Records, MaxRows: 2}, reader(db))
		if text := records.call("preview_table", `{"table":"p"}`); !strings.Contains(text, `{"id":2,"picture":{"bytes":3000000},`) {
			t.Errorf("as records: %s", text)
		}
		records.want("preview_table", `{"table":"p","limit":3}`, envelope.ResultTooLarge, "Lower limit to 2")
	})
}

func TestPreviewAdvisesALimitThatWorks(t *testing.T) {
	t.Parallel()
	db := memory(t)
	mustExec(t, db, `CREATE TABLE p AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 40)
		SELECT zeroblob(500) AS a, CAST(x'ff' || printf('%.*c', 20000, 'x') AS text) AS b FROM c`)
	a := newAgent(t, tools.Options{MaxBytes: 2000}, reader(db))
	e := a.want("preview_table", `{"table":"p","limit":100}`, envelope.ResultTooLarge, `the widest column is "b"`)
	limit := regexp.MustCompile(`Lower limit to (\d+)`).FindStringSubmatch(e.Summary)[1]
	a.want("preview_table", object("table", "p", "limit", limit), "", limit+" rows")
	if text := newAgent(t, tools.Options{}, reader(db)).call("preview_table", `{"table":"p","limit":100}`); !strings.Contains(text, `[{"bytes":500},{"bytes":20001,"start":"`+"\uFFFDxxx") {
		t.Errorf("text that is not UTF-8: %.300s", text)
	}
}

func TestPreviewKeepsTheKeysOfALongDocument(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		long := strings.Repeat("x", 200)
		stub := `{"bytes":200,"start":"` + long[:48] + `"}`
		d.Exec(t, "CREATE TABLE p (doc "+cmp.Or(map[string]string{"postgres": "jsonb", "sqlite": "text"}[s.Engine], "json")+")",
			`INSERT INTO p VALUES ('{"a":"`+long+`","b":{"c":"`+long+`","d":12345678901234567},"e":[{"f":"`+long+`"},{"f":1}],"g":true}')`)
		got := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver))).want("preview_table", `{"table":"p"}`, "", "Shortened 1 cell").Data[0]
		if want := `[[{"a":` + stub + `,"b":{"c":` + stub + `,"d":12345678901234567},"e":[{"f":` + stub + `},{"bytes":9}],"g":true}]]`; envelopetest.Rows(got) != want {
			t.Errorf("got  %s\nwant %s", envelopetest.Rows(got), want)
		}
	})
}
