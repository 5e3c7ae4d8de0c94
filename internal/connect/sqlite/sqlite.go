// Package sqlite lets the command reach SQLite by a URL.
package sqlite

import (
	_ "github.com/rowjson/rowjson/drivers/sqlite" // the engine and its driver
	"github.com/rowjson/rowjson/internal/connect"
)

func init() {
	connect.Register("sqlite", connect.Scheme{DriverName: "sqlite", DSN: dsnOf})
}
