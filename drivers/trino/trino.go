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
	"database/sql/driver"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/internal/engine"
)

func init() {
	engine.Register(&engine.Engine{
		Name:     "trino",
		Driver:   "trino",
		DSN:      dsnOf,
		Packages: []string{"github.com/trinodb/trino-go-client"},
		Syntax:   syntax,
		Rule:     rule,
		Diagnose: diagnose,
		Stop:     stop,
		Tools:    engine.Tools{Dialect: "Trino", Policy: policy, Catalog: catalogReader{}, Begin: begin},
	})
	rowjson.Register("trino", &trino.Driver{})
}

// stop closes rows a second time. The client's Close waits for one more page
// before it cancels the query, and if the context ends that wait, it returns
// without cancelling. The next Close has nothing to wait for, and does cancel.
// After a Close that did its work, another does nothing.
func stop(rows driver.Rows) { _ = rows.Close() }
