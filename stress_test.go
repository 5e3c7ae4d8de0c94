package rowjson_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func init() { _ = mysql.SetLogger(&mysql.NopLogger{}) } // it logs each connection that a test kills

// TestMain checks that no goroutine is left.
func TestCrowdSurvivesCancelsAndARestart(t *testing.T) {
	const goroutines, connections = 200, 10
	dbtest.Private(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		db, cells := d.Open(t, s.Driver+"+json"), d.Open(t, s.Driver+"+envelope")
		db.SetMaxOpenConns(connections)
		cells.SetMaxOpenConns(connections)

		var succeeded, interrupted, disconnected atomic.Int64
		tally := map[envelope.Code]*atomic.Int64{
			"": &succeeded, envelope.Canceled: &interrupted, envelope.Timeout: &interrupted, envelope.ConnectionFailed: &disconnected,
		}
		var crowd sync.WaitGroup
		running, stop := context.WithCancel(t.Context())
		defer crowd.Wait()
		defer stop()
		for seed := range uint64(goroutines) {
			crowd.Go(func() {
				for random := rand.New(rand.NewPCG(seed, 0)); running.Err() == nil; {
					text := randomDocument(running, random, db, cells, s.Numbers(2))
					e, err := envelopetest.Check(text)
					switch {
					case text == "":
					case err != nil || tally[e.ErrorCode] == nil:
						t.Errorf("%v: %s: %s: %.300s", err, e.ErrorCode, e.Summary, text)
					case e.Success && (len(e.Data) == 0 || len(e.Data[0].Rows) != 100):
						t.Errorf("a success lacks rows: %.300s", text)
					default:
						tally[e.ErrorCode].Add(1)
					}
					if !e.Success {
						time.Sleep(100 * time.Millisecond) // leaves the server the CPU to restart
					}
				}
			})
		}
		await := func(what string, count *atomic.Int64, more int64) {
			target := count.Load() + more
			dbtest.Eventually(t, what, func() bool { return count.Load() >= target || t.Failed() })
		}
		await("calls succeed", &succeeded, goroutines)
		await("calls are interrupted", &interrupted, connections)
		s.Stop(t)
		await("calls find the server down", &disconnected, connections)
		s.Start(t)
		await("calls succeed again", &succeeded, goroutines)
		stop()
		crowd.Wait()

		dbtest.Eventually(t, "every connection is back in its pool", func() bool { return db.Stats().InUse+cells.Stats().InUse == 0 })
		d.AwaitIdle(t)
		wantData(t, queried(t, t.Context(), rowjson.Options{}, db, "SELECT 1"), "", "[[1]]")
		wantData(t, cellOf(t, cells.QueryRow("SELECT 1")), "", "[[1]]")
	}, "postgres", "mariadb")
}

// randomDocument runs query in one of the ways there are, and may cancel it. It
// returns "" where the +envelope driver gives a Go error.
func randomDocument(ctx context.Context, random *rand.Rand, db, cells *sql.DB, query string) (text string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if random.IntN(4) == 0 { // some while they wait for a connection, and some while they use it
		defer time.AfterFunc(time.Duration(random.Int64N(int64(time.Second))>>random.IntN(10)), cancel).Stop()
	}
	var out bytes.Buffer
	switch random.IntN(5) {
	case 0:
		_ = cells.QueryRowContext(ctx, query).Scan(&text)
		return text
	case 1:
		_ = rowjson.Query(ctx, &out, db, query)
	case 2:
		_ = rowjson.Capture(ctx, &out, func(ctx context.Context) error {
			other := make(chan error)
			go func() { other <- readAll(db.QueryContext(ctx, query)) }()
			return errors.Join(readAll(db.QueryContext(ctx, query)), <-other)
		})
	case 3:
		_ = rowjson.Capture(ctx, &out, func(ctx context.Context) error {
			tx, err := db.BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			return errors.Join(readAll(tx.QueryContext(ctx, query)), tx.Commit())
		})
	default:
		_ = rowjson.Capture(ctx, &out, func(ctx context.Context) error {
			rows, err := db.QueryContext(ctx, query)
			if err == nil && rows.Next() {
				go cancel()
			}
			return readAll(rows, err)
		})
	}
	return out.String()
}
