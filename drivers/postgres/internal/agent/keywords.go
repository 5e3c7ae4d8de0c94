package agent

import (
	"fmt"
	"strings"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// valueKeywords are values by themselves, so the server takes FROM User for the
// current user, even where there is a table "User". Each maps to another way to write that value.
var valueKeywords = map[string]string{
	"user": "current_user", "current_user": "current_role", "current_role": "current_user",
	"session_user": "pg_catalog.session_user()", "current_catalog": "current_database()", "current_schema": "current_schema()",
	"current_date": "now()::date", "current_time": "now()::timetz", "current_timestamp": "now()",
	"localtime": "now()::time", "localtimestamp": "now()::timestamp",
}

// bareKeyword returns the keyword at s[i] in lower case, or "" unless it is read as a value.
func bareKeyword(s sqltext.Tokens, i int) string {
	if s[i].Kind != sqltext.Word || s.At(i-1).Is(".", "AS") || s.At(i+1).Is("(") {
		return ""
	}
	if word := foldedName(s[i]); valueKeywords[word] != "" {
		return word
	}
	return ""
}

// worksOnRows reports whether s reads or changes rows, and so can have a keyword in a name's place.
func worksOnRows(s sqltext.Tokens) bool {
	s = s.Explained()
	return s.IsQuery() || s.ChangesRows() || s.At(0).Is("CREATE") && s.Has("SELECT")
}

var (
	tableLikeKeyword = qualifyLater(`SELECT relname::text FROM pg_class
		WHERE (relname = ANY (@words)) AND (relkind = ANY ('{r,v,m,p,f}')) AND has_any_column_privilege(oid, 'SELECT')`)
	columnLikeKeyword = qualifyLater(`SELECT attname::text FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
		WHERE (attname = ANY (@words)) AND (c.relkind = ANY ('{r,v,m,p,f}')) AND @named`)
)

// checkKeywords refuses a keyword where a table, or a column of one of the statement's tables, has that name.
func checkKeywords(s sqltext.Tokens, named string) (steps []step) {
	if named == "" || !worksOnRows(s) {
		return nil
	}
	var tables, columns []string
	var isTable map[int]bool
	for i := range s {
		word := bareKeyword(s, i)
		if word == "" {
			continue
		}
		if isTable == nil {
			isTable = map[int]bool{}
			for _, r := range s.References() {
				isTable[r.First] = !s.At(r.First - 2).Is("DISTINCT")
			}
		}
		// Whole spellings let the server use its index of names.
		spellings := []string{s[i].Text, word, strings.ToUpper(word), strings.ToUpper(word[:1]) + word[1:]}
		if isTable[i] {
			tables = append(tables, spellings...)
		} else {
			columns = append(columns, spellings...)
		}
	}
	words := func(list []string) string { return "'{" + strings.Join(list, ",") + "}'" }
	if tables != nil {
		steps = append(steps, precondition("look for a table that is named as a keyword",
			fill(tableLikeKeyword(), "@words", words(tables)), func(name string) error { return needsQuotes("table", name) }))
	}
	if columns != nil {
		steps = append(steps, precondition("look for a column that is named as a keyword",
			fill(columnLikeKeyword(), "@words", words(columns), "@named", named), func(name string) error { return needsQuotes("column", name) }))
	}
	return steps
}

// refuseAliasAsKeyword covers the statement's own names: SELECT name AS user ... ORDER BY user
// sorts by a constant. The other keywords are given as aliases only to their own values.
func refuseAliasAsKeyword(s sqltext.Tokens) error {
	alias, used := "", false
	for i, t := range s {
		switch {
		case !t.IsName() || !strings.EqualFold(t.Text, "user"):
		case bareKeyword(s, i) != "":
			used = used || !s.At(i+1).Is("AS") || !strings.EqualFold(s.At(i+2).Text, "user")
		case s.At(i - 1).Is("AS"), s.At(i+1).Is("AS") && s.At(i+2).Is("("):
			alias = foldedName(t)
		}
	}
	if alias != "" && used && worksOnRows(s) {
		return needsQuotes("alias", alias)
	}
	return nil
}

func needsQuotes(kind, name string) error {
	word := strings.ToLower(name)
	return &envelope.Error{Code: envelope.InvalidArgument, Summary: fmt.Sprintf(
		"without quotes, %s is a keyword for one of the server's own values. Write %s for the %s, or %s for that value.",
		strings.ToUpper(name), rows.Syntax.QuoteName(name), kind, valueKeywords[word])}
}
