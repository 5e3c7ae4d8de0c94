package main

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	"github.com/rowjson/rowjson/internal/testkit/servers"
)

// background is the context of every measured query. One that can be cancelled
// would add a goroutine to each, and hide the differences behind it.
var background = context.Background()

// An address is enough for another process to open the same database.
type address struct{ Driver, DSN string }

// A database is one connection, in each form that contenders take it. Two
// connections to one server can differ by more than the contenders do.
type database struct {
	address
	dialect
	title         string
	bare, wrapped *sql.DB
	native        *pgx.Conn // nil unless this is PostgreSQL
}

// start makes an empty database on a new server of this kind, or in a new SQLite file.
func start(ctx context.Context, kind string) (a address, stop func() error, err error) {
	if kind == "sqlite" {
		dir, err := os.MkdirTemp("", "rowjson-bench-")
		dsn := filepath.Join(dir, "bench.db") + "?_pragma=synchronous(off)&_pragma=journal_mode(memory)"
		return address{"sqlite", dsn}, func() error { return os.RemoveAll(dir) }, err
	}
	server, err := servers.Start(ctx, kind)
	if err != nil {
		return a, nil, err
	}
	if a = (address{"pgx", server.URL}); !strings.HasPrefix(kind, "postgres") {
		a, err = createMySQL(server.URL)
	}
	if err != nil {
		return a, nil, errors.Join(err, server.Close())
	}
	return a, server.Close, nil
}

func createMySQL(serverURL string) (address, error) {
	u, err := url.Parse(serverURL)
	if err != nil {
		return address{}, errors.Unwrap(err) // without the URL, which holds a password
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User = "tcp", u.Host, u.User.Username()
	config.Passwd, _ = u.User.Password()
	db, err := sql.Open("mysql", config.FormatDSN())
	if err != nil {
		return address{}, err
	}
	defer db.Close()
	config.DBName = "bench"
	config.Params = map[string]string{"group_concat_max_len": "1073741824"} // MariaDB cuts JSON_ARRAYAGG there
	_, err = db.Exec("CREATE DATABASE bench CHARACTER SET utf8mb4")
	return address{"mysql", config.FormatDSN()}, err
}

func (a address) open() (*database, error) {
	named, err := sql.Open(a.Driver, a.DSN)
	if err != nil {
		return nil, err
	}
	defer named.Close()
	conn, err := named.Driver().Open(a.DSN)
	if err != nil {
		return nil, err
	}
	shared := sharedConnector{conn, named.Driver()}
	d := &database{address: a, dialect: dialects[a.Driver], bare: sql.OpenDB(shared), wrapped: sql.OpenDB(rowjson.WrapConnector(shared))}
	if std, ok := conn.(*stdlib.Conn); ok {
		d.native = std.Conn()
	}
	return d, d.bare.QueryRow(d.version).Scan(&d.title)
}

// sharedConnector lends one connection to pools that take turns.
type sharedConnector struct {
	conn   driver.Conn
	driver driver.Driver
}

func (c sharedConnector) Connect(context.Context) (driver.Conn, error) { return c.conn, nil }
func (c sharedConnector) Driver() driver.Driver                        { return c.driver }

// sibling makes another empty database beside d.
func (d *database) sibling(name string) (*database, error) {
	other := d.address
	slash := strings.LastIndex(d.DSN, "/") // every driver's DSN has the name between this and its parameters
	other.DSN = d.DSN[:slash+1] + name + d.DSN[slash+strings.Index(d.DSN[slash:], "?"):]
	if d.Driver != "sqlite" {
		if _, err := d.bare.Exec("CREATE DATABASE " + name); err != nil {
			return nil, err
		}
	}
	return other.open()
}

func (d *database) close() { _, _ = d.bare.Close(), d.wrapped.Close() }

// load creates and fills s's table.
func (d *database) load(s shape) error {
	columns := make([]string, len(s.columns))
	for i, c := range s.columns {
		columns[i] = c.name + " " + cmp.Or(d.types[c.kind], standardTypes[c.kind])
	}
	columns[0] += " PRIMARY KEY"
	if _, err := d.bare.Exec(fmt.Sprintf("CREATE TABLE %s (%s)", s.name, strings.Join(columns, ", "))); err != nil {
		return err
	}
	const batch = 50
	for first := 1; first <= s.rows; first += batch {
		if err := d.insert(s, first, min(first+batch-1, s.rows)); err != nil {
			return err
		}
	}
	if d.native != nil { // or else the first contender would pay for marking the rows as visible
		_, err := d.bare.Exec("VACUUM ANALYZE " + s.name)
		return err
	}
	return nil
}

func (d *database) insert(s shape, first, last int) error {
	var tuples []string
	var args []any
	for id := first; id <= last; id++ {
		params := make([]string, len(s.columns))
		for i, v := range s.row(id) {
			args = append(args, d.store(s.columns[i].kind, v))
			params[i] = d.param(len(args))
		}
		tuples = append(tuples, "("+strings.Join(params, ",")+")")
	}
	_, err := d.bare.Exec("INSERT INTO "+s.name+" VALUES "+strings.Join(tuples, ","), args...)
	return err
}
