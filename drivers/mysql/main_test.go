package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/mysql/internal/agent"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

// eachDatabase runs fn on an empty database of each server, beside other tests.
func eachDatabase(t *testing.T, fn func(*testing.T, *dbtest.Database)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		t.Parallel()
		fn(t, s.NewDatabase(t))
	}, "mariadb", "mysql")
}

// A pool is a way to open a database with one connection, so that whatever a call
// leaves behind meets the next.
type pool func(t *testing.T, d *dbtest.Database, params ...string) *sql.DB

func applicationPool(t *testing.T, d *dbtest.Database, params ...string) *sql.DB {
	db := d.Open(t, "mysql+json", params...)
	db.SetMaxOpenConns(1)
	return db
}

// commandPool opens d as the command does.
func commandPool(t *testing.T, d *dbtest.Database, params ...string) *sql.DB {
	connector, err := mysql.MySQLDriver{}.OpenConnector(d.DSN + "?" + strings.Join(params, "&"))
	check(t, err)
	db := sql.OpenDB(rowjson.WrapConnector(commandConnector{connector}))
	t.Cleanup(func() { check(t, db.Close()) })
	db.SetMaxOpenConns(1)
	return db
}

type commandConnector struct{ driver.Connector }

func (c commandConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn, agent.Engine.Dedicate(ctx, conn)
}

func toolsByName(t *testing.T, source tools.Source, o tools.Options) map[string]*tools.Tool {
	source.Name = "shop"
	list, err := tools.New([]tools.Source{source}, o)
	check(t, err)
	byName := map[string]*tools.Tool{}
	for _, tool := range list {
		byName[tool.Name()] = tool
	}
	return byName
}

// toolsOn returns a function that gives SQL to a tool on db, with writes allowed.
func toolsOn(t *testing.T, db *sql.DB, o tools.Options) func(tool, query string) string {
	return caller(t, toolsByName(t, tools.Source{DB: db, AllowWrites: true}, o))
}

// caller returns a function that gives SQL to one of these tools.
func caller(t *testing.T, byName map[string]*tools.Tool) func(tool, query string) string {
	return func(tool, query string) string {
		input, _ := json.Marshal(map[string]string{"sql": query}) // which cannot fail on strings
		document, err := byName[tool].Call(t.Context(), string(input))
		if err != nil {
			t.Error(err)
		}
		return document
	}
}

func succeeded(t *testing.T, document string) envelope.Envelope {
	t.Helper()
	return envelopetest.Want(t, document, "")
}

func rowsOf(t *testing.T, document string) string {
	t.Helper()
	return envelopetest.Rows(succeeded(t, document).Data[0])
}

func wantRows(t *testing.T, document, want string) {
	t.Helper()
	if got := rowsOf(t, document); got != want {
		t.Errorf("rows:\n got %s\nwant %s", got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
