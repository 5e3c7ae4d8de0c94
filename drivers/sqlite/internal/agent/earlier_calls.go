package agent

import (
	"slices"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Calls share their connections, so what a connection remembers may be another caller's.

// historyFunctions are the functions that give what earlier statements have done.
var historyFunctions = []string{"last_insert_rowid", "changes", "total_changes"}

func mentionsHistory(sql string) bool {
	sql = strings.ToLower(sql)
	return slices.ContainsFunc(historyFunctions, func(function string) bool { return strings.Contains(sql, function) })
}

func earlierCallError(function string) error {
	return dberror.New(envelope.PermissionDenied, "the function "+function+" is not allowed: it would give what an earlier call left on a shared "+
		"connection. Use the lastInsertId and rowsAffected of the write's own result, or RETURNING.", nil)
}

// checkEarlierCalls refuses a statement that itself calls one of those functions. A trigger
// may, since it is about the statement that fires it.
func checkEarlierCalls(s sqltext.Tokens) error {
	if s.At(0).Is("CREATE") && (s.At(1).Is("TRIGGER") || s.At(1).Is("TEMP", "TEMPORARY") && s.At(2).Is("TRIGGER")) {
		return nil
	}
	for i, t := range s {
		// A table that is called changes has columns in its parentheses.
		called := t.IsName() && s.At(i+1).Is("(") && s.At(i+2).Is(")", "*", "ALL", "DISTINCT", "ORDER")
		if called && slices.Contains(historyFunctions, strings.ToLower(t.Text)) {
			return earlierCallError(strings.ToLower(t.Text))
		}
	}
	return nil
}

// allowsFunction is the authorizer of a query, which can reach those functions through a view.
func (s *session) allowsFunction(a capi.Action) bool {
	if a.Code == sqlite3.SQLITE_FUNCTION && slices.Contains(historyFunctions, a.Second) {
		s.refusal = earlierCallError(a.Second)
		return false
	}
	return true
}

// hideLastRowid keeps an earlier call's id from a write's triggers, views and defaults.
func hideLastRowid(conn capi.Conn) (restore func()) {
	earlier := conn.LastRowid()
	conn.SetLastRowid(0)
	return func() {
		if conn.LastRowid() == 0 {
			conn.SetLastRowid(earlier)
		}
	}
}
