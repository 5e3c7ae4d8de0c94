package dbtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A Database is one test's own database, and an account for it.
type Database struct {
	*Server
	Database string // its name; on Trino a schema in the memory catalog; on SQLite "main"
	DSN      string // for sql.Open
	URL      string // for the command's --db

	direct *Database // the same without its pooler; nil if it has none
}

// NewDatabase makes an empty database. It is dropped when the test ends, even
// if connections to it are still open.
func (s *Server) NewDatabase(t testing.TB) *Database {
	t.Helper()
	if s.Engine == "sqlite" {
		path := filepath.Join(t.TempDir(), "test.db")
		check(t, os.WriteFile(path, nil, 0o600))
		return &Database{Server: s, Database: "main", DSN: path, URL: "sqlite:" + path}
	}
	d := dialects[s.Engine]
	name := fmt.Sprintf("test_%016d", rand.Int64N(1e16)) // random letters could spell what a test searches for
	check(t, s.withConn(d.dsn(s.url), func(ctx context.Context, conn *sql.Conn) error {
		return d.create(ctx, conn, name)
	}))
	if s.private == nil { // A private server may be stopped by then, and is deleted whole.
		t.Cleanup(func() {
			check(t, s.withConn(d.dsn(s.url), func(ctx context.Context, conn *sql.Conn) error {
				return d.drop(ctx, conn, name)
			}))
		})
	}
	return s.database(name, s.url.User)
}

func (s *Server) database(name string, user *url.Userinfo) *Database {
	d := dialects[s.Engine]
	u := s.url
	u.User, u.Path = user, d.pathPrefix+name
	return &Database{Server: s, Database: name, DSN: d.dsn(u), URL: u.String()}
}

// As returns the same database under another account, which the test creates.
// SQLite has no accounts, and Trino takes no password without TLS.
func (d *Database) As(user, password string) *Database {
	switch {
	case d.Engine == "sqlite":
		return d
	case password == "":
		return d.as(url.User(user))
	default:
		return d.as(url.UserPassword(user, password))
	}
}

func (d *Database) as(user *url.Userinfo) *Database {
	other := d.database(d.Database, user)
	other.direct = d.direct
	return other
}

// Open returns a pool that is closed when the test ends. Each param is a
// "key=value" that is added to the DSN as written, so the caller escapes it.
func (d *Database) Open(t testing.TB, driverName string, params ...string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driverName, withParams(d.DSN, params...))
	check(t, err)
	t.Cleanup(func() { check(t, d.closePool(db)) })
	return db
}

// Exec runs statements in order on one connection of the bare driver, and
// fails the test at the first error.
func (d *Database) Exec(t testing.TB, statements ...string) {
	t.Helper()
	dsn := d.DSN
	if d.Engine == "sqlite" {
		dsn = withParams(dsn, "_pragma=synchronous(off)", "_pragma=busy_timeout(10000)")
	}
	check(t, d.withConn(dsn, func(ctx context.Context, conn *sql.Conn) error {
		return execAll(ctx, conn, statements...)
	}))
}

func withParams(dsn string, params ...string) string {
	if len(params) == 0 {
		return dsn
	}
	separator := "?"
	// A MySQL DSN holds its password unescaped, so look only past the last slash.
	if strings.Contains(dsn[strings.LastIndex(dsn, "/")+1:], "?") {
		separator = "&"
	}
	return dsn + separator + strings.Join(params, "&")
}

// withConn lends fn a connection of the bare driver, and keeps nothing open.
func (s *Server) withConn(dsn string, fn func(context.Context, *sql.Conn) error) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	db, err := sql.Open(s.Driver, dsn)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.closePool(db)) }()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return fn(ctx, conn)
}

func (s *Server) closePool(db *sql.DB) error {
	if s.Engine == "trino" {
		// Trino's client leaves its connections, and their goroutines, to net/http.
		defer http.DefaultClient.CloseIdleConnections()
	}
	return db.Close()
}

func execAll(ctx context.Context, conn *sql.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%.200s: %w", statement, err)
		}
	}
	return nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("dbtest: %v", err)
	}
}
