package main

import (
	"io"
	"testing"

	"github.com/rowjson/rowjson/examples/internal/casetest"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestCasesOnMattn(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		casetest.Run(t, s, "sqlite3", map[string]string{
			// In a date column mattn turns other text into the zero time, and an integer into a time.
			"declared-dates": `[["2024-03-05","2024-03-05T01:02:03","0001-01-01T00:00:00","2024-03-05T01:02:03"]]`,
		})
		casetest.Program(t, func(w io.Writer, query string) error { return run(t.Context(), w, s.NewDatabase(t).DSN, query) })
	}, "sqlite")
}
