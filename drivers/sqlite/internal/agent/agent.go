// Package agent is the tools' half of the SQLite engine: the session, the policy, the
// catalog, hidden tables and columns, and the check.
package agent

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/drivers/sqlite/internal/functions"
	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/namedquery"
)

var syntax = rows.Syntax

// Engine is what the tools and the command need of SQLite.
var Engine = &agent.Engine{
	Dialect:      "SQLite",
	Policy:       policy,
	Catalog:      func() catalog.Reader { return catalogReader{} },
	Begin:        begin,
	Checker:      checker{},
	EachColumn:   eachColumn,
	Placeholders: namedquery.Numbered,
	Hider:        hider{},
	LimitHeap:    limitHeap,
	Dedicate:     dedicate,
}

func dedicate(_ context.Context, conn driver.Conn) error {
	handle, ok := capi.ConnOf(conn)
	if !ok {
		return errors.New("rowjson does not know this version of " + rows.Modernc)
	}
	rows.GuardDrops(conn)
	return functions.Define(handle)
}
