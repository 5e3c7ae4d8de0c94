package postgres_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

var typed = rowjson.Options{Types: true}

func wantTyped(t *testing.T, document, want string) {
	t.Helper()
	r := envelopetest.Want(t, document, "").Data[0]
	if got := fmt.Sprint(r.Types, " ", envelopetest.Rows(r)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestArraysOfTheDatabasesOwnTypesAreArrays(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE EXTENSION citext", "CREATE TYPE mood AS ENUM ('sad', 'NULL')", "CREATE TYPE pair AS (n int, s text)",
			"CREATE DOMAIN day AS date", "CREATE DOMAIN birthday AS day", "CREATE DOMAIN ints AS int[]", "CREATE DOMAIN moods AS mood[]", "CREATE DOMAIN frame AS box")
		conn := connect(t, d)
		for value, want := range map[string]string{
			`'{{sad,"NULL"},{NULL,sad}}'::mood[]`:  `[text[]] [[[["sad","NULL"],[null,"sad"]]]]`,
			`'{"a,B"}'::citext[]`:                  `[text[]] [[["a,B"]]]`,
			`'{2024-03-05}'::birthday[]`:           `[date[]] [[["2024-03-05"]]]`,
			`'{"{1,2}","{}"}'::ints[]`:             `[integer[]] [[[[1,2],[]]]]`,
			`'{sad}'::moods`:                       `[text[]] [[["sad"]]]`,
			`ARRAY[(1, 'a')::pair]`:                `[text[]] [[["(1,a)"]]]`,
			`'{(1,1),(0,0);(2,2),(0,0)}'::frame[]`: `[text[]] [[["(1,1),(0,0)","(2,2),(0,0)"]]]`,
			`'sad'::mood, '{}'::day[] WHERE 1 = 0`: `[text date[]] []`,
		} {
			wantTyped(t, native(t, typed, conn, "SELECT "+value), want)
		}
		wantRows(t, native(t, rowjson.Options{}, conn, "SELECT '{sad}'::mood[]"), `[[["sad"]]]`)
	})
}

func TestTypeIsLookedUpOnceForAConnection(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE DOMAIN age AS int")
		proxied, proxy := d.ThroughProxy(t)
		conn := connect(t, proxied)
		for _, c := range []struct {
			query string
			trips int
		}{
			{"SELECT '{1}'::age[] a", 2}, // look up, run
			{"SELECT '{1}'::age[] a", 1},
			{"SELECT '{1}'::age[] b", 1},
		} {
			before := proxy.RoundTrips()
			wantTyped(t, native(t, typed, conn, c.query, pgx.QueryExecModeExec), "[integer[]] [[[1]]]")
			if got := proxy.RoundTrips() - before; got != c.trips {
				t.Errorf("%s took %d round trips, want %d", c.query, got, c.trips)
			}
		}
	})
}

func TestTypesAreFoundHoweverTheStatementIsGiven(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		conn := connect(t, d)
		tx := begin(t, conn)
		run := func(statement string) {
			_, err := tx.Exec(t.Context(), statement)
			must(t, err)
		}
		run("CREATE DOMAIN a AS int")
		wantTyped(t, native(t, typed, tx, "SELECT ARRAY[@n::int]::a[]", pgx.NamedArgs{"n": 1}), "[integer[]] [[[1]]]")
		for _, domain := range []string{"b", "c"} { // the server cannot describe a statement's name
			run("CREATE DOMAIN " + domain + " AS boolean")
			_, err := tx.Prepare(t.Context(), domain, "SELECT '{t}'::"+domain+"[]")
			must(t, err)
			wantTyped(t, native(t, typed, tx, domain), "[boolean[]] [[[true]]]")
		}
		envelopetest.Want(t, native(t, typed, tx, "SELECT absent"), envelope.ColumnNotFound)
	})
}

func TestChangedColumnIsLookedUpAgain(t *testing.T) {
	t.Parallel()
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t AS SELECT '{1}'::int[] AS c")
		cached, uncached := connect(t, d), connect(t, d)
		wantTyped(t, native(t, typed, cached, "TABLE t"), "[integer[]] [[[1]]]")
		wantTyped(t, native(t, typed, uncached, "TABLE t", pgx.QueryExecModeExec), "[integer[]] [[[1]]]")
		d.Exec(t, "CREATE DOMAIN age AS int", "ALTER TABLE t ALTER c TYPE age[]")
		envelopetest.Want(t, native(t, typed, cached, "TABLE t"), envelope.SQLError) // as pgx fails by itself
		wantTyped(t, native(t, typed, cached, "TABLE t"), "[integer[]] [[[1]]]")
		wantTyped(t, native(t, typed, uncached, "TABLE t", pgx.QueryExecModeExec), "[integer[]] [[[1]]]")
	})
}

func TestIntervalIsInTheSessionsStyle(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		conn := connect(t, d)
		for style, want := range map[string]string{"postgres": `[["1 day",["1 day"]]]`, "iso_8601": `[["P1D",["P1D"]]]`} {
			_, err := conn.Exec(t.Context(), "SET IntervalStyle = "+style)
			must(t, err)
			wantRows(t, native(t, rowjson.Options{}, conn, "SELECT i, ARRAY[i] FROM CAST('1 day' AS interval) i"), want)
		}
	})
}
