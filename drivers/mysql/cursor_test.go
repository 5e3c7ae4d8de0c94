package mysql

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

func cellOf(t *testing.T, d *dbtest.Database, query string, args ...any) (document string) {
	t.Helper()
	check(t, d.Open(t, "mysql+envelope").QueryRow(query, args...).Scan(&document))
	return document
}

func TestPreparedTimeOfUnknownPrecision(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		const query = "SELECT from_unixtime(s) FROM t"
		const want = `[["2023-11-14T22:13:20"],["2023-11-14T22:13:20.5"],[null],["2023-11-14T22:13:21.000001"]]`
		d.Exec(t, "CREATE TABLE t (s text)", "INSERT INTO t VALUES ('1700000000'), ('1700000000.5'), (NULL), ('1700000001.000001')")
		wantRows(t, envelopetest.Query(t, d.Open(t, "mysql+json"), query+" WHERE ?", true), want)
		wantRows(t, cellOf(t, d, query+" WHERE ?", true), want)
		wantRows(t, toolsOn(t, d.Open(t, "mysql"), tools.Options{})("run_query", query), want)
	})
}

func TestBitFromAnExpressionHasItsBits(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (b bit(12), flag bit(1))", "INSERT INTO t VALUES (2561, 1), (17, 0), (2561, 1)")
		const first, second = `[{"hex":"0a01"},{"hex":"0a01"},{"hex":"01"}]`, `[{"hex":"0011"},{"hex":"0011"},{"hex":"00"}]`
		wantRows(t, envelopetest.Query(t, d.Open(t, "mysql+json"), "SELECT b, coalesce(b, b), ifnull(flag, flag) FROM t"), "["+first+","+second+","+first+"]")
		wantRows(t, envelopetest.Query(t, d.Open(t, "mysql+json"), "SELECT max(flag) FROM t"), `[[{"hex":"01"}]]`)
	})
}

func TestScriptIsCheckedStatementByStatement(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		createHouses(t, d)
		db := d.Open(t, "mysql+json", "multiStatements=true")
		e := succeeded(t, envelopetest.Query(t, db, "UPDATE c SET owner = 5 WHERE id > ?; SELECT size FROM c WHERE id = ?; DO 1", 1, 1))
		if len(e.Data) != 3 || *e.Data[0].RowsAffected != 2 || envelopetest.Rows(e.Data[1]) != "[[1234567]]" {
			t.Errorf("%+v", e)
		}
		envelopetest.Want(t, execute(t, db, "SELECT id FROM c WHERE house = 0; DELETE FROM c"), envelope.DataError)
		envelopetest.Want(t, execute(t, d.Open(t, "mysql+json"), "DO 1; DELETE FROM c"), envelope.SyntaxError)
		wantRows(t, envelopetest.Query(t, db, "SELECT count(*) FROM c"), "[[3]]")

		// These go whole.
		if e := succeeded(t, execute(t, db, `DO 'it\'s;'; DELETE FROM c WHERE id = 3`)); len(e.Data) != 2 || *e.Data[1].RowsAffected != 1 {
			t.Errorf("%+v", e)
		}
		envelopetest.Want(t, envelopetest.Query(t, db, `DO 'it\'s;'; SELECT size FROM c`), envelope.SQLError)
		wantRows(t, envelopetest.Query(t, db, "CREATE PROCEDURE p() BEGIN DO 1; SELECT 7; END; CALL p()"), "[[7]]")
	})
}

func TestWriteThroughQueryHasItsCount(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (id int)", "INSERT INTO t VALUES (1), (2)")
		db := d.Open(t, "mysql+json")
		for _, document := range []string{
			envelopetest.Query(t, db, "UPDATE t SET id = id + 1"),
			envelopetest.Query(t, db, "UPDATE t SET id = id + ?", 1),
			cellOf(t, d, "UPDATE t SET id = id + 1"),
		} {
			if !strings.Contains(document, `"summary":"2 rows affected","data":[{"columns":[],"rows":[],"rowsAffected":2}]`) {
				t.Error(document)
			}
		}
	})
}

func TestRowTooLargeForAToolIsRefused(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		document := toolsOn(t, d.Open(t, "mysql+json"), tools.Options{})("run_query", "SELECT n, repeat(char(1), if(n = 5, 5000000, 1)) AS big FROM ("+d.Numbers(1)+") s")
		if summary := envelopetest.Want(t, document, envelope.ResultTooLarge).Summary; !strings.Contains(summary, "big") {
			t.Error(summary)
		}
	})
}

func TestWriteFinishesThoughItsRowsDoNotFitACell(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE t (id int)")
		// Each byte takes six in JSON, so the limit is passed at the twelfth row. The sockets cannot hold the rest.
		document := cellOf(t, d, "INSERT INTO t SELECT seq FROM seq_1_to_30 RETURNING repeat(char(1 USING ascii), 1000000)")
		if summary := envelopetest.Want(t, document, envelope.ResultTooLarge).Summary; !strings.Contains(summary, "ran to its end") {
			t.Error(summary)
		}
		wantRows(t, envelopetest.Query(t, d.Open(t, "mysql"), "SELECT count(*) FROM t"), "[[30]]")
	}, "mariadb")
}

func TestFailureAmidRowsIsTheVerdict(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (n int PRIMARY KEY) AS "+d.Numbers(3))
		front, proxy := d.ThroughProxy(t)
		db := applicationPool(t, front)
		const overflow = "SELECT n, 9223372036854775000 + n FROM t"
		envelopetest.Want(t, envelopetest.Query(t, db, overflow), envelope.DataError)
		envelopetest.Want(t, envelopetest.Query(t, db, overflow+" WHERE ?", true), envelope.DataError)

		cut := cutter{cut: proxy.Close}
		_ = rowjson.Query(t.Context(), &cut, db, d.Numbers(12))
		envelopetest.Want(t, cut.String(), envelope.ConnectionFailed)
	})
}

// cutter breaks the link when the first rows are written.
type cutter struct {
	bytes.Buffer
	cut func()
}

func (c *cutter) Write(p []byte) (int, error) {
	c.cut()
	return c.Buffer.Write(p)
}
