package sqlite

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

var vocabulary = sqltext.NewVocabulary(map[sqltext.Class]string{
	sqltext.RowVerb:       "REPLACE",
	sqltext.SchemaVerb:    "REINDEX",
	sqltext.ServerVerb:    "ATTACH DETACH",
	sqltext.OtherVerb:     "PRAGMA VACUUM",
	sqltext.ExplainOption: "QUERY PLAN",
})

var policy = guard.Policy{
	Unsafe: []guard.Unsafe{
		{Because: guard.UsesFiles, Functions: strings.Fields("load_extension readfile writefile fsdir zipfile")},
		{Because: guard.ChangesSession, Functions: strings.Fields("fts3_tokenizer")},
		{Because: "writes to the application's log", Functions: strings.Fields("sqlite_log")},
	},
	Reads:  func(s guard.Statement) bool { return s.At(0).Is("PRAGMA") && pragmaOf(s).reads() },
	Refuse: refuse,
}

var (
	// lookups are the pragmas whose argument is something to look at, not a new value.
	lookups = strings.Fields(`table_info table_xinfo table_list index_list index_info index_xinfo
		foreign_key_list foreign_key_check integrity_check quick_check`)
	// actions do something even without an argument.
	actions = strings.Fields("optimize wal_checkpoint incremental_vacuum shrink_memory")
	// stored are the settings that belong to the database, and roll back with it.
	stored = strings.Fields("user_version application_id")
)

type pragma struct {
	name     string
	argument bool
}

func pragmaOf(s guard.Statement) pragma {
	i := 1
	if s.At(2).Is(".") {
		i = 3
	}
	return pragma{strings.ToLower(strings.Trim(s.At(i).Text, "'")), len(s) > i+1}
}

func (p pragma) reads() bool {
	return slices.Contains(lookups, p.name) || !p.argument && !slices.Contains(actions, p.name)
}

func refuse(s guard.Statement) string {
	s = s.Explained() // a pragma takes effect when it is compiled
	switch p := pragmaOf(s); {
	case s.At(0).Is("PRAGMA") && !p.reads() && !slices.Contains(stored, p.name):
		return "a PRAGMA that changes the connection"
	case s.At(0).Is("VACUUM") && s.Has("INTO"):
		return "VACUUM INTO"
	}
	for _, t := range s {
		switch name := strings.Trim(t.Text, "'"); {
		case t.Kind == sqltext.Parameter && !isNumbered(t):
			return "a named parameter"
		case strings.EqualFold(name, "pragma_optimize"):
			return "PRAGMA optimize"
		case strings.EqualFold(name, "sqlite_dbpage"):
			return "sqlite_dbpage, which reads and writes the file's raw pages,"
		}
	}
	return ""
}
