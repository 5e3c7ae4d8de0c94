package duckdb

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

func wantCode(t *testing.T, what string, err error, code envelope.Code) {
	t.Helper()
	if failure := dberror.Failure(context.Background(), err); failure == nil || failure.Code != code {
		t.Errorf("%s: got %v, want %s", what, failure, code)
	}
}

func TestMessagesAreOneLine(t *testing.T) {
	t.Parallel()
	db := inMemory(t, "duckdb+json", "CREATE TABLE t (name TEXT)")
	for statement, want := range map[string]string{
		"SELECT nme FROM t":    `Referenced column "nme" not found in FROM clause. Candidate bindings: "name"`,
		"FROM absent":          "Table with name absent does not exist",
		"SELECT\n1 FROM FROM":  `syntax error at or near "FROM"`,
		"SELECT lowr('a')":     `Scalar Function with name lowr does not exist. Did you mean "lower"?`,
		"SELECT error('a: b')": "a: b",
		"SELECT chr(1, 2)": "No function matches the given name and argument types 'chr(INTEGER_LITERAL, INTEGER_LITERAL)'. " +
			"You might need to add explicit type casts. Candidate functions: chr(INTEGER) -> VARCHAR",
	} {
		if got := query(t, rowjson.Options{}, db, statement).Summary; got != want {
			t.Errorf("%s:\n got %s\nwant %s", statement, got, want)
		}
	}
}

func TestCodesOfTransactions(t *testing.T) {
	t.Parallel()
	db := inMemory(t, "duckdb", "CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 1)")
	for _, c := range []struct {
		statement string
		code      envelope.Code
	}{
		{"UPDATE t SET n = 2", envelope.Conflict},
		{"INSERT INTO t VALUES (2, 2)", envelope.ConstraintViolation},
		{"CREATE TABLE u (a INT)", envelope.Conflict},
		{"DELETE FROM t", envelope.Conflict},
	} {
		tx, err := db.Begin()
		check(t, err)
		_, err = tx.Exec(c.statement)
		check(t, err)
		_, err = db.Exec(c.statement)
		if late := tx.Commit(); err == nil {
			err = late
		}
		wantCode(t, c.statement+" twice at once", err, c.code)
	}
}

func TestCodesOfOpening(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "a.duckdb")
	check(t, os.WriteFile(path, []byte("no database"), 0o600))
	_, err := sql.Open("duckdb+json", path+confined)
	wantCode(t, "a file that is no database", err, envelope.ConnectionFailed)

	check(t, os.Remove(path))
	check(t, open(t, "duckdb", path+confined, "CREATE TABLE t (a INT)").Close())
	_, err = open(t, "duckdb+json", path+confined+"&access_mode=read_only").Exec("DELETE FROM t")
	wantCode(t, "a write to a read-only file", err, envelope.ReadOnlyViolation)
}
