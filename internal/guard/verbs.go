package guard

import "github.com/rowjson/rowjson/internal/sqltext"

// These functions name the verbs that engines share. Each engine adds its own
// through the vocabulary of its dialect, with which the lexer marks the tokens.

func isQueryVerb(t sqltext.Token) bool {
	return t.In(sqltext.QueryVerb) || t.Is("SELECT", "WITH", "VALUES", "TABLE")
}

func isExplainVerb(t sqltext.Token) bool { return t.Is("EXPLAIN", "DESCRIBE", "DESC") }

func isRowVerb(t sqltext.Token) bool {
	return t.In(sqltext.RowVerb) || t.Is("INSERT", "UPDATE", "DELETE", "MERGE")
}

func isSchemaVerb(t sqltext.Token) bool {
	return t.In(sqltext.SchemaVerb) || t.Is("CREATE", "ALTER", "DROP", "TRUNCATE", "COMMENT", "GRANT", "REVOKE")
}

func isSessionVerb(t sqltext.Token) bool {
	return t.In(sqltext.SessionVerb) ||
		t.Is("BEGIN", "START", "COMMIT", "END", "ROLLBACK", "SAVEPOINT", "RELEASE", "SET", "PREPARE", "EXECUTE", "DEALLOCATE", "DECLARE")
}

func isCodeVerb(t sqltext.Token) bool { return t.In(sqltext.CodeVerb) || t.Is("CALL") }

func isVerb(t sqltext.Token) bool {
	return isQueryVerb(t) || isExplainVerb(t) || isRowVerb(t) || isSchemaVerb(t) || isSessionVerb(t) || isCodeVerb(t) ||
		t.In(sqltext.ServerVerb|sqltext.OtherVerb) || t.Is("SHOW", "ANALYZE")
}
