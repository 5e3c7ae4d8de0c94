package sqlite

import (
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/sqltext"
)

func changesRows(verb sqltext.Token) bool { return verb.Is("INSERT", "REPLACE", "UPDATE", "DELETE") }

// Recount drops counts that belong to an earlier statement: SQLite reports the
// connection's latest change and latest insert, whatever has run since.
func (sqliteEngine) Recount(query string, o document.Outcome) document.Outcome {
	var last sqltext.Token
	for statement := range syntax.Statements(query) {
		if verb := sqltext.MainVerb(statement); !verb.Is("COMMIT", "END") {
			last = verb
		}
	}
	if !changesRows(last) {
		o.RowsAffected = 0
	}
	if !last.Is("INSERT", "REPLACE") || o.RowsAffected == 0 {
		o.LastInsertID = 0
	}
	return o
}

// countingReader reads the empty result of a statement that has no columns.
type countingReader struct {
	cursor.Reader
	handle
	sql string
}

var _ cursor.Counter = (*countingReader)(nil)

// Outcome counts only a single write. Of a script, SQLite knows just the last part.
func (r *countingReader) Outcome() document.Outcome {
	statements := 0
	for s := range syntax.Statements(r.sql) {
		if statements++; statements > 1 || !changesRows(sqltext.MainVerb(s)) {
			return document.Outcome{}
		}
	}
	return sqliteEngine{}.Recount(r.sql, document.Outcome{
		RowsAffected: sqlite3.Xsqlite3_changes64(r.tls, r.db),
		Counted:      statements == 1,
		LastInsertID: sqlite3.Xsqlite3_last_insert_rowid(r.tls, r.db),
	})
}
