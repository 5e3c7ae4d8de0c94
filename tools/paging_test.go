package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

// newViews makes the views v000 and so on, for three pages of a lean listing.
func newViews(t *testing.T, s *dbtest.Server) *dbtest.Database {
	d := s.NewDatabase(t)
	statements := make([]string, 90)
	for i := range statements {
		statements[i] = fmt.Sprintf("CREATE VIEW v%03d AS SELECT 1 AS n", i)
	}
	d.Exec(t, statements...)
	return d
}

// wantPage checks the total of a listing, and the view at offset.
func (a agent) wantPage(offset, total int, first string) {
	a.t.Helper()
	e := a.want("list_all_tables", fmt.Sprintf(`{"offset":%d}`, offset), "", fmt.Sprintf(" of %d tables", total))
	if row := e.Data[0].Rows[0]; strings.Trim(string(row[1]), `"`) != first || string(row[2]) != `"view"` {
		a.t.Errorf("at offset %d is %s, want the view %s", offset, row, first)
	}
}

func TestOnlyTheNextPageContinuesAListing(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		t.Parallel()
		d := newViews(t, s)
		a := newAgent(t, tools.Options{Lean: true}, reader(d.Open(t, s.Driver)))
		a.wantPage(0, 90, "v000")
		a.want("list_all_tables", `{"pattern":"v08","offset":5}`, "", "5 of 10 tables")
		d.Exec(t, "CREATE VIEW a AS SELECT 1 AS n")
		if s.Engine != "sqlite" { // which notices every change
			a.wantPage(40, 90, "v040")
		}
		a.wantPage(40, 91, "v039")
		d.Exec(t, "DROP VIEW v085")
		a.wantPage(80, 90, "v079")

		a.wantPage(0, 90, "a")
		d.Exec(t, "DROP VIEW a")
		a.wantPage(0, 89, "v000")
	})
}

func TestListingIsItsCallersOwnAndKeepsToTheGrants(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := newViews(t, s)
		wide, narrow := "w_"+d.Database, "n_"+d.Database
		roles := wide + ", " + narrow
		d.Exec(t, "CREATE ROLE "+wide, "CREATE ROLE "+narrow, "GRANT SELECT ON ALL TABLES IN SCHEMA public TO "+roles, "REVOKE SELECT ON v000 FROM "+narrow)
		defer d.Exec(t, "DROP OWNED BY "+roles, "DROP ROLE "+roles)
		first := newAgent(t, tools.Options{Lean: true}, reader(d.Open(t, s.Driver)))
		second := first
		first.ctx = tools.WithCaller(t.Context(), tools.Caller{Name: "ada", Role: wide})
		second.ctx = tools.WithCaller(t.Context(), tools.Caller{Name: "ada", Role: narrow})
		first.wantPage(0, 90, "v000")
		second.wantPage(40, 89, "v041")
		d.Exec(t, "REVOKE SELECT ON v040 FROM "+wide)
		first.wantPage(40, 89, "v041")
	}, "postgres")
}
