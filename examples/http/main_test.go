package main

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func TestHandlerStreamsAndStopsWhenItsClientLeaves(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		db := d.Open(t, "pgx+json")
		server := httptest.NewServer(numbers(db))
		defer server.Close()
		// get reads at most limit bytes, calls then, and leaves.
		get := func(count string, limit int64, then func(testing.TB)) string {
			response, err := server.Client().Get(server.URL + "?count=" + count)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			body, err := io.ReadAll(io.LimitReader(response.Body, limit))
			if err != nil {
				t.Fatal(err)
			}
			then(t)
			return string(body)
		}

		if start := get("1000000000000", 1<<20, d.AwaitBusy); !strings.HasPrefix(start, `{"tool":"run_query","data":[{"columns":["n"],"rows":[[1],[2],`) {
			t.Errorf("an endless result begins %.100s", start)
		}
		d.AwaitIdle(t)
		dbtest.Eventually(t, "the connection is released", func() bool { return db.Stats().InUse == 0 })

		if rows := envelopetest.Want(t, get("50000", 1<<20, d.AwaitIdle), "").Data[0].Rows; len(rows) != 50000 {
			t.Errorf("got %d rows", len(rows))
		}
		envelopetest.Want(t, get("many", 1<<20, d.AwaitIdle), envelope.DataError)
	}, "postgres")
}
