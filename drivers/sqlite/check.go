package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/guard"
	"github.com/rowjson/rowjson/internal/sqltext"
)

var (
	_ engine.Checker = sqliteEngine{}
	_ engine.Binder  = sqliteEngine{}
)

// Placeholders finds ?, ?1 and $1. A bare ? takes the value after the highest so far.
func (sqliteEngine) Placeholders(s guard.Statement) (positions []int, _ error) {
	for i, t := range s {
		next := s.At(i + 1)
		digits := ""
		switch {
		case t.Is("?") && next.Kind == sqltext.Number && next.Start == t.End:
			digits = next.Text
		case t.Is("?"):
			positions = append(positions, slices.Max(append([]int{0}, positions...))+1)
			continue
		case t.Kind == sqltext.Parameter:
			digits = strings.TrimPrefix(t.Text, "$")
		default:
			continue
		}
		n, err := strconv.Atoi(digits)
		if err != nil {
			return nil, errors.New("its SQL has a named placeholder, but parameters are bound in order: write ?, or ?1, ?2 and so on")
		}
		positions = append(positions, n)
	}
	return positions, nil
}

// isNumbered reports whether a parameter is written as $1, which the driver binds by position.
func isNumbered(parameter sqltext.Token) bool {
	return len(parameter.Text) > 1 && strings.TrimRight(parameter.Text, "0123456789") == "$"
}

// Check reads the schema too, since a file that is no database opens without an error.
func (sqliteEngine) Check(ctx context.Context, db *sql.DB, _ engine.Use) ([]engine.Finding, error) {
	var version string
	var objects int
	if err := db.QueryRowContext(ctx, "SELECT sqlite_version(), count(*) FROM sqlite_schema").Scan(&version, &objects); err != nil {
		return nil, err
	}
	return []engine.Finding{
		{Subject: "version", Text: "SQLite " + version},
		{Subject: "account", Text: "SQLite has none: the file's permissions say whether this process can write"},
	}, nil
}

// Prepare uses EXPLAIN, since the driver keeps a statement's error until it is run.
func (sqliteEngine) Prepare(ctx context.Context, db *sql.DB, _, query string, parameters int) error {
	if !syntax.Verb(query).Is("EXPLAIN") {
		query = "EXPLAIN " + query
	}
	_, err := db.ExecContext(ctx, query, make([]any, parameters)...)
	return err
}
