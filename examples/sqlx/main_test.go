package main

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestSqlxIsCaptured(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		var out strings.Builder
		if err := run(t.Context(), &out, s.Driver, s.NewDatabase(t).DSN); err != nil {
			t.Fatal(err)
		}
		var id string
		if s.Engine == "sqlite" {
			id = `,"lastInsertId":2`
		}
		want := `{"success":true,"tool":"execute_sql","summary":"3 results, 2 rows, 2 rows affected","data":[` +
			`{"columns":[],"rows":[],"rowsAffected":0},{"columns":[],"rows":[],"rowsAffected":2` + id + `},` +
			`{"columns":["id","title"],"rows":[[1,"Emma"],[2,"Kim"]]}],"errorCode":null}` + "\n"
		if out.String() != want {
			t.Errorf("\n got %swant %s", &out, want)
		}
	})
}
