package trino

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ngrok/sqlmw"
	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

type value struct{ sql, want string }

// scalars read the same as a column, an element, a map's value and a field.
var scalars = []value{
	{`CAST(NULL AS varchar)`, `null`},
	{`true`, `true`},
	{`TINYINT '-128'`, `-128`},
	{`9007199254740991`, `9007199254740991`},
	{`-9223372036854775807`, `"-9223372036854775807"`},
	{`DECIMAL '100.00'`, `"100.00"`},
	{`DECIMAL '-0.0000000000000000000000000000000000001'`, `"-0.0000000000000000000000000000000000001"`},
	{`REAL '0.1'`, `0.1`},
	{`REAL '7.038531e-26'`, `7.038531e-26`},
	{`CAST(nan() AS real)`, `"NaN"`},
	{`1e0`, `1`},
	{`1.7976931348623157e308`, `1.7976931348623157e+308`},
	{`infinity()`, `"Infinity"`},
	{`-infinity()`, `"-Infinity"`},
	{`'NaN <é> "[1]"'`, `"NaN <é> \"[1]\""`},
	{`CAST('a' AS char(3))`, `"a  "`},
	{`X'ff00'`, `{"hex":"ff00"}`},
	{`X''`, `{"hex":""}`},
	{`JSON '{"a": [12345678901234567890, "<"]}'`, `{"a":[12345678901234567890,"<"]}`},
	{`UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59'`, `"12151fd2-7586-11e9-8f9e-2a86e4085a59"`},
	{`IPADDRESS '2001:db8::1'`, `"2001:db8::1"`},
	{`DATE '0000-01-01'`, `"0000-01-01"`},
	{`DATE '9999-12-31'`, `"9999-12-31"`},
	{`DATE '2018-11-04'`, `"2018-11-04"`}, // has no midnight in the process's zone
	{`TIMESTAMP '2024-03-05 01:02:03.450'`, `"2024-03-05T01:02:03.45"`},
	{`TIMESTAMP '2018-11-04 00:30:00'`, `"2018-11-04T00:30:00"`}, // the process's zone skips it
	{`TIMESTAMP '2024-03-05 01:02:03.123456789012 UTC'`, `"2024-03-05T01:02:03.123456789012Z"`},
	{`TIMESTAMP '0001-01-01 00:00:10.000'`, `"0001-01-01T00:00:10"`},
	{`TIMESTAMP '9999-12-31 23:59:59.999999999'`, `"9999-12-31T23:59:59.999999999"`},
	{`TIMESTAMP '2024-03-05 01:02:03.450 +05:30'`, `"2024-03-04T19:32:03.45Z"`},
	{`TIMESTAMP '2024-07-05 01:02:00 America/New_York'`, `"2024-07-05T05:02:00Z"`},
	{`TIMESTAMP '9999-12-31 23:00:00.000 -02:00'`, `"10000-01-01T01:00:00Z"`},
	{`TIME '01:02:30.000'`, `"01:02:30"`},
	{`TIME '01:02:03.120-05:00'`, `"01:02:03.12-05:00"`},
	{`TIME '23:00:00+00:00'`, `"23:00:00+00:00"`},
	{`INTERVAL '-26' HOUR`, `"-1 02:00:00.000"`},
	{`INTERVAL '14' MONTH`, `"1-2"`},
}

var containers = []value{
	{`ARRAY[ARRAY[1, NULL], NULL, ARRAY[]]`, `[[1,null],null,[]]`},
	{`CAST(MAP() AS map(int, int))`, `{}`},
	{`MAP(ARRAY[2, 1], ARRAY[ARRAY[X'01'], NULL])`, `{"1":null,"2":[{"hex":"01"}]}`},
	{`MAP(ARRAY[X'ff00'], ARRAY[1.50])`, `{"ff00":"1.50"}`},
	{`MAP(ARRAY[TIMESTAMP '2020-01-01 00:00:00.10 +01:00'], ARRAY[ROW(1)])`, `{"2019-12-31T23:00:00.1Z":{"field0":1}}`},
	{`ARRAY[CAST(NULL AS ROW(a int))]`, `[null]`},
	{
		`CAST(ROW(REAL '0.1', JSON '1', JSON '2', TIME '01:02:03', ARRAY[ROW(DATE '2020-01-02')], JSON '3', JSON '4')
			AS ROW("x""y, (" real, "Date" json, "time with" json, "interval" time(0), "é$$'" array(row(day date)), a json, a json))`,
		`{"x\"y, (":0.1,"Date":1,"time with":2,"interval":"01:02:03","é$$'":[{"day":"2020-01-02"}],"a":3,"a_2":4}`,
	},
	// The client leaves these as text, so nothing is lost.
	{`ARRAY[DATE '-0043-03-15', DATE '12345-01-01']`, `["-0043-03-15","12345-01-01"]`},
	{`ARRAY[TIMESTAMP '-0043-03-15 01:02:03.123456789012', TIMESTAMP '2018-11-04 00:30:00']`, `["-0043-03-15T01:02:03.123456789012","2018-11-04T00:30:00"]`},
	{`ARRAY[TIMESTAMP '12345-01-01 00:00:00.000000000001 +01:00']`, `["12344-12-31T23:00:00.000000000001Z"]`},
	{`ARRAY[TIME '23:59:59.999999999999']`, `["23:59:59.999999999999"]`},
}

