package rows

import (
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Splits asks for a script to be sent one statement at a time, since the server keeps only
// the last one's warnings and prepares no script. A script goes whole if we might cut it in
// the wrong places, or if the connection lacks multiStatements and so has to refuse it.
func (Engine) Splits(s cursor.Statement) bool {
	if config := configOf(s.Driver); config == nil || !config.MultiStatements {
		return false
	}
	if strings.Contains(s.SQL, `\'`) || strings.Contains(s.SQL, `\"`) { // their meaning depends on sql_mode
		return false
	}
	for statement := range Syntax.Statements(s.SQL) {
		first := statement.At(0)
		compound := first.Is("IF", "CASE", "LOOP", "WHILE", "REPEAT", "FOR", "DECLARE", "END") || first.Is("BEGIN") && len(statement) > 2
		if compound || !sqltext.IsVerb(statement.Verb()) || readsLastStatement(statement) && !first.Is("SHOW") {
			return false
		}
	}
	return true
}

// SplitArguments gives each ? the next argument.
func (Engine) SplitArguments(statements []string, args []driver.NamedValue) ([][]driver.NamedValue, error) {
	shares, taken := make([][]driver.NamedValue, len(statements)), 0
	for i, sql := range statements {
		for t := range Syntax.Tokens(sql) {
			if !t.Is("?") {
				continue
			}
			if taken++; taken <= len(args) {
				arg := args[taken-1]
				arg.Ordinal = len(shares[i]) + 1
				shares[i] = append(shares[i], arg)
			}
		}
	}
	if taken != len(args) {
		return nil, fmt.Errorf("sql: expected %d arguments, got %d", taken, len(args))
	}
	return shares, nil
}
