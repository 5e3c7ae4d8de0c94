package agent

import (
	"iter"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

var policy = guard.Policy{
	Unsafe: []guard.Unsafe{
		{Because: guard.UsesFiles, Functions: strings.Fields("load_extension readfile writefile fsdir zipfile")},
		{Because: guard.ChangesSession, Functions: strings.Fields("fts3_tokenizer")},
		{Because: "writes to the application's log", Functions: strings.Fields("sqlite_log")},
	},
	Reads:  func(s sqltext.Tokens) bool { return s.At(0).Is("PRAGMA") && pragmaOf(s).reads() },
	Refuse: refuse,
}

var (
	// lookupPragmas are the pragmas whose argument is something to look at, not a new value.
	lookupPragmas = strings.Fields(`table_info table_xinfo table_list index_list index_info index_xinfo
		foreign_key_list foreign_key_check integrity_check quick_check`)
	// actionPragmas do something even without an argument.
	actionPragmas = strings.Fields("optimize wal_checkpoint incremental_vacuum shrink_memory")
	// databasePragmas are the settings that belong to the database, and roll back with it.
	databasePragmas = strings.Fields("user_version application_id")
)

type pragma struct {
	name     string
	argument bool
}

func pragmaOf(s sqltext.Tokens) pragma {
	i := 1
	if s.At(2).Is(".") {
		i = 3
	}
	return pragma{strings.ToLower(strings.Trim(s.At(i).Text, "'")), len(s) > i+1}
}

func (p pragma) reads() bool {
	return slices.Contains(lookupPragmas, p.name) || !p.argument && !slices.Contains(actionPragmas, p.name)
}

func refuse(s sqltext.Tokens) string {
	s = s.Explained() // a pragma takes effect when it is compiled
	switch p := pragmaOf(s); {
	case s.At(0).Is("PRAGMA") && !p.reads() && !slices.Contains(databasePragmas, p.name):
		return "a PRAGMA that changes the connection"
	case s.At(0).Is("VACUUM") && s.Has("INTO"):
		return "VACUUM INTO"
	}
	for name := range possibleTables(s) {
		switch {
		case strings.EqualFold(name, "pragma_optimize"):
			return "PRAGMA optimize"
		case strings.EqualFold(name, "sqlite_stmt"):
			return "sqlite_stmt, which shows the SQL of others,"
		case strings.EqualFold(name, "sqlite_dbpage"):
			return "sqlite_dbpage, which reads and writes the file's raw pages,"
		}
	}
	return ""
}

// possibleTables yields the text of each token in s, apart from strings that are surely
// values. SQLite takes a string for a name wherever it expects one, and so does a
// virtual table's module.
func possibleTables(s sqltext.Tokens) iter.Seq[string] {
	return func(yield func(string) bool) {
		listsTables := []bool{false} // of the statement, and of each open parenthesis
		module := s.At(1).Is("VIRTUAL")
		for i, t := range s {
			before, here := s.At(i-1), len(listsTables)-1
			switch {
			case t.Is("("):
				listsTables = append(listsTables, listsTables[here] && before.Is("FROM", "JOIN", ",", "("))
			case t.Is(")") && here > 0:
				listsTables, here = listsTables[:here], here-1
			case t.Is("FROM"):
				listsTables[here] = true
			case t.Is("SELECT", "VALUES", "WHERE", "GROUP", "ORDER", "RETURNING"):
				listsTables[here] = false
			}
			isValue := before.Is("SELECT", "WHEN", "THEN", "ELSE", "IS", "NOT", "AND", "OR", "WHERE", "LIKE", "GLOB", "BETWEEN", "=", "<", ">", "|") ||
				before.Is(",", "(") && !listsTables[here]
			if (t.Kind != sqltext.String || !isValue || module) && !yield(strings.Trim(t.Text, "'")) {
				return
			}
		}
	}
}
