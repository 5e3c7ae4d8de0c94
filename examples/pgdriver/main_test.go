package main

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/examples/internal/programtest"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
)

func TestConformance(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		subject := enginetest.On(t, s)
		subject.Driver, subject.Settings = "pg", nil
		subject.ReadsPastLimit = true
		// The driver cannot parse these times, and then drops its connection.
		subject.Cases = slices.DeleteFunc(subject.Cases, func(c cases.Case) bool { return strings.HasSuffix(c.ID, "-at-the-edges") })
		subject.Lost = map[string]string{"warning": ""} // it drops notices
		enginetest.Run(t, subject)
		enginetest.RunPostgresSession(t, subject)
		programtest.Run(t, func(w io.Writer, query string) error { return run(t.Context(), w, s.SharedDatabase().DSN, query) })
	}, "postgres")
}
