package main

import (
	"io"
	"testing"

	"github.com/rowjson/rowjson/examples/internal/programtest"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
)

func TestConformance(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		subject := enginetest.On(t, s)
		subject.Driver, subject.Settings, subject.NeedsItsConnection = "postgres", nil, true
		// lib/pq gives no name, and no OID, for a type of the database's own.
		subject.Lost = map[string]string{
			"mood types": "any", "pair types": "any",
			"weather[]": `"{sun,rain}"`, "weather[] types": "any",
			"age[]": `"{1,2}"`, "age[] types": "any",
		}
		enginetest.Run(t, subject)
		enginetest.RunPostgresSession(t, subject)
		programtest.Run(t, func(w io.Writer, query string) error { return run(t.Context(), w, s.NewDatabase(t).DSN, query) })
	}, "postgres")
}
