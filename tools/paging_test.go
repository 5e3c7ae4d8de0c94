package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/tools"
)

// newViews makes the views v000 and so on, for three pages of a listing.
func newViews(t *testing.T, s *dbtest.Server) *dbtest.Database {
	d := s.NewDatabase(t)
	statements := make([]string, 210)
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
		a := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver)))
		a.wantPage(0, 210, "v000")
		a.want("list_all_tables", `{"pattern":"v08","offset":5}`, "", "5 of 10 tables")
		d.Exec(t, "CREATE VIEW a AS SELECT 1 AS n")
		if s.Engine == "postgres" { // the others notice every change
			a.wantPage(100, 210, "v100")
		}
		a.wantPage(100, 211, "v099")
		d.Exec(t, "DROP VIEW v205")
		a.wantPage(200, 210, "v199")

		a.wantPage(0, 210, "a")
		d.Exec(t, "DROP VIEW a")
		a.wantPage(0, 209, "v000")
	})
}

func TestListingIsItsCallersOwnAndKeepsToTheGrants(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := newViews(t, s)
		wide, narrow := d.NewRole(t), d.NewRole(t)
		d.Exec(t, "GRANT SELECT ON ALL TABLES IN SCHEMA public TO "+wide+", "+narrow, "REVOKE SELECT ON v000 FROM "+narrow)
		first := newAgent(t, tools.Options{}, reader(d.Open(t, s.Driver)))
		second := first
		first.ctx = tools.WithCaller(t.Context(), tools.Caller{Name: "ada", Role: wide})
		second.ctx = tools.WithCaller(t.Context(), tools.Caller{Name: "ada", Role: narrow})
		first.wantPage(0, 210, "v000")
		second.wantPage(100, 209, "v101")
		d.Exec(t, "REVOKE SELECT ON v100 FROM "+wide)
		first.wantPage(100, 209, "v101")
	}, "postgres")
}
