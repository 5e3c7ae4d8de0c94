// Package postgres adds PostgreSQL to rowjson. Import it for its effect:
//
//	import _ "github.com/rowjson/rowjson/drivers/postgres"
//
// It registers the driver names "pgx+json" and "pgx+envelope", and gives pgx, lib/pq
// and bun's pgdriver, wrapped or not, PostgreSQL's value rules, error codes and
// tools. On "pgx+json", rowjson.Query encodes straight from the wire bytes.
//
// [Query], [Exec] and [New] do the same on pgx itself, without database/sql.
package postgres

import (
	"net/url"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

func init() {
	engine.Register(postgresEngine{})
	rowjson.Register("pgx", stdlib.GetDefaultDriver())
}

type postgresEngine struct{}

var _ interface {
	engine.Tools
	engine.Opener
	engine.Stopper
	engine.URLOpener
	engine.AccountChecker
} = postgresEngine{}

func (postgresEngine) Names() []string { return []string{"postgres", "postgresql"} }
func (postgresEngine) Packages() []string {
	return []string{"github.com/jackc/pgx", libpqPackage, pgdriverPackage}
}
func (postgresEngine) Syntax() sqltext.Dialect                      { return syntax }
func (postgresEngine) Diagnose(err error) (dberror.Diagnosis, bool) { return diagnose(err) }
func (postgresEngine) Dialect() string                              { return "PostgreSQL" }
func (postgresEngine) Policy() guard.Policy                         { return policy }
func (postgresEngine) Catalog() catalog.Reader                      { return catalogReader{} }
func (postgresEngine) DriverName() string                           { return "pgx" }
func (postgresEngine) DSN(u *url.URL, dsn string) (string, error)   { return dsnOf(u, dsn) }
