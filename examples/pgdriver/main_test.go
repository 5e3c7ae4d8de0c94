package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// lost is what follows from columns without types: JSON, arrays and the rarer
// integers are the server's text, bytes that are UTF-8 are text, a real is
// widened, and a timestamp gains a Z.
var lost = map[string]string{
	"timestamp": `"2024-03-10T02:30:00.00045Z"`,
	"oid":       `"4294967295"`, "real": "1.100000023841858",
	"json": `"{\"b\": 1.10, \"a\": []}"`, "jsonb": `"{\"a\": [], \"b\": 1.10}"`,
	"integer[]": `"{{1,NULL},{3,4}}"`, "integer[] where": "DATA_ERROR",
	"text[]": `"{\"NULL\",\"a,b\"}"`, "text[] where": "DATA_ERROR",
	"date[]": `"{2024-03-05}"`, "date[] where": "DATA_ERROR",
	"weather[]": `"{sun,rain}"`, "age[]": `"{1,2}"`,

	"dates":                       `[["2024-03-05","2024-03-05T01:02:03.456789Z","2024-03-05T01:00:00.5Z","24:00:00","1 day 02:00:00"]]`,
	"binary":                      `[[{"hex":"ff00fe"},"","hi"]]`,
	"json-keeps-digits":           `[["{\n \"b\": 9007199254740993,\n \"a\": 1.10}","[1, \"x\"]"]]`,
	"json-as-stored":              `[["{\"a\": 1, \"a\": 2e400, \"s\": \"x  \\u00e9\"}","null","\"s\""]]`,
	"arrays":                      `[["{1,NULL}","{{1,2},{3,4}}","{\"NULL\",NULL,\"a,b\",\"q\\\"t\",\"\"}","{}","{1.50}"]]`,
	"array-bounds-and-delimiters": `[["[0:1]={7,8}","{(1,1),(0,0);(2,2),(1,1)}","{\"a\\\\b\",\" \",\"{}\",\"null\"}","{01:02:00+03}"]]`,
	"other-integers":              `[[-32768,"4294967295","12","18446744073709551615",-0,"101","x"]]`,
	"warning":                     "", // it drops notices

	"floats":                          `[[0.10000000149011612,0.1,1e+300,"NaN","-Infinity"]]`,
	"array-elements-follow-the-rules": "*",
}

func TestConformance(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		subject := enginetest.On(t, s)
		subject.Driver, subject.Settings = "pg", nil
		subject.NeedsItsConnection, subject.ReadsPastLimit = true, true
		// The driver cannot parse these times, and then drops its connection.
		subject.Cases = slices.DeleteFunc(subject.Cases, func(c cases.Case) bool { return strings.HasSuffix(c.ID, "-at-the-edges") })
		subject.Lost = maps.Clone(lost)
		for _, sample := range subject.Samples {
			subject.Lost[sample.SQLType+" types"] = "any"
		}
		enginetest.Run(t, subject)
		enginetest.RunPostgresSession(t, subject)
	}, "postgres")
}

func TestRulesRepairWhatTheDriverLoses(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		var out strings.Builder
		err := run(t.Context(), &out, s.NewDatabase(t).DSN, `SELECT 1.10 AS price,
			'{"a": 1}'::jsonb AS tags_json, 'a'::bytea AS key_bytes, 0.1::real AS weight_real, timestamp '2024-03-05 01:02:03' AS opens_local`)
		const want = `[["1.10",{"a":1},{"hex":"61"},0.1,"2024-03-05T01:02:03"]]`
		if got := envelopetest.Rows(envelopetest.Want(t, out.String(), "").Data[0]); err != nil || got != want {
			t.Errorf("%v\n got %s\nwant %s", err, got, want)
		}
	}, "postgres")
}
