package rowjson_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/go-sql-driver/mysql"
	"modernc.org/sqlite"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/fakedriver"
)

func implements[Interface any](v any) bool {
	_, ok := v.(Interface)
	return ok
}

//nolint:staticcheck // drivers still have the old interfaces
func TestOptionalInterfacesAreMirrored(t *testing.T) {
	describe := func(d driver.Driver) []bool {
		conn, err := d.Open("")
		if err != nil {
			t.Fatal(err)
		}
		stmt, err := conn.Prepare("q")
		if err != nil {
			t.Fatal(err)
		}
		return []bool{
			implements[driver.Queryer](conn) || implements[driver.QueryerContext](conn),
			implements[driver.Execer](conn) || implements[driver.ExecerContext](conn),
			implements[driver.Pinger](conn), implements[driver.SessionResetter](conn), implements[driver.Validator](conn),
			implements[driver.ColumnConverter](stmt),
		}
	}
	for shape := range fakedriver.All + 1 {
		d := &fakedriver.Driver{Shape: shape}
		if got, want := describe(rowjson.Wrap(d)), describe(d); !slices.Equal(got, want) {
			t.Fatalf("shape %b: got %v, want %v", shape, got, want)
		}
	}
}

func withRaw(t *testing.T, db *sql.DB, fn func(driverConn any) error) {
	t.Helper()
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := conn.Raw(fn); err != nil {
		t.Fatal(err)
	}
}

func TestOrdinaryCallsGetTheDriversOwnValues(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, d *dbtest.Database, db *sql.DB) {
		types := func(db *sql.DB) (types string) {
			withRaw(t, db, func(c any) error {
				ctx := t.Context()
				tx, err := c.(driver.ConnBeginTx).BeginTx(context.Background(), driver.TxOptions{})
				if err != nil {
					return err
				}
				result, execErr := c.(driver.ExecerContext).ExecContext(ctx, "DELETE FROM t", nil)
				rows, err := c.(driver.QueryerContext).QueryContext(ctx, "SELECT 1", nil)
				if err != nil {
					return err
				}
				err = errors.Join(execErr, rows.Close(), tx.Rollback())
				failure := errorOf(c.(driver.ExecerContext).ExecContext(ctx, "SELEC", nil))
				types = fmt.Sprintf("%T %T %T %T %T", rowjson.Unwrap(c), tx, result, rows, failure)
				return err
			})
			return types
		}
		if got, want := types(db), types(d.Open(t, d.Driver)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	})
}

func TestCapturedExecGetsTheDriversOwnResult(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		wantData(t, captureOf(t, rowjson.Options{}, func(ctx context.Context) error {
			withRaw(t, db, func(c any) error {
				result, err := c.(driver.ExecerContext).ExecContext(ctx, "DELETE FROM t", nil)
				if !implements[mysql.Result](result) {
					t.Errorf("the result is a %T", result)
				}
				return err
			})
			return nil
		}), "", "3 affected")
	}, "mariadb")
}

func TestUnwrapLeavesOtherValuesAlone(t *testing.T) {
	for _, v := range []any{nil, "text"} {
		if got := rowjson.Unwrap(v); got != v {
			t.Errorf("Unwrap(%v) = %v", v, got)
		}
	}
}

func TestOpenReportsABadDSNAsTheDriverDoes(t *testing.T) {
	got, want := errorOf(sql.Open("mysql+json", "no slash")), errorOf(sql.Open("mysql", "no slash"))
	if want == nil || !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRegisterPanicsOnANilDriverOrATakenName(t *testing.T) {
	for name, d := range map[string]driver.Driver{"unused": nil, "pgx": &fakedriver.Driver{}} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			rowjson.Register(name, d)
		})
	}
}

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("answer", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		return int64(42), nil
	})
}

func TestWrappedSQLiteHasRegisteredFunctions(t *testing.T) {
	eachDB(t, oneCell, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		wantData(t, cellOf(t, db.QueryRow("SELECT answer()")), "", "[[42]]")
	}, "sqlite")
}

