package rowjson_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

// workload is what a session may say to one kind of database.
type workload struct {
	queries, execs []string // without arguments
	echo, update   string   // with one
	long           string   // more than one row
	// kill ends conn from outside, and returns when it is gone. It may be nil.
	kill func(ctx context.Context, conn *sql.Conn) error
	// racy says that the driver watches contexts from a goroutine, so that chance
	// decides whether a connection survives a cancel.
	racy bool
}

// session is an application that makes random calls, and writes down all that it sees.
type session struct {
	workload
	t      *testing.T
	rand   *rand.Rand
	db     *sql.DB
	seen   []string
	shapes [][]resultShape // of each statement's results, in the order they began
}

type resultShape struct {
	Columns []string
	Rows    int
	Partial bool
}

func (a resultShape) equal(b resultShape) bool {
	return slices.Equal(a.Columns, b.Columns) && a.Rows == b.Rows && a.Partial == b.Partial
}

type handle interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	PrepareContext(context.Context, string) (*sql.Stmt, error)
}

type (
	namedInt int
	valuer   struct{ err error }
)

func (v valuer) Value() (driver.Value, error) { return "valued", v.err }

var oddArguments = [][]any{
	{1}, {2}, {"b"}, {nil}, {true}, {1.5}, {float32(0.1)}, {namedInt(3)}, {new(int8(4))}, {(*string)(nil)}, {uint64(math.MaxUint64)},
	{[]byte("x")}, {[]byte(nil)}, {time.Unix(1e9, 0).UTC()}, {time.Second}, {sql.NullInt64{}}, {valuer{}}, {(*valuer)(nil)},
	{valuer{errors.New("no value")}}, {[]int64{1, 2}}, {map[string]int{"a": 1}}, {struct{}{}}, {struct{}{}, 1}, {complex(1, 2)},
	{sql.Named("name", 1)}, {}, {1, 2},
}

func pick[T any](s *session, from ...T) T { return from[s.rand.IntN(len(from))] }

func (s *session) see(what ...any) { s.seen = append(s.seen, fmt.Sprintln(what...)) }

func (s *session) ok(what string, err error) bool {
	s.see(what, fmt.Sprintf("%T", err), err)
	return err == nil
}

func (s *session) run(ctx context.Context, steps int) {
	for range steps {
		pick(s, s.onPool, s.onPool, s.onPool, s.onConn, s.inTx, s.inTx, s.nested, s.ping, s.disrupt)(ctx)
		stats := s.db.Stats()
		if s.racy {
			stats.MaxIdleClosed = 0
		}
		s.see(fmt.Sprintf("%+v", stats))
	}
}

func (s *session) onPool(ctx context.Context) { s.call(ctx, s.db) }
func (s *session) ping(ctx context.Context)   { s.ok("ping", s.db.PingContext(ctx)) }

func (s *session) disrupt(ctx context.Context) {
	pick(s, s.cancelFirst, s.cancelRows, s.cancelTx, s.killConn)(ctx)
}

func (s *session) onConn(ctx context.Context) {
	if conn, err := s.db.Conn(ctx); s.ok("conn", err) {
		s.call(ctx, conn)
		s.call(ctx, conn)
		s.ok("release", conn.Close())
	}
}

func (s *session) inTx(ctx context.Context) {
	options := pick(s, nil, nil, &sql.TxOptions{ReadOnly: true}, &sql.TxOptions{Isolation: pick(s, sql.LevelSerializable, sql.LevelLinearizable)})
	if tx, err := s.db.BeginTx(ctx, options); s.ok("begin", err) {
		s.call(ctx, tx)
		s.call(ctx, tx)
		s.ok("end", pick(s, tx.Commit, tx.Rollback)())
	}
}

