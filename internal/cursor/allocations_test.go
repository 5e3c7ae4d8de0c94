package cursor_test

import (
	"database/sql"
	"fmt"
	"io"
	"math"
	"testing"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

// mixedColumns select a value of each common type from a column n.
var mixedColumns = map[string]string{
	"pgx": `n, n * 10000000000000::int8, n::text || E' "é"\n', n / 7::float8, n / 7::float4, n / 7.0, n % 2 = 0, NULLIF(n % 2, 0),
		date '2024-01-01' + n, timestamp '2024-01-01' + n * interval '1.5 s', now(), md5(n::text)::uuid, md5(n::text)::bytea,
		ARRAY[n, NULL], ARRAY['a b', '"', n::text], jsonb_build_object('n', n), ARRAY[json_build_array(n, 'a')]`,
	"mysql": `n, n * 10000000000000, CAST(n AS UNSIGNED), CONCAT(n, ' "é"\n'), n / 7e0, n / 7.0, IF(n % 2, 'odd', NULL),
		DATE '2024-01-01' + INTERVAL n DAY, NOW(6), CAST(n AS BINARY)`,
	"sqlite": `n, n * 10000000000000, n || ' "é"', n / 7.0, NULLIF(n % 2, 0), CAST(n AS BLOB)`,
}

// wantNoAllocationForEachRow compares a query of 1,000 rows with one of 10.
func wantNoAllocationForEachRow(t *testing.T, s *dbtest.Server, db *sql.DB, columns string) {
	t.Helper()
	// A long result gets ready to be stopped, and a collection may have emptied the pools.
	const onceForAll = 50
	for _, format := range []envelope.RowFormat{envelope.Compact, envelope.Records} {
		streamer, err := rowjson.New(rowjson.Options{RowFormat: format})
		if err != nil {
			t.Fatal(err)
		}
		allocations := func(digits int) float64 {
			query := fmt.Sprintf("SELECT %s FROM (%s) numbers", columns, s.Numbers(digits))
			return testing.AllocsPerRun(1, func() {
				if err := streamer.Query(t.Context(), io.Discard, db, query); err != nil {
					t.Fatal(err)
				}
			})
		}
		// After a slow write pgx reads on another goroutine, which allocates, so a busy machine needs more tries.
		more := math.Inf(1)
		for try := 0; try < 4 && more > onceForAll; try++ {
			more = allocations(3) - allocations(1)
		}
		if more > onceForAll {
			t.Errorf("%s: 1,000 rows take %.0f more allocations than 10", format, more)
		}
	}
}

func TestRowsTakeNoAllocation(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		wantNoAllocationForEachRow(t, s, d.Open(t, s.Driver+"+json"), mixedColumns[s.Driver])
		if s.Engine == "postgres" {
			t.Run("as text", func(t *testing.T) {
				wantNoAllocationForEachRow(t, s, d.Open(t, "pgx+json", "default_query_exec_mode=simple_protocol"), mixedColumns[s.Driver])
			})
		}
	}, "postgres", "mariadb", "mysql", "sqlite")
}
