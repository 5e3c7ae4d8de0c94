// Package trino lets the command reach Trino by a URL.
package trino

import (
	_ "github.com/rowjson/rowjson/drivers/trino" // the engine and its driver
	"github.com/rowjson/rowjson/internal/connect"
)

func init() {
	connect.Register("trino", connect.Scheme{DriverName: "trino", DSN: dsnOf})
}
