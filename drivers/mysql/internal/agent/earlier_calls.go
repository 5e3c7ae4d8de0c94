package agent

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/sqltext"
)

// leftOverIn names the first thing in s that reads what an earlier statement has left, or
// returns "". In a routine or a trigger, that statement is one of its own.
func leftOverIn(s sqltext.Tokens) string {
	if definesRoutine(s) {
		return ""
	}
	// Elsewhere an @ is part of an account's name, or a procedure's result.
	takesValues := s.ChangesRows() || s.At(0).Is("DO")
	setsID := false
	for i, t := range s {
		takesValues = takesValues || t.Is("SELECT", "VALUES", "WHERE")
		name, called := strings.ToUpper(t.Text), t.IsName() && s.At(i+1).Is("(")
		switch {
		case called && name == "LAST_INSERT_ID" && !s.At(i+2).Is(")"):
			setsID = true
		case called && (name == "LAST_INSERT_ID" && !setsID || name == "ROW_COUNT" || name == "FOUND_ROWS" || name == "LASTVAL"):
			return name + "()"
		case t.Is("PREVIOUS") && s.At(i+1).Is("VALUE") && s.At(i+2).Is("FOR"):
			return "PREVIOUS VALUE FOR"
		case t.IsName() && isSystemVariable(s, i) && slices.Contains([]string{"IDENTITY", "LAST_INSERT_ID", "LAST_GTID"}, name):
			return "@@" + strings.ToLower(name)
		case t.Is("@") && takesValues && !s.At(0).Is("GRANT", "REVOKE") && !s.At(i-1).Is("@") && !s.At(i+1).Is("@"):
			return "A user variable"
		}
	}
	return ""
}

// definesRoutine reports whether s creates or alters stored code, which does not run now.
func definesRoutine(s sqltext.Tokens) bool {
	i := slices.IndexFunc(s, func(t sqltext.Token) bool {
		return t.Is("TRIGGER", "PROCEDURE", "FUNCTION", "EVENT", "PACKAGE", "TABLE", "VIEW")
	})
	return s.At(0).Is("CREATE", "ALTER") && i > 0 && !s[i].Is("TABLE", "VIEW")
}
