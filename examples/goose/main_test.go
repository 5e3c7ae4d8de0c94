package main

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func TestGooseMigratesOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		for range 2 {
			var out strings.Builder
			if err := run(t.Context(), &out, s.Driver, d.DSN); err != nil {
				t.Fatal(err)
			}
			if rows := envelopetest.Rows(envelopetest.Want(t, out.String(), "").Data[0]); rows != `[[1,"Emma"]]` {
				t.Errorf("the table holds %s", rows)
			}
		}
	})
}
