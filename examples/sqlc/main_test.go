package main

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func TestSqlcIsCaptured(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		const want = `{"success":true,"tool":"execute_sql","summary":"2 results, 1 row, 1 row affected","data":[{"columns":[],"rows":[],"rowsAffected":1},{"columns":["id","title"],"rows":[[1,"Emma"]]}],"errorCode":null}
`
		var first, second strings.Builder
		if err := run(t.Context(), &first, d.DSN); err != nil || first.String() != want {
			t.Errorf("%v\n got %swant %s", err, &first, want)
		}
		if err := run(t.Context(), &second, d.DSN); err == nil {
			t.Error("a second run repeated a unique title")
		}
		envelopetest.Want(t, second.String(), envelope.ConstraintViolation)
	}, "postgres")
}
