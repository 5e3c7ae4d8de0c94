package dberror_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/trinodb/trino-go-client/trino"

	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	_ "github.com/rowjson/rowjson/drivers/trino"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestConstraintIsNamedAndItsRowIsLeftOut(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, `CREATE TABLE people (id int PRIMARY KEY, name varchar(30) NOT NULL, boss int, hash varchar(9),
			CONSTRAINT one_name UNIQUE (name), CONSTRAINT positive CHECK (id > 0), CONSTRAINT has_boss FOREIGN KEY (boss) REFERENCES people (id))`,
			"INSERT INTO people VALUES (1, 'a'' for key ''x', NULL, 's3cret'), (2, 'b', NULL, 's3cret')")
		db := d.Open(t, s.Driver)
		for change, want := range map[string]string{"name = NULL": "", "id = -1": "positive", "name = 'a'' for key ''x'": "one_name", "boss = 9": "has_boss"} {
			if s.Engine == "sqlite" && want != "" && want != "positive" {
				continue // it gives no other names
			}
			_, err := db.Exec("UPDATE people SET " + change + " WHERE id = 2")
			f := dberror.Failure(t.Context(), errors.Join(errors.New("saving"), err))
			if f.Code != envelope.ConstraintViolation || f.Constraint != want || strings.Contains(f.Summary, "s3cret") ||
				(len(f.SQLState) == 5) != (s.Engine != "sqlite") {
				t.Errorf("%s: got %#v, want the constraint %q", change, f, want)
			}
		}
	})
}

func TestExplainOfAViewOverUnreadableTablesIsDenied(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE t (n int)", "CREATE VIEW v AS SELECT n FROM t",
			"CREATE USER "+d.Database+" IDENTIFIED BY 'right'", "GRANT SELECT ON v TO "+d.Database)
		defer d.Exec(t, "DROP USER "+d.Database)
		_, err := d.As(d.Database, "right").Open(t, s.Driver).Exec("EXPLAIN SELECT * FROM v")
		if f := dberror.Failure(t.Context(), err); f == nil || f.Code != envelope.PermissionDenied {
			t.Errorf("got %v", f)
		}
	}, "mariadb", "mysql")
}

func TestUnknownParameterIsBlamedOnTheURL(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		f := dberror.Failure(t.Context(), s.NewDatabase(t).Open(t, s.Driver, "colour=red").Ping())
		if f == nil || f.Code != envelope.ConnectionFailed || !strings.Contains(f.Summary, `URL: unrecognized configuration parameter "colour"`) {
			t.Errorf("got %v", f)
		}
	}, "postgres")
}

// bunError has the methods of the error of bun's pgdriver.
type bunError map[byte]string

func (e bunError) Error() string          { return e['M'] }
func (e bunError) Field(k byte) string    { return e[k] }
func (bunError) IntegrityViolation() bool { return true }

// foreignError has the method of modernc's error, but is from another package.
type foreignError struct{}

func (foreignError) Error() string { return "not found" }
func (foreignError) Code() int     { return 5 }

// A shared server cannot be brought to give these errors.
func TestDiagnoseDriver(t *testing.T) {
	for _, c := range []struct {
		err     error
		code    envelope.Code
		guessed bool
	}{
		{err: &mysql.MySQLError{Number: 1040, Message: "Too many connections"}, code: envelope.ConnectionFailed},
		{err: &mysql.MySQLError{Number: 4031, Message: "The client was disconnected by the server because of inactivity."}, code: envelope.ConnectionFailed},
		{err: &mysql.MySQLError{Number: 1290, Message: "running with the --super-read-only option"}, code: envelope.ReadOnlyViolation},
		{err: &mysql.MySQLError{Number: 1290, Message: "running with the --secure-file-priv option"}, code: envelope.PermissionDenied},
		{err: &pgconn.PgError{Severity: "FATAL", Code: "08P01", Message: "SASL authentication failed"}, code: envelope.AuthenticationFailed},
		{err: &pgconn.PgError{Severity: "FATAL", Code: "08P01", Message: "no more connections allowed"}, code: envelope.ConnectionFailed},
		{err: &trino.ErrTrino{ErrorName: "NO_NODES_AVAILABLE"}, code: envelope.ConnectionFailed},
		{err: &trino.ErrTrino{ErrorName: "GENERIC_INTERNAL_ERROR", Message: "No nodes available to run query"}, code: envelope.ConnectionFailed},
		{err: fmt.Errorf("saving: %w", bunError{'C': "23505", 'M': "duplicate key"}), code: envelope.ConstraintViolation},
		{err: errors.New("missing argument userID"), code: envelope.InvalidArgument, guessed: true},
		{err: errors.New("unused argument: 2"), code: envelope.InvalidArgument, guessed: true},
		{err: foreignError{}},
		{err: io.ErrUnexpectedEOF},
		{err: context.Canceled},
	} {
		if d, ok := dberror.DiagnoseDriver(c.err); d.Code != c.code || d.Guessed != c.guessed || ok != (c.code != "") {
			t.Errorf("%v: got %+v, %v; want %q", c.err, d, ok, c.code)
		}
	}
}

func TestUntrustedCertificateIsAFailedConnection(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	_, err := new(tls.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
	if f := dberror.Failure(t.Context(), err); f == nil || f.Code != envelope.ConnectionFailed {
		t.Errorf("got %v", f)
	}
}

// lateTimer is a context whose deadline has passed, and whose timer has yet to fire.
type lateTimer struct{ context.Context }

func (lateTimer) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func TestDialTimeoutIsTheCallsOnlyOnceItsDeadlineHasPassed(t *testing.T) {
	err := &net.OpError{Op: "dial", Err: os.ErrDeadlineExceeded}
	if f := dberror.Failure(lateTimer{t.Context()}, err); f.Code != envelope.Timeout || !errors.Is(f, context.DeadlineExceeded) {
		t.Errorf("after the deadline: got %v", f)
	}
	if f := dberror.Failure(t.Context(), err); f.Code != envelope.ConnectionFailed {
		t.Errorf("with no deadline: got %v", f)
	}
}