// call runs one statement, directly or prepared.
func (s *session) call(ctx context.Context, h handle) {
	reads := s.rand.IntN(3) > 0
	query, withArgument := pick(s, s.execs...), s.update
	if reads {
		query, withArgument = pick(s, s.queries...), s.echo
	}
	var args []any
	if s.rand.IntN(3) == 0 {
		query, args = withArgument, pick(s, oddArguments...)
	}
	s.see(query, len(args))
	if s.rand.IntN(3) > 0 {
		if reads {
			s.read(h.QueryContext(ctx, query, args...))
		} else {
			s.result(h.ExecContext(ctx, query, args...))
		}
		return
	}
	stmt, err := h.PrepareContext(pick(s, ctx, s.t.Context()), query)
	if !s.ok("prepare", err) {
		return
	}
	for range 2 {
		if reads {
			s.read(stmt.QueryContext(ctx, args...))
		} else {
			s.result(stmt.ExecContext(ctx, args...))
		}
	}
	s.ok("close statement", stmt.Close())
}

func (s *session) result(r sql.Result, err error) {
	if s.ok("exec", err) {
		s.see(r.RowsAffected())
		s.see(r.LastInsertId())
		s.shapes = append(s.shapes, []resultShape{{}})
	}
}

func (s *session) read(rows *sql.Rows, err error) {
	s.readWith(rows, err, pick(s, 0, 1, math.MaxInt, math.MaxInt), func() {})
}

// readWith reads at most limit rows of each result set, and calls each after each.
func (s *session) readWith(rows *sql.Rows, err error, limit int, each func()) {
	if !s.ok("query", err) {
		return
	}
	place := len(s.shapes)
	s.shapes = append(s.shapes, nil)
	for more := true; more; more = s.rand.IntN(4) > 0 && rows.NextResultSet() {
		var shape resultShape
		types, err := rows.ColumnTypes()
		s.ok("types", err)
		cells, targets := make([]any, len(types)), make([]any, len(types))
		for i, c := range types {
			s.see(c.Name(), c.DatabaseTypeName(), c.ScanType(), fmt.Sprint(c.Length()), fmt.Sprint(c.Nullable()), fmt.Sprint(c.DecimalSize()))
			shape.Columns, targets[i] = append(shape.Columns, c.Name()), &cells[i]
		}
		for shape.Rows < limit && rows.Next() {
			shape.Rows++
			s.ok("scan", rows.Scan(targets...))
			s.see(fmt.Sprintf("%#v", cells))
			each()
		}
		shape.Partial = shape.Rows == limit || rows.Err() != nil && !errors.Is(rows.Err(), errClose)
		s.shapes[place] = append(s.shapes[place], shape)
		if slices.Contains(shape.Columns, "doomed") {
			break // the bare mysql driver hangs if NextResultSet skips over an error
		}
	}
	s.ok("rows", rows.Err())
	s.ok("close rows", rows.Close())
}

func (s *session) nested(ctx context.Context) {
	rows, err := s.db.QueryContext(ctx, s.long)
	s.readWith(rows, err, math.MaxInt, func() { s.read(s.db.QueryContext(ctx, pick(s, s.queries...))) })
}

func (s *session) cancelFirst(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	s.read(s.db.QueryContext(ctx, s.long))
}

func (s *session) cancelRows(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := s.db.QueryContext(ctx, s.long)
	s.readWith(rows, err, math.MaxInt, func() {
		cancel()
		s.awaitRelease()
	})
	if s.racy {
		s.db.SetMaxIdleConns(0)
		s.db.SetMaxIdleConns(2)
	}
}

func (s *session) cancelTx(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if tx, err := s.db.BeginTx(ctx, nil); s.ok("begin", err) {
		cancel()
		s.awaitRelease()
		s.ok("commit", tx.Commit())
	}
}

func (s *session) killConn(ctx context.Context) {
	if s.kill == nil {
		return
	}
	if conn, err := s.db.Conn(ctx); s.ok("conn", err) {
		s.ok("kill", s.kill(s.t.Context(), conn))
		s.read(conn.QueryContext(ctx, s.long))
		s.ok("release", conn.Close())
	}
}

func (s *session) awaitRelease() {
	for range 1000 { // Eventually alone sleeps too long for thousands of sessions
		if runtime.Gosched(); s.db.Stats().InUse == 0 {
			return
		}
	}
	dbtest.Eventually(s.t, "the canceled call releases its connection", func() bool { return s.db.Stats().InUse == 0 })
}
