//go:build go1.27

package rowjson_test

import (
	"context"
	"database/sql"
	"slices"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestDriverScansItsOwnColumnsWithAndWithoutCapture(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		scan := func(ctx context.Context) error {
			var ids []int64
			var raw []byte
			err := db.QueryRowContext(ctx, `SELECT array_agg(id ORDER BY id), '\xff'::bytea FROM t`).Scan(&ids, &raw)
			if !slices.Equal(ids, []int64{1, 2, 3}) || string(raw) != "\xff" {
				t.Errorf("scanned %v and %q: %v", ids, raw, err)
			}
			return err
		}
		_ = scan(t.Context())
		wantData(t, captureOf(t, rowjson.Options{}, scan), "", `[[[1,2,3],{"hex":"ff"}]] partial`)
	}, "postgres")
}
