package dbtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	_ "modernc.org/sqlite"             // registers "sqlite"
)

// A dialect is what differs between engines.
type dialect struct {
	driver     string
	scheme     string
	target     string // the make target that starts this engine
	pathPrefix string // what stands before a database's name in a URL's path
	dsn        func(url.URL) string
	create     action
	drop       action
}

// An action works on the named database through a connection outside it.
type action func(ctx context.Context, conn *sql.Conn, name string) error

var dialects = map[string]dialect{
	"postgres": {
		driver: "pgx", scheme: "postgres", target: "test", pathPrefix: "/",
		dsn:    func(u url.URL) string { return u.String() },
		create: createPostgres,
		drop:   statement("DROP DATABASE IF EXISTS %s WITH (FORCE)"),
	},
	"mariadb": mysqlDialect("test"),
	"mysql":   mysqlDialect("test-all"),
	"sqlite":  {driver: "sqlite"},
	"trino": {
		driver: "trino", scheme: "trino", target: "test-all", pathPrefix: "/memory/",
		dsn:    trinoDSN,
		create: statement("CREATE SCHEMA memory.%s"),
		drop:   statement("DROP SCHEMA IF EXISTS memory.%s CASCADE"),
	},
}

func mysqlDialect(target string) dialect {
	return dialect{
		driver: "mysql", scheme: "mysql", target: target, pathPrefix: "/",
		dsn:    mysqlDSN,
		create: statement("CREATE DATABASE %s CHARACTER SET utf8mb4"),
		drop:   dropMySQL,
	}
}

func mysqlDSN(u url.URL) string {
	config := mysql.NewConfig()
	config.User = u.User.Username()
	config.Passwd, _ = u.User.Password()
	config.Net, config.Addr, config.DBName = "tcp", u.Host, strings.TrimPrefix(u.Path, "/")
	if u.RawQuery == "" {
		return config.FormatDSN()
	}
	return withParams(config.FormatDSN(), u.RawQuery)
}

func trinoDSN(u url.URL) string {
	query := u.Query()
	if catalog, schema, ok := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/"); ok {
		query.Set("catalog", catalog)
		query.Set("schema", schema)
	}
	u.Scheme, u.Path, u.RawQuery = "http", "", query.Encode()
	return u.String()
}

// statement is the action of one statement, with %s for the name.
func statement(format string) action {
	return func(ctx context.Context, conn *sql.Conn, name string) error {
		return execAll(ctx, conn, fmt.Sprintf(format, name))
	}
}

// createPostgres copies files, which takes half the time of the default since version 15.
func createPostgres(ctx context.Context, conn *sql.Conn, name string) error {
	var version int
	if err := conn.QueryRowContext(ctx, "SHOW server_version_num").Scan(&version); err != nil {
		return err
	}
	create := "CREATE DATABASE " + name + " TEMPLATE template0 ENCODING 'UTF8'"
	if version >= 150000 {
		create += " STRATEGY file_copy"
	}
	return execAll(ctx, conn, create)
}

// dropMySQL first ends the database's connections, whose locks would block the drop.
func dropMySQL(ctx context.Context, conn *sql.Conn, name string) error {
	var ids string
	err := conn.QueryRowContext(ctx,
		"SELECT COALESCE(GROUP_CONCAT(id SEPARATOR ' '), '') FROM information_schema.processlist WHERE db = ?", name).Scan(&ids)
	if err != nil {
		return err
	}
	for id := range strings.FieldsSeq(ids) {
		const endedMeanwhile = 1094 // ER_NO_SUCH_THREAD
		if err := execAll(ctx, conn, "KILL "+id); err != nil && !errors.Is(err, &mysql.MySQLError{Number: endedMeanwhile}) {
			return err
		}
	}
	return execAll(ctx, conn, "DROP DATABASE IF EXISTS "+name)
}
