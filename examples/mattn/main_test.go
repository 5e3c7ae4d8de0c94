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
		subject.Driver = "sqlite3"
		// In a date column mattn turns other text into the zero time, and an integer into a time.
		subject.Lost["declared-dates"] = `[["2024-03-05","2024-03-05T01:02:03","0001-01-01T00:00:00","2024-03-05T01:02:03"]]`
		subject.Lost["boolean"], subject.Lost["boolean types"], subject.Lost["tools boolean"] = "true", "boolean", "1"
		enginetest.Run(t, subject)
		enginetest.RunSQLiteTools(t, subject)
		programtest.Run(t, func(w io.Writer, query string) error { return run(t.Context(), w, s.NewDatabase(t).DSN, query) })
	}, "sqlite")
}
