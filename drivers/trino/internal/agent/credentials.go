package agent

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// checkCredentials refuses a query that could show a password or another call's SQL.
func checkCredentials(query string) error {
	s := slices.DeleteFunc(syntax.Lex(query), func(t sqltext.Token) bool { return t.Is(";") })
	if s.At(0).Is("SHOW") && s.At(1).Is("CREATE") && s.At(2).Is("CATALOG") {
		return dberror.New(envelope.PermissionDenied, "SHOW CREATE CATALOG is not allowed: a catalog's properties hold its credentials.", nil)
	}
	if s.DescribesTable() {
		return nil
	}
	for i := range s {
		if isName(s[i], "runtime") && s.At(i+1).Is(".") && isName(s.At(i+2), "queries") && !inOtherCatalog(s, i) {
			return dberror.New(envelope.PermissionDenied,
				"system.runtime.queries is not allowed: it holds the SQL of earlier calls, with their values and any credentials.", nil)
		}
	}
	return nil
}

// inOtherCatalog reports whether the schema at i follows the name of a catalog other than system.
func inOtherCatalog(s sqltext.Tokens, i int) bool {
	return s.At(i-1).Is(".") && !isName(s.At(i-2), "system")
}

// isName ignores letter case, as Trino does even within quotes.
func isName(t sqltext.Token, name string) bool { return strings.EqualFold(t.Text, name) }
