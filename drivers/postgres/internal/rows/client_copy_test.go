package rows

import (
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func TestOnlyACopyWithTheClientIsRefused(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE stdin (stdout int)")
		db, cell := d.Open(t, "pgx+json"), d.Open(t, "pgx+envelope")
		for _, c := range []struct {
			query string
			code  envelope.Code
		}{
			{"COPY (SELECT 1) TO STDOUT", envelope.InvalidArgument},
			{"/* load */ copy stdin (stdout) from stdin with (format csv)", envelope.InvalidArgument},
			{"COPY stdin TO STDIN", envelope.InvalidArgument},
			{"COPY (SELECT stdout FROM stdin) TO '/dev/null'", ""},
			{"COPY stdin FROM '/dev/null'", ""},
			{"SELECT stdout FROM stdin", ""},
		} {
			envelopetest.Want(t, envelopetest.Query(t, db, c.query), c.code)

			var document string
			if err := cell.QueryRowContext(t.Context(), c.query).Scan(&document); err != nil {
				t.Fatal(err)
			}
			envelopetest.Want(t, document+"\n", c.code)
		}
	}, "postgres")
}
