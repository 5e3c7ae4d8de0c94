package rowjson_test

import (
	"context"
	"database/sql"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// settings are the DSN parameters that change how a driver reads values.
var settings = map[string][][]string{
	"pgx": {nil, {"default_query_exec_mode=cache_describe"}, {"default_query_exec_mode=describe_exec"},
		{"default_query_exec_mode=exec"}, {"default_query_exec_mode=simple_protocol"}},
	"mysql":  {nil, {"parseTime=true"}, {"parseTime=true", "loc=Local"}},
	"sqlite": {nil},
}

// preparing runs each query through a prepared statement.
type preparing struct {
	t    *testing.T
	conn *sql.Conn
}

func (p preparing) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	stmt, err := p.conn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	p.t.Cleanup(func() { stmt.Close() })
	return stmt.QueryContext(ctx, args...)
}

// paths are the ways from a query to a document, for each suffix of the driver's name.
var paths = []struct {
	name     string
	suffixes []string
	run      func(t *testing.T, q rowjson.Querier, query string) string
}{
	{"query", []string{"", "+json", "+envelope"}, func(t *testing.T, q rowjson.Querier, query string) string {
		return queried(t, t.Context(), rowjson.Options{}, q, query)
	}},
	{"records", wrapped, func(t *testing.T, q rowjson.Querier, query string) string {
		return queried(t, t.Context(), rowjson.Options{RowFormat: envelope.Records, MaxRows: 1e6}, q, query)
	}},
	{"capture", wrapped, func(t *testing.T, q rowjson.Querier, query string) string {
		return written(t, func(w io.Writer) error {
			return rowjson.Capture(t.Context(), w, func(ctx context.Context) error { return readAll(q.QueryContext(ctx, query)) })
		})
	}},
	{"cell", []string{"+envelope"}, func(t *testing.T, q rowjson.Querier, query string) (text string) {
		rows, err := q.QueryContext(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		defer rows.Close()
		if !rows.Next() || rows.Scan(&text) != nil || rows.Next() {
			t.Fatalf("want one row of one cell: %v", rows.Err())
		}
		return text
	}},
}

func TestCasesOnEveryPath(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		shared := openEveryWay(t, s, nil)
		for _, c := range append(cases.Load(t, "values", s.Engine), cases.Load(t, "errors", s.Engine)...) {
			t.Run(c.ID, func(t *testing.T) {
				pools := shared
				if len(c.Setup) > 0 {
					pools = openEveryWay(t, s, c.Setup)
				}
				for _, p := range pools {
					if c.ID == "zero-dates" && p.params != nil {
						continue // parseTime loses them before rowjson sees them
					}
					t.Run(s.Driver+p.suffix+strings.Join(p.params, "&"), func(t *testing.T) { runCase(t, c, p.db, p.suffix) })
				}
			})
		}
	})
}

type pool struct {
	db     *sql.DB
	suffix string
	params []string
}

func openEveryWay(t *testing.T, s *dbtest.Server, setup []string) (pools []pool) {
	d := s.NewDatabase(t)
	d.Exec(t, slices.Concat(cases.Table, setup)...)
	for _, params := range settings[s.Driver] {
		for _, suffix := range []string{"", "+json", "+envelope"} {
			pools = append(pools, pool{d.Open(t, s.Driver+suffix, params...), suffix, params})
		}
	}
	return pools
}

func runCase(t *testing.T, c cases.Case, db *sql.DB, suffix string) {
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	for _, statement := range c.Setup {
		if strings.HasPrefix(statement, "SET ") || strings.HasPrefix(statement, "PRAGMA ") { // these are for each connection
			if _, err := conn.ExecContext(t.Context(), statement); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, path := range paths {
		if !slices.Contains(path.suffixes, suffix) {
			continue
		}
		for _, q := range []rowjson.Querier{conn, preparing{t, conn}} {
			e := envelopetest.Want(t, path.run(t, q, c.SQL), c.ErrorCode)
			if !e.Success {
				continue
			}
			if got := envelopetest.Rows(e.Data[0]); got != string(c.Rows) || c.Columns != nil && !slices.Equal(e.Data[0].Columns, c.Columns) {
				t.Errorf("%s through %T:\n got %q %s\nwant %q %s", path.name, q, e.Data[0].Columns, got, c.Columns, c.Rows)
			}
		}
	}
}
