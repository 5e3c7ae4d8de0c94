// Package postgres adds PostgreSQL to rowjson. Import it for its effect:
//
//	import _ "github.com/rowjson/rowjson/drivers/postgres"
//
// It registers the driver names "pgx+json" and "pgx+envelope", and gives pgx and
// lib/pq, wrapped or not, PostgreSQL's value rules, error codes and tools. On
// "pgx+json", rowjson.Query encodes straight from the wire bytes.
package postgres

import (
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/engine"
)

func init() {
	engine.Register(&engine.Engine{
		Name:      "postgres",
		Driver:    "pgx",
		DSN:       dsnOf,
		Packages:  []string{"github.com/jackc/pgx", "github.com/lib/pq"},
		Syntax:    syntax,
		Rule:      rule,
		Diagnose:  diagnose,
		Drains:    true,
		Open:      open,
		Arm:       arm,
		Superuser: superuser,
		Tools:     engine.Tools{Dialect: "PostgreSQL", Aliases: []string{"postgresql"}, Policy: policy, Catalog: catalogReader{}, Begin: begin},
	})
	rowjson.Register("pgx", stdlib.GetDefaultDriver())
}
