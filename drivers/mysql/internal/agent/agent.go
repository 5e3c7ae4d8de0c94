// Package agent is the tools' half of MySQL and MariaDB: the session, the policy, the
// catalog, and the checks of an account's grants.
package agent

import (
	"github.com/rowjson/rowjson/drivers/mysql/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// Engine is what the tools and the command need of MySQL and MariaDB.
var Engine = &agent.Engine{
	Dialect:  "MySQL/MariaDB",
	Policy:   policy,
	Catalog:  func() catalog.Reader { return catalogReader{} },
	Begin:    begin,
	Dedicate: dedicate,
	Checker:  inspector{},
	Grants:   inspector{},
}

// inspector reports on a server and an account, and changes nothing.
type inspector struct{}

var syntax = rows.Syntax
