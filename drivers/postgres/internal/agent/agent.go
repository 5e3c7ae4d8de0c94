// Package agent is the tools' half of PostgreSQL: the session, the policy, the catalog,
// the grants and the check.
package agent

import (
	"regexp"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/namedquery"
)

// Engine returns what the tools and the command need of PostgreSQL.
func Engine() *agent.Engine {
	return &agent.Engine{
		Dialect:      "PostgreSQL",
		Policy:       policy,
		Catalog:      func() catalog.Reader { return catalogReader{} },
		Begin:        begin,
		Checker:      inspector{},
		Grants:       inspector{},
		EachColumn:   eachColumn,
		Placeholders: namedquery.Dollars,
		CheckRole:    checkRole,
		Dedicate:     dedicate,
		BareName:     withoutCapitals,
	}
}

// withoutCapitals matches a word that the server's folding to lower case leaves as it is.
var withoutCapitals = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{Lm}_][\p{Ll}\p{Lo}\p{Lm}\pN_]*$`)
