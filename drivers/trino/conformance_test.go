package trino_test

import (
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		subject := enginetest.On(t, s)
		// The tools give the offset of the session's zone, which TestMain sets.
		subject.Lost = map[string]string{"tools timestamp(3) with time zone": `"2024-03-04T20:02:03.5-03:00"`}
		enginetest.Run(t, subject)
	}, "trino")
}
