package enginetest

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/tools"
)

// RunCases checks s.Cases on every path, and in a tool.
func RunCases(t *testing.T, s Subject) {
	shared := s.openCases(t)
	for _, c := range s.Cases {
		t.Run(c.ID, func(t *testing.T) {
			ways := shared
			if len(c.Setup) > 0 {
				ways = s.openCases(t, c.Setup...)
			}
			for _, p := range ways.paths {
				for _, format := range []envelope.RowFormat{envelope.Compact, envelope.Records} {
					s.checkCase(t, c, p.name, p.run(t, rowjson.Options{RowFormat: format}, c.SQL), p.settings...)
				}
			}
			if c.ErrorCode != "" {
				return
			}
			for driver, box := range ways.toolboxes {
				s.checkCase(t, c, "run_query on "+driver, box.call(t, "run_query", sqlInput(c.SQL)), "tools")
			}
		})
	}
}

// waysIn are all the ways into one database.
type waysIn struct {
	paths     []path
	toolboxes map[string]toolbox // by the driver's name
}

func (s Subject) openCases(t *testing.T, setup ...string) waysIn {
	d := s.database(t, setup...)
	ways := waysIn{s.openPaths(t, d, s.Settings...), map[string]toolbox{}}
	for _, p := range ways.paths {
		applySettings(t, p.conn, setup)
	}
	if !s.NoEngine {
		for _, driver := range []string{s.Driver, s.Driver + "+json"} {
			ways.toolboxes[driver] = newToolbox(t, d.Open(t, driver), tools.Options{})
		}
	}
	return ways
}

// applySettings repeats the part of a case's setup that holds only for one connection.
func applySettings(t *testing.T, conn *sql.Conn, setup []string) {
	for _, statement := range setup {
		if strings.HasPrefix(statement, "SET ") || strings.HasPrefix(statement, "PRAGMA ") {
			_, err := conn.ExecContext(t.Context(), statement)
			check(t, err)
		}
	}
}

func (s Subject) checkCase(t *testing.T, c cases.Case, where string, e envelope.Envelope, places ...string) {
	t.Helper()
	want := s.want(c.ID, cmp.Or(string(c.ErrorCode), string(c.Rows)), places...)
	if got := result(e); got != want && want != anything {
		t.Errorf("%s: %s\n got %s\nwant %s", where, e.Summary, got, want)
	}
	if e.Success && c.Columns != nil && !slices.Equal(e.Data[0].Columns, c.Columns) {
		t.Errorf("%s: the columns are %q, want %q", where, e.Data[0].Columns, c.Columns)
	}
}

// testCodes checks the errors that every engine has.
func (s Subject) testCodes(t *testing.T) {
	codes := map[string]envelope.Code{
		"SELECT * FROM absent": envelope.TableNotFound,
		"SELECT absent FROM t": envelope.ColumnNotFound,
		"SELECT 1 +* FROM":     envelope.SyntaxError,
	}
	if !s.AppendOnly {
		codes["INSERT INTO t VALUES (1, 'again')"] = envelope.ConstraintViolation
	}
	for _, p := range s.openPaths(t, s.database(t)) {
		for query, code := range codes {
			if e := p.run(t, rowjson.Options{}, query); e.ErrorCode != code {
				t.Errorf("%s: %s: got %q, want %s: %s", p.name, query, e.ErrorCode, code, e.Summary)
			}
		}
		if p.write != nil {
			if e := p.run(t, rowjson.Options{MinRows: 1}, "SELECT * FROM t WHERE id = 9"); e.ErrorCode != envelope.NotFound {
				t.Errorf("%s: got %q for too few rows: %s", p.name, e.ErrorCode, e.Summary)
			}
		}
	}
}

// testCounts checks that a write is reported with its count, or with none.
func (s Subject) testCounts(t *testing.T) {
	const insert = "INSERT INTO t SELECT id + (SELECT max(id) FROM t), name FROM t WHERE id <= 2"
	for _, p := range s.openPaths(t, s.database(t)) {
		e := p.run(t, rowjson.Options{}, insert)
		if !e.Success || len(e.Data) != 1 {
			t.Fatalf("%s: %s: %s", p.name, e.ErrorCode, e.Summary)
		}
		// Some engines answer a write with a row that holds its count.
		r := e.Data[0]
		if r.RowsAffected != nil && *r.RowsAffected != 2 || strings.HasPrefix(e.Summary, "0 ") || len(r.Rows) > 0 && result(e) != "[[2]]" {
			t.Errorf("%s: a write of 2 rows gave %s: %s", p.name, result(e), e.Summary)
		}
		if p.write == nil || p.prepared {
			continue
		}
		var out strings.Builder
		if err := rowjson.Exec(t.Context(), &out, p.conn, insert); err != nil || !strings.Contains(out.String(), `"rowsAffected":2`) {
			t.Errorf("Exec beside %s wrote %s", p.name, &out)
		}
	}
}
