package postgres_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
)

// middleware stands for one such as otelsql, which every statement has to go through.
type middleware struct{ driver.Driver }

type middlewareConn struct{ *stdlib.Conn }

func (m middleware) Open(dsn string) (driver.Conn, error) {
	conn, err := m.Driver.Open(dsn)
	if err != nil {
		return nil, err
	}
	return middlewareConn{conn.(*stdlib.Conn)}, nil
}

func (c middlewareConn) Raw() driver.Conn { return c.Conn }

func init() { rowjson.Register("middleware", middleware{stdlib.GetDefaultDriver()}) }

func TestSessionThroughMiddleware(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		subject := enginetest.On(t, s)
		subject.Driver = "middleware"
		enginetest.RunPostgresSession(t, subject)
		a := newAgent(t, s.SharedDatabase().Open(t, "middleware+json"))
		a.call("run_query", "SELECT repeat('x', 5000000)", envelope.ResultTooLarge)
		a.wantRows("SELECT 1", "[[1]]")
	}, "postgres")
}

// pgx moves a clock time that its ScanLocation skips, before Capture sees it.
func TestScanLocationChangesOnlyACapturedTimeThatItSkips(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, d *dbtest.Database) {
		newYork, err := time.LoadLocation("America/New_York")
		must(t, err)
		config, err := pgx.ParseConfig(d.DSN)
		must(t, err)
		db := sql.OpenDB(rowjson.WrapConnector(stdlib.GetConnector(*config, stdlib.OptionAfterConnect(func(_ context.Context, conn *pgx.Conn) error {
			conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamp", OID: pgtype.TimestampOID, Codec: &pgtype.TimestampCodec{ScanLocation: newYork}})
			return nil
		}))))
		defer db.Close()
		const query = "SELECT timestamp '2024-03-10 02:30', timestamp '2024-11-03 01:30'"
		var direct, captured strings.Builder
		must(t, rowjson.Query(t.Context(), &direct, db, query))
		wantRows(t, direct.String(), `[["2024-03-10T02:30:00","2024-11-03T01:30:00"]]`)
		must(t, rowjson.Capture(t.Context(), &captured, func(ctx context.Context) error {
			return db.QueryRowContext(ctx, query).Scan(new(time.Time), new(time.Time))
		}))
		wantRows(t, captured.String(), `[["2024-03-10T01:30:00","2024-11-03T01:30:00"]]`)
	})
}
