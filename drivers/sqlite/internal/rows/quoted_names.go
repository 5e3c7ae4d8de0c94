package rows

import (
	"context"
	"slices"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// SQLite takes a "name" that is no column for text, so that WHERE "pirce" > 10 holds for
// every row. The setting that ends this habit also breaks the views and triggers that
// rely on it, so it cannot simply be turned on.

// unknownNameError is a name in double quotes that is no column.
type unknownNameError struct{ name string }

func (e unknownNameError) Error() string {
	return "no such column: " + sqltext.Quote(e.name, `"`) + ". Write text in single quotes."
}

// checkQuotedNames fails if SQLite would take a name in sql for text. It never does so
// with a name in backticks, so try is given an EXPLAIN of sql that has those instead.
func checkQuotedNames(ctx context.Context, try func(sql string) error, sql string) error {
	defined := map[string]bool{} // names that an earlier statement of a script may give to a column
	for s := range Syntax.Statements(sql) {
		if trial, names := withBackticks(sql, s, defined); names != nil {
			if err := tryNames(ctx, try, trial, names); err != nil {
				return err
			}
		}
		if s[0].Is("CREATE", "ALTER") {
			for _, t := range s {
				defined[strings.ToLower(t.Text)] = true
			}
		}
	}
	return nil
}

func tryNames(ctx context.Context, try func(sql string) error, trial string, names []string) error {
	// Another connection may have dropped or renamed a column. SQLite reloads its copy of the
	// schema only to run a statement or when a name is unknown, so we give it an unknown one.
	_ = try("SELECT rowjson_checks_the_schema")
	err := try(trial)
	if name, missing := missingColumn(err); missing && slices.Contains(names, name) {
		return unknownNameError{name}
	}
	if code, _, ok := ResultCode(err); ok && !IsSQLError(err) && code != sqlite3.SQLITE_AUTH {
		return err // it could not be checked, as when the database is locked
	}
	return ctx.Err() // any other failure is the statement's own, and is reported when it runs
}

// withBackticks returns an EXPLAIN of s, which stands in sql, and the names that it quotes
// differently. Those leave out the parts of a.b, which are never read as text.
func withBackticks(sql string, s sqltext.Tokens, except map[string]bool) (trial string, names []string) {
	if s.Explained().At(0).Is("PRAGMA") { // it would take effect when it is compiled
		return "", nil
	}
	var b strings.Builder
	if !s[0].Is("EXPLAIN") {
		b.WriteString("EXPLAIN ")
	}
	end := s[0].Start
	for i, t := range s {
		if t.Kind == sqltext.Name && sql[t.Start] == '"' && !s.At(i-1).Is(".") && !s.At(i+1).Is(".") && !except[strings.ToLower(t.Text)] {
			b.WriteString(sql[end:t.Start] + " " + Syntax.QuoteName(t.Text) + " ") // the spaces keep it from joining a neighbour
			names, end = append(names, t.Text), t.End
		}
	}
	return b.String() + sql[end:s[len(s)-1].End], names
}

// strictNames has SQLite itself refuse an unknown "name" for one statement, which spares that
// statement a second compilation. The zero value has changed nothing.
type strictNames struct{ conn capi.Conn }

// beginStrictNames declines if the application could notice. A change of the setting
// expires the connection's other statements, and in a transaction some may yet be sent.
func beginStrictNames(conn capi.Conn, s cursor.Statement) (_ strictNames, ok bool) {
	if conn.DB == 0 || s.Stmt != nil || strings.IndexByte(s.SQL, '"') < 0 || !conn.IsIdle() {
		return strictNames{}, false
	}
	if verb := Syntax.Verb(s.SQL); !sqltext.IsQueryVerb(verb) && !sqltext.IsRowVerb(verb) {
		return strictNames{}, false
	}
	if !conn.ReadsQuotedText() {
		return strictNames{}, true
	}
	conn.SetReadsQuotedText(false)
	return strictNames{conn}, true
}

func (s strictNames) end() {
	if s.conn.DB != 0 {
		s.conn.SetReadsQuotedText(true)
	}
}

// isQuotedText reports whether err is due to [strictNames].
func isQuotedText(err error) bool {
	name, _ := missingColumn(err)
	return strings.HasPrefix(name, `"`)
}
