package main

import (
	"context"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func TestPoolIsQueriedDirectlyAndThroughDatabaseSQL(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.SharedDatabase()
		var out strings.Builder
		if err := run(t.Context(), &out, d.DSN); err != nil {
			t.Fatal(err)
		}
		want := `{"success":true,"tool":"run_query","summary":"1 row","data":[{"columns":["ids"],"rows":[[[1,2]]]}],"errorCode":null}` + "\n" +
			`{"success":true,"tool":"run_query","summary":"2 rows","data":[{"columns":["id","title"],"rows":[[1,"Emma"],[2,"Kim"]]}],"errorCode":null}` + "\n"
		if out.String() != want {
			t.Errorf("\n got %swant %s", &out, want)
		}
	}, "postgres")
}

func TestCapturedCallsGiveTheirConnectionBackToThePool(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		pool, err := pgxpool.New(t.Context(), s.SharedDatabase().DSN)
		if err != nil {
			t.Fatal(err)
		}
		defer pool.Close()
		db := open(pool)
		defer db.Close()
		var out strings.Builder
		err = rowjson.Capture(t.Context(), &out, func(ctx context.Context) error { return db.QueryRowContext(ctx, "SELECT 7").Scan(new(int)) })
		if got := envelopetest.Rows(envelopetest.Want(t, out.String(), "").Data[0]); err != nil || got != "[[7]]" {
			t.Errorf("got %s: %v", got, err)
		}
		dbtest.Eventually(t, "the pgxpool has its connection back", func() bool { return pool.Stat().AcquiredConns() == 0 })
	}, "postgres")
}
