//go:build !race

// The race detector makes sync.Pool drop buffers at random.

package cursor_test

import (
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestPostgresJSONTakesNoAllocation(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		wantNoneOfOurs(t, s, s.NewDatabase(t).Open(t, "pgx+json"), "jsonb_build_object('n', n), ARRAY[json_build_array(n, 'a')]", 0)
	}, "postgres")
}
