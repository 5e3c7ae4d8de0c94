package agent

import (
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// argumentsFor returns a tool's arguments in a form that every driver binds rightly.
// To SQLite $2 is a name, and mattn and ncruces would give it the first value if it
// came first. ncruces would also take a missing value for NULL.
func argumentsFor(sql string, args []driver.NamedValue) ([]driver.NamedValue, error) {
	if !strings.ContainsAny(sql, "?$:@#") {
		return args, nil
	}
	questionMark, named := false, false
	for t := range syntax.Tokens(sql) {
		if t.Kind == sqltext.Parameter && len(t.Text) == 1 { // as in another engine's x::date
			return nil, dberror.New(envelope.SyntaxError, "unrecognized token: "+strconv.Quote(t.Text), nil)
		}
		questionMark, named = questionMark || t.Is("?"), named || t.Kind == sqltext.Parameter
	}
	if len(args) == 0 && (questionMark || named) {
		return nil, dberror.New(envelope.InvalidArgument, "the statement has a placeholder, but the tool takes no values: write them into the SQL", nil)
	}
	if named && !questionMark { // a named query may have both only if they are in order
		args = slices.Clone(args)
		for i := range args {
			args[i].Name = strconv.Itoa(args[i].Ordinal)
		}
	}
	return args, nil
}
