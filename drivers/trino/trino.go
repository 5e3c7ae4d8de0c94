// Package trino adds Trino to rowjson. Import it for its effect:
//
//	import _ "github.com/rowjson/rowjson/drivers/trino"
//
// It registers the driver names "trino+json" and "trino+envelope", and gives
// trinodb/trino-go-client, wrapped or not, its value rules, error codes and tools.
//
// Put timezone=UTC in the data source name. The client otherwise reads a
// TIMESTAMP in the process's zone, and moves one that daylight saving skips.
package trino

import (
	"net/url"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

func init() {
	engine.Register(trinoEngine{})
	rowjson.Register("trino", &trino.Driver{})
}

type trinoEngine struct{}

var _ interface {
	engine.Tools
	engine.Stopper
	engine.RowsStopper
	engine.URLOpener
} = trinoEngine{}

func (trinoEngine) Names() []string                              { return []string{"trino"} }
func (trinoEngine) Packages() []string                           { return []string{"github.com/trinodb/trino-go-client"} }
func (trinoEngine) Syntax() sqltext.Dialect                      { return syntax }
func (trinoEngine) Diagnose(err error) (dberror.Diagnosis, bool) { return diagnose(err) }
func (trinoEngine) Dialect() string                              { return "Trino" }
func (trinoEngine) Policy() guard.Policy                         { return policy }
func (trinoEngine) Catalog() catalog.Reader                      { return catalogReader{} }
func (trinoEngine) DriverName() string                           { return "trino" }
func (trinoEngine) DSN(u *url.URL, dsn string) (string, error)   { return dsnOf(u, dsn) }

func (trinoEngine) Column(databaseType string) cursor.Column {
	t := typeNamed(databaseType)
	return cursor.Column{DatabaseType: databaseType, Type: t.word(), Encode: t.rule()}
}
