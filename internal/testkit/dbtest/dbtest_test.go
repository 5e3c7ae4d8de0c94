package dbtest

import (
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/trinodb/trino-go-client/trino"
	"go.uber.org/goleak"

	"github.com/rowjson/rowjson/internal/testkit/servers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func wantText(t *testing.T, db *sql.DB, query, want string) {
	t.Helper()
	var got string
	if err := db.QueryRow(query).Scan(&got); err != nil || got != want {
		t.Errorf("%s = %q, %v; want %q", query, got, err, want)
	}
}

func TestDatabasesAreSeparateAndHoldUnicode(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		for _, text := range []string{"日本語", "🙂"} {
			d := s.NewDatabase(t)
			d.Exec(t, "CREATE TABLE t (name varchar(20))", "INSERT INTO t VALUES ('"+text+"')")
			wantText(t, d.Open(t, s.Driver), "SELECT name FROM t", text)
		}
	}, "postgres", "mariadb", "mysql", "sqlite", "trino")
}

func TestDatabaseIsDroppedUnderAnOpenTransaction(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		var name string
		var tx *sql.Tx
		if !t.Run("holder", func(t *testing.T) {
			d := s.NewDatabase(t)
			name = d.Database
			d.Exec(t, "CREATE TABLE t (id int)")
			var err error
			tx, err = d.Open(t, s.Driver).Begin()
			check(t, err)
			_, err = tx.Exec("INSERT INTO t VALUES (1)")
			check(t, err)
		}) {
			return
		}
		if tx.Commit() == nil {
			t.Error("the transaction outlived its database")
		}
		query := "SELECT count(*) FROM information_schema.schemata WHERE schema_name = "
		if s.Engine == "postgres" {
			query = "SELECT count(*) FROM pg_database WHERE datname = "
		}
		wantText(t, s.NewDatabase(t).Open(t, s.Driver), query+"'"+name+"'", "0")
	}, "postgres", "mariadb", "mysql")
}

func TestOpenAddsParams(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c := map[string]struct{ param, query string }{
			"pgx":    {"application_name=77", "SHOW application_name"},
			"mysql":  {"wait_timeout=77", "SELECT @@wait_timeout"},
			"sqlite": {"_pragma=cache_size(77)", "PRAGMA cache_size"},
		}[s.Driver]
		wantText(t, s.NewDatabase(t).Open(t, s.Driver, c.param), c.query, "77")
	})
}

func TestPrivateServerChecksPasswordsAndSurvivesRestart(t *testing.T) {
	Private(t, func(t *testing.T, s *Server) {
		d := s.NewDatabase(t)
		d.Exec(t, "CREATE TABLE t (name varchar(20))", "INSERT INTO t VALUES ('kept')")
		for _, password := range []string{"wrong", ""} {
			err := d.As(s.url.User.Username(), password).Open(t, s.Driver).Ping()
			pgErr, ok := errors.AsType[*pgconn.PgError](err)
			if denied := ok && pgErr.Code == "28P01" || errors.Is(err, &mysql.MySQLError{Number: 1045}); !denied {
				t.Errorf("password %q: got %v, want access denied", password, err)
			}
		}
		s.Stop(t)
		if d.Open(t, s.Driver).Ping() == nil {
			t.Error("a stopped server answered")
		}
		s.Start(t)
		wantText(t, d.Open(t, s.Driver), "SELECT name FROM t", "kept")
	})
}

func TestMissingServerSkipsUnlessRequired(t *testing.T) {
	for _, c := range []struct {
		require, want string
		passes        bool
	}{
		{"", "no mysql server: run `make test-all`", true},
		{"trino mysql", "ROWJSON_TEST_REQUIRE requires mysql", false},
	} {
		cmd := exec.Command(os.Args[0], "-test.run=^TestOpenAddsParams$")
		cmd.Env = append(os.Environ(), servers.Env+"=", requireEnv+"="+c.require)
		out, err := cmd.CombinedOutput()
		if (err == nil) != c.passes || !strings.Contains(string(out), c.want) {
			t.Errorf("requiring %q: %v; want passing %v and %q in:\n%s", c.require, err, c.passes, c.want, out)
		}
	}
}

func TestBadServerListIsRefusedWithoutItsPassword(t *testing.T) {
	for _, list := range []string{
		"postgres://u:secret@localhost/db?a=b",
		"oracle=postgres://u:secret@localhost/db",
		"postgres=mysql://u:secret@localhost/db",
		"postgres=postgres://u:secret%@localhost/db",
	} {
		if _, err := parseServers(list); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("parseServers(%q) = %v", list, err)
		}
	}
}
