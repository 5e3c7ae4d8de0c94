// Package mysql adds MySQL and MariaDB to rowjson. Import it for its effect:
//
//	import _ "github.com/rowjson/rowjson/drivers/mysql"
//
// It registers the driver names "mysql+json" and "mysql+envelope", and gives
// go-sql-driver/mysql, wrapped or not, its value rules, error codes and tools.
package mysql

import (
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/engine"
)

func init() {
	engine.Register(&engine.Engine{
		Name:      "mysql",
		Driver:    "mysql",
		DSN:       dsnOf,
		Packages:  []string{"github.com/go-sql-driver/mysql"},
		Syntax:    syntax,
		Rule:      rule,
		Diagnose:  diagnose,
		Drains:    true,
		Open:      open,
		Arm:       arm,
		Superuser: superuser,
		Tools:     engine.Tools{Dialect: "MySQL/MariaDB", Aliases: []string{"mariadb"}, Policy: policy, Catalog: catalogReader{}, Begin: begin},
	})
	rowjson.Register("mysql", &mysql.MySQLDriver{})
}

// rule goes by the type's name alone, since text, binary, decimals and dates
// all come as []byte.
func rule(typeName string) encode.Func {
	switch {
	case isInteger(typeName):
		return encode.Integer
	case isBinary(typeName):
		return encode.Value
	}
	switch typeName {
	case "JSON":
		return encode.JSON
	case "DATE":
		return encode.Date
	case "DATETIME", "TIMESTAMP": // a TIMESTAMP comes as the session's clock time, with no zone
		return encode.Timestamp
	}
	return encode.Text
}

func isInteger(typeName string) bool { return strings.HasSuffix(typeName, "INT") || typeName == "YEAR" }

func isBinary(typeName string) bool {
	return strings.HasSuffix(typeName, "BLOB") || strings.HasSuffix(typeName, "BINARY") ||
		typeName == "BIT" || typeName == "GEOMETRY" || typeName == "VECTOR"
}
