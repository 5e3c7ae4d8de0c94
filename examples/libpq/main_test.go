package main

import (
	"io"
	"testing"

	"github.com/rowjson/rowjson/examples/internal/casetest"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestCasesOnLibPQ(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		casetest.Run(t, s, "postgres", nil)
		casetest.Program(t, func(w io.Writer, query string) error { return run(t.Context(), w, s.NewDatabase(t).DSN, query) })
	}, "postgres")
}
