package main

import (
	"cmp"
	"fmt"
	"log"
	"log/slog"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/config"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/limits"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"

	// Each of these adds a URL scheme, and with it an engine.
	_ "github.com/rowjson/rowjson/internal/connect/mysql"
	_ "github.com/rowjson/rowjson/internal/connect/postgres"
	_ "github.com/rowjson/rowjson/internal/connect/sqlite"
	_ "github.com/rowjson/rowjson/internal/connect/trino"
)

func init() {
	_ = mysql.SetLogger(log.New(redactor{}, "rowjson: mysql driver: ", 0)) // fails only for nil
}

// logDriversTo sends to log the lines that the MySQL driver would print to standard error.
func logDriversTo(log *slog.Logger) {
	_ = mysql.SetLogger(driverLog{log}) // fails only for nil
}

type driverLog struct{ *slog.Logger }

func (l driverLog) Print(v ...any) { l.Warn("mysql driver", "error", dberror.Redact(fmt.Sprint(v...))) }

// limitHeaps keeps a model's SQL from filling the memory of this process.
func limitHeaps(c config.Config) error {
	for _, e := range engine.All() {
		if limitHeap := agent.For(e).LimitHeap; limitHeap != nil {
			if err := limitHeap(cursor.MaxRowBytes(cmp.Or(c.MaxBytes, limits.MaxBytes))); err != nil {
				return failed(err)
			}
		}
	}
	return nil
}
