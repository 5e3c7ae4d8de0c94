package main

import (
	"fmt"
	"log"
	"log/slog"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/internal/dberror"

	// Each of these adds an engine, and with it a URL scheme.
	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	_ "github.com/rowjson/rowjson/drivers/trino"
)

func init() {
	_ = mysql.SetLogger(log.New(redactor{}, "rowjson: mysql driver: ", 0)) // fails only for nil
}

// logDriversTo makes records of the lines that a driver would print by itself.
func logDriversTo(log *slog.Logger) {
	_ = mysql.SetLogger(driverLog{log}) // fails only for nil
}

type driverLog struct{ *slog.Logger }

func (l driverLog) Print(v ...any) { l.Warn("mysql driver", "error", dberror.Redact(fmt.Sprint(v...))) }