func TestValuesAreTheSameAtEveryDepth(t *testing.T) {
	t.Parallel()
	values := containers
	for _, v := range scalars {
		values = append(values, v, value{"ARRAY[" + v.sql + "]", "[" + v.want + "]"}, value{"ROW(" + v.sql + ")", `{"field0":` + v.want + "}"},
			value{"MAP(ARRAY['k'], ARRAY[" + v.sql + "])", `{"k":` + v.want + "}"})
	}
	var names, cells []string
	for i, v := range values {
		names, cells = append(names, fmt.Sprint("c", i)), append(cells, v.sql)
	}
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		// Stored, since Trino takes seconds to plan so many expressions.
		d.Exec(t, "CREATE TABLE v ("+strings.Join(names, ", ")+") AS VALUES ("+strings.Join(cells, ", ")+")")
		for i, got := range envelopetest.Want(t, envelopetest.Query(t, d.Open(t, "trino+json"), "SELECT * FROM v"), "").Data[0].Rows[0] {
			if string(got) != values[i].want {
				t.Errorf("%s = %s, want %s", values[i].sql, got, values[i].want)
			}
		}
	})
}

func TestTimesAreRightOrRefused(t *testing.T) {
	t.Parallel()
	const skipped, exact = "SELECT TIMESTAMP '2018-11-04 00:30:00.123456789012'", `[["2018-11-04T00:30:00.123456789012"]]`
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		db := d.Open(t, "trino+json")
		wantRows(t, envelopetest.Query(t, d.Open(t, "trino"), skipped), exact)
		var out strings.Builder
		_ = rowjson.Capture(t.Context(), &out, func(ctx context.Context) error { return db.QueryRowContext(ctx, skipped).Scan(new(any)) })
		wantRows(t, out.String(), exact)

		const repeated = "TIMESTAMP '2020-11-01 06:30:00 UTC' AT TIME ZONE 'America/New_York'"
		for _, value := range []string{repeated, "ARRAY[" + repeated + "]", "ROW(1, " + repeated + ")"} {
			if e := envelopetest.Decode(t, envelopetest.Query(t, db, "SELECT "+value)); e.Success || !strings.Contains(e.Summary, "AT TIME ZONE 'UTC'") {
				t.Errorf("%s: %s", value, e.Summary)
			}
		}
		envelopetest.Want(t, envelopetest.Query(t, db, "SELECT DATE '-0043-03-15'"), envelope.SQLError) // the client cannot parse it

		call := toolsOn(t, d.Open(t, "trino", "timezone=Europe/Berlin"), tools.Options{})
		wantRows(t, call("run_query", "SELECT TIMESTAMP '2024-02-29 23:00:00.5 UTC', ARRAY[TIMESTAMP '2024-07-01 00:00:00 +01:00']"),
			`[["2024-03-01T00:00:00.5+01:00",["2024-07-01T01:00:00+02:00"]]]`)
	})
}

// masking is middleware that replaces the second column.
type masking struct{ sqlmw.NullInterceptor }

func init() { sql.Register("trino+masking", rowjson.Wrap(sqlmw.Driver(&trino.Driver{}, masking{}))) }

func (masking) RowsNext(_ context.Context, rows driver.Rows, values []driver.Value) error {
	err := rows.Next(values)
	values[1] = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	return err
}

func TestTimeThatMiddlewareReplacesStaysReplaced(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		wantRows(t, envelopetest.Query(t, d.Open(t, "trino+masking"), "SELECT TIME '01:02:03.123456789012', DATE '1987-06-05'"),
			`[["01:02:03.123456789012","2000-01-01"]]`)
	})
}

func TestArgumentsOfTheClientsOwnTypes(t *testing.T) {
	t.Parallel()
	const query = "SELECT ?, ?, ?, ?, ?, current_user"
	args := []any{
		trino.Numeric("1.50"), trino.Date(2024, 3, 5), 90 * time.Minute, []int64{1, 2}, map[string]string{"k": "it's"},
		sql.Named("X-Trino-User", "ada"),
	}
	const want = `[["1.50","2024-03-05","0 01:30:00.000",[1,2],{"k":"it's"},"ada"]]`
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		wantRows(t, envelopetest.Query(t, d.Open(t, "trino"), query, args...), want)
		wantRows(t, envelopetest.Query(t, d.Open(t, "trino+json"), query, args...), want)
		var cell string
		if err := d.Open(t, "trino+envelope").QueryRow(query, args...).Scan(&cell); err != nil {
			t.Fatal(err)
		}
		wantRows(t, cell, want)
	})
}

func TestStatementsAndEmptyResults(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		db := d.Open(t, "trino+json")
		var out bytes.Buffer
		_ = rowjson.Exec(t.Context(), &out, db, "CREATE TABLE t AS SELECT * FROM (VALUES 1, 2) v(id)")
		fmt.Fprint(&out, envelopetest.Query(t, db, "SELECT * FROM t WHERE id > 2"))
		const want = `{"success":true,"tool":"execute_sql","summary":"2 rows affected","data":[{"columns":[],"rows":[],"rowsAffected":2}],"errorCode":null}
{"success":true,"tool":"run_query","summary":"0 rows","data":[{"columns":["id"],"rows":[]}],"errorCode":null}
`
		if out.String() != want {
			t.Errorf("got %s\nwant %s", &out, want)
		}
	})
}
