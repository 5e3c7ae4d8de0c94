package mysql_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// A KILL for a statement that was never sent would wait on the connection.
func TestCallCanceledBeforeItIsSentKillsNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		conn, err := d.Open(t, "mysql+json").Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		done, cancel := context.WithCancel(t.Context())
		cancel()
		for _, call := range []func(io.Writer) error{
			func(w io.Writer) error { return rowjson.Query(done, w, conn, "SELECT 1") },
			func(w io.Writer) error { return rowjson.Exec(done, w, conn, "DO 1") },
		} {
			envelopetest.Want(t, envelopetest.Query(t, conn, "SELECT 1"), "") // learns the connection's id
			var out strings.Builder
			_ = call(&out)
			envelopetest.Want(t, out.String(), envelope.Canceled)
			d.AwaitIdle(t) // MariaDB shows a waiting KILL as work
			if got := envelopetest.Rows(envelopetest.Want(t, envelopetest.Query(t, conn, "SELECT SLEEP(0.01)"), "").Data[0]); got != "[[0]]" {
				t.Errorf("the next statement was interrupted: %s", got)
			}
		}
	}, "mariadb", "mysql")
}