func TestOpenStatementsOutliveClosedOnes(t *testing.T) {
	eachDB(t, wrapped, func(t *testing.T, _ *dbtest.Database, db *sql.DB) {
		db.SetMaxOpenConns(1)
		var open []*sql.Stmt
		for i := range 6 {
			stmt, err := db.Prepare(fmt.Sprint("SELECT ", i))
			if err != nil {
				t.Fatal(err)
			}
			defer stmt.Close()
			captureOf(t, rowjson.Options{}, func(ctx context.Context) error { return readAll(stmt.QueryContext(ctx)) })
			if i%3 == 0 {
				stmt.Close()
			} else {
				open = append(open, stmt)
			}
		}
		wantData(t, captureOf(t, rowjson.Options{}, func(ctx context.Context) (err error) {
			for _, stmt := range open {
				err = errors.Join(err, readAll(stmt.QueryContext(ctx)))
			}
			return err
		}), "", "[[1]]", "[[2]]", "[[4]]", "[[5]]")
	})
}

// quiet is a driver that allocates nothing, unlike those whose own counts vary
// from run to run by more than a wrapper would add.
type quiet struct{}

func (quiet) Open(string) (driver.Conn, error)             { return quiet{}, nil }
func (quiet) Connect(context.Context) (driver.Conn, error) { return quiet{}, nil }
func (quiet) Driver() driver.Driver                        { return quiet{} }
func (quiet) Prepare(string) (driver.Stmt, error)          { return quietStmt{}, nil }
func (quiet) Begin() (driver.Tx, error)                    { return quiet{}, nil }
func (quiet) Close() error                                 { return nil }
func (quiet) Commit() error                                { return nil }
func (quiet) Rollback() error                              { return nil }
func (quiet) Columns() []string                            { return nil }
func (quiet) Next([]driver.Value) error                    { return io.EOF }

func (quiet) QueryContext(_ context.Context, _ string, args []driver.NamedValue) (driver.Rows, error) {
	if len(args) > 0 {
		return nil, driver.ErrSkip // as mysql does
	}
	return quiet{}, nil
}

func (quiet) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, nil
}

type quietStmt struct{ quiet }

func (quietStmt) NumInput() int                              { return -1 }
func (quietStmt) Exec([]driver.Value) (driver.Result, error) { return driver.ResultNoRows, nil }
func (quietStmt) Query([]driver.Value) (driver.Rows, error)  { return quiet{}, nil }

func TestUncapturedCallsGainNoAllocation(t *testing.T) {
	ctx := context.Background()
	for name, call := range map[string]func(*sql.DB, *sql.Stmt) error{
		"query":           func(db *sql.DB, _ *sql.Stmt) error { return readAll(db.QueryContext(ctx, "q")) },
		"query, prepared": func(db *sql.DB, _ *sql.Stmt) error { return readAll(db.QueryContext(ctx, "q", 1)) },
		"exec":            func(db *sql.DB, _ *sql.Stmt) error { return errorOf(db.ExecContext(ctx, "q", 1)) },
		"statement query": func(_ *sql.DB, s *sql.Stmt) error { return readAll(s.QueryContext(ctx, 1)) },
		"statement exec":  func(_ *sql.DB, s *sql.Stmt) error { return errorOf(s.ExecContext(ctx, 1)) },
		"transaction": func(db *sql.DB, _ *sql.Stmt) error {
			tx, err := db.BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			return tx.Commit()
		},
	} {
		count := func(c driver.Connector) float64 {
			db := sql.OpenDB(c)
			defer db.Close()
			stmt, err := db.Prepare("q")
			if err != nil {
				t.Fatal(err)
			}
			least := math.Inf(1) // a transaction's goroutine may allocate in another run than its own
			for range 20 {
				least = min(least, testing.AllocsPerRun(50, func() {
					if err := call(db, stmt); err != nil {
						t.Fatal(err)
					}
					runtime.Gosched()
				}))
			}
			return least
		}
		if got, want := count(rowjson.WrapConnector(quiet{})), count(quiet{}); got > want {
			t.Errorf("%s: %v allocations, and %v on the bare driver", name, got, want)
		}
	}
}
