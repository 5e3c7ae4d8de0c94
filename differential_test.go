package rowjson_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/internal/testkit/fakedriver"
)

// compareSessions runs one seeded session on the bare driver, on the wrapped one,
// and under Capture. All must see the same, and the document must hold what the
// last one read. open starts each afresh; calls returns what its driver was asked.
func compareSessions(t *testing.T, w workload, seed uint64, steps int, open func(wrap bool) (db *sql.DB, calls func() []string)) {
	t.Helper()
	play := func(ctx context.Context, wrap bool) *session {
		db, calls := open(wrap)
		s := &session{workload: w, t: t, rand: rand.New(rand.NewPCG(seed, 0)), db: db}
		s.run(ctx, steps)
		s.ok("close", db.Close())
		s.seen = append(s.seen, calls()...)
		return s
	}
	bare, wrapped := play(t.Context(), false), play(t.Context(), true)
	var captured *session
	e := envelopetest.Decode(t, written(t, func(w io.Writer) error {
		return rowjson.Capture(t.Context(), w, func(ctx context.Context) error {
			captured = play(ctx, true)
			return nil
		})
	}))
	for name, s := range map[string]*session{"wrapped": wrapped, "captured": captured} {
		if !slices.Equal(bare.seen, s.seen) {
			t.Fatalf("seed %d (-bare +%s):\n%s", seed, name, cmp.Diff(bare.seen, s.seen))
		}
	}
	var recorded []resultShape
	for _, r := range e.Data {
		recorded = append(recorded, resultShape{r.Columns, len(r.Rows), r.Partial})
	}
	if read := slices.Concat(captured.shapes...); !slices.EqualFunc(read, recorded, resultShape.equal) {
		t.Fatalf("seed %d (-read +recorded):\n%s", seed, cmp.Diff(read, recorded))
	}
}

var errClose = errors.New("cannot close")

func TestRandomCallsAreUnchangedOnEveryShapeOfDriver(t *testing.T) {
	failed := errors.New("scripted failure")
	scripts := map[string]fakedriver.Script{
		"none":         {},
		"long":         {Sets: []int{2}, Text: "x"},
		"sets":         {Sets: []int{2, 0, 1}},
		"skip":         {Sets: []int{1}, Skip: true},
		"flaky":        {Sets: []int{1}, BadConns: 2},
		"hopeless":     {BadConns: 3},
		"fail prepare": {Skip: true, Prepare: failed},
		"fail start":   {Start: failed},
		"fail next":    {Sets: []int{1}, Next: failed},
		"fail close":   {Sets: []int{1}, Close: errClose},
	}
	queries := slices.Sorted(maps.Keys(scripts))
	scripts["echo"] = fakedriver.Script{Sets: []int{1}, Inputs: 1}
	scripts["kill"] = fakedriver.Script{Kills: true}
	w := workload{queries: queries, execs: queries, echo: "echo", update: "echo", long: "long",
		kill: func(ctx context.Context, conn *sql.Conn) error {
			_, err := conn.ExecContext(ctx, "kill")
			return err
		}}
	for shape := range fakedriver.All + 1 {
		compareSessions(t, w, uint64(shape), 3, func(wrap bool) (*sql.DB, func() []string) {
			d := &fakedriver.Driver{Shape: shape, Scripts: scripts}
			if wrap {
				return sql.OpenDB(rowjson.WrapConnector(d)), d.Calls
			}
			return sql.OpenDB(d), d.Calls
		})
	}
}

func TestRandomCallsAreUnchangedOnRealDrivers(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		w, params := workloadOf(t, d)
		for seed := range uint64(2) {
			compareSessions(t, w, seed, 70, func(wrap bool) (*sql.DB, func() []string) {
				d.Exec(t, slices.Concat([]string{"DROP TABLE IF EXISTS t"}, cases.Table)...)
				name := s.Driver
				if wrap {
					name += "+json"
				}
				return d.Open(t, name, params...), func() []string { return nil }
			})
		}
	})
}

func workloadOf(t *testing.T, d *dbtest.Database) (w workload, params []string) {
	w = workload{
		queries: []string{"SELECT * FROM t ORDER BY id", "SELECT name FROM t WHERE id < 0", "SELECT nme FROM t", "SELEC", "SELECT NULL, 1.50, 'é'"},
		execs: []string{"INSERT INTO t VALUES (4, 'd')", "INSERT INTO t VALUES (1, 'again')", "DELETE FROM t WHERE id = 4",
			"UPDATE t SET name = NULL WHERE id > 1", "DELETE FROM nowhere"},
		echo:   "SELECT " + d.Placeholder(1),
		update: "UPDATE t SET name = " + d.Placeholder(1) + " WHERE id = 2",
		long:   "SELECT id FROM t ORDER BY id",
		racy:   true,
	}
	switch d.Driver {
	case "pgx":
		w.queries = append(w.queries, "SELECT 6 / (3 - n) FROM generate_series(1, 4) n",
			`SELECT ARRAY[1, 2], '{"a": 1}'::jsonb, '\xff'::bytea, 0.1::float4, 1.5::numeric(4, 2), timestamp '2024-03-05 01:02:03'`)
		w.kill = killer(t, d, "SELECT pg_backend_pid()", "SELECT pg_terminate_backend(%d)", "SELECT count(*) FROM pg_stat_activity WHERE pid = %d")
	case "mysql":
		w.queries = append(w.queries, "SELECT 1; SELECT id FROM t ORDER BY id", "DO 1",
			"SELECT (SELECT u.id FROM t u WHERE u.id <= t.id) AS doomed FROM t ORDER BY id", "SELECT x'ff', 18446744073709551615, DATE '2024-03-05'")
		w.kill = killer(t, d, "SELECT connection_id()", "KILL %d", "SELECT count(*) FROM information_schema.processlist WHERE id = %d")
		params = []string{"multiStatements=true"}
	default:
		w.queries = append(w.queries, "SELECT json(CASE id WHEN 3 THEN '{' ELSE id END) FROM t ORDER BY id", "SELECT x'ff', 1e300")
		params = []string{"_pragma=synchronous(off)"}
	}
	return w, params
}

func killer(t *testing.T, d *dbtest.Database, identify, kill, count string) func(context.Context, *sql.Conn) error {
	admin := d.Open(t, d.Driver)
	return func(ctx context.Context, conn *sql.Conn) error {
		var id, left int
		if err := conn.QueryRowContext(ctx, identify).Scan(&id); err != nil {
			return err
		}
		_, err := admin.ExecContext(ctx, fmt.Sprintf(kill, id))
		dbtest.Eventually(t, "the connection is gone", func() bool {
			return admin.QueryRowContext(ctx, fmt.Sprintf(count, id)).Scan(&left) == nil && left == 0
		})
		return err
	}
}
