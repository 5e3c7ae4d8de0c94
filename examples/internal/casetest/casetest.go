// Package casetest runs the value and error cases on a driver that an example registers.
package casetest

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// Run checks every case of s's engine on each path through driver. lost gives,
// by a case's ID, the rows or the error code of those that come out otherwise.
func Run(t *testing.T, s *dbtest.Server, driver string, lost map[string]string) {
	shared := s.NewDatabase(t)
	shared.Exec(t, cases.Table...)
	for _, c := range append(cases.Load(t, "values", s.Engine), cases.Load(t, "errors", s.Engine)...) {
		t.Run(c.ID, func(t *testing.T) {
			d := shared
			if len(c.Setup) > 0 {
				d = s.NewDatabase(t)
				d.Exec(t, slices.Concat(cases.Table, c.Setup)...)
			}
			want := cmp.Or(lost[c.ID], string(c.ErrorCode), string(c.Rows))
			for _, p := range paths {
				db := d.Open(t, driver+p.suffix)
				db.SetMaxOpenConns(1)
				for _, statement := range c.Setup {
					if strings.HasPrefix(statement, "SET ") || strings.HasPrefix(statement, "PRAGMA ") { // these are for each connection
						if _, err := db.Exec(statement); err != nil {
							t.Fatal(err)
						}
					}
				}
				var out strings.Builder
				err := p.write(t.Context(), &out, db, c.SQL)
				e := envelopetest.Decode(t, out.String())
				got := string(e.ErrorCode)
				if e.Success {
					got = envelopetest.Rows(e.Data[0])
				}
				if got != want || e.Success && c.Columns != nil && !slices.Equal(e.Data[0].Columns, c.Columns) {
					t.Errorf("%s: %v\n got %s\nwant %s", p.name, err, got, want)
				}
			}
		})
	}
}

var paths = []struct {
	name, suffix string
	write        func(ctx context.Context, w io.Writer, db *sql.DB, query string) error
}{
	{"bare", "", direct},
	{"wrapped", "+json", direct},
	{"captured", "+json", captured},
	{"one cell", "+envelope", func(ctx context.Context, w io.Writer, db *sql.DB, query string) error {
		var text string
		err := db.QueryRowContext(ctx, query).Scan(&text)
		fmt.Fprint(w, text)
		return err
	}},
}

func direct(ctx context.Context, w io.Writer, db *sql.DB, query string) error {
	return rowjson.Query(ctx, w, db, query)
}

func captured(ctx context.Context, w io.Writer, db *sql.DB, query string) error {
	return rowjson.Capture(ctx, w, func(ctx context.Context) error {
		stmt, err := db.PrepareContext(ctx, query)
		if err != nil {
			return err
		}
		defer stmt.Close()
		rows, err := stmt.QueryContext(ctx)
		if err != nil {
			return err
		}
		for rows.Next() {
		}
		return rows.Err()
	})
}

// Program checks a program that writes the envelope of a query.
func Program(t *testing.T, run func(w io.Writer, query string) error) {
	const want = `{"success":true,"tool":"run_query","summary":"1 row","data":[{"columns":["n"],"rows":[[1]]}],"errorCode":null}` + "\n"
	var out strings.Builder
	if err := run(&out, "SELECT 1 AS n"); err != nil || out.String() != want {
		t.Errorf("%v\n got %swant %s", err, &out, want)
	}
}
