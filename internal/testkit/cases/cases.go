// Package cases holds SQL inputs with their right results, one JSON object a
// line, for the tests of every path.
package cases

import (
	"bytes"
	"embed"
	"encoding/json"
	"slices"
	"testing"

	"github.com/rowjson/rowjson/envelope"
)

//go:embed *.jsonl
var files embed.FS

// Table makes the table that every case starts from.
var Table = []string{
	"CREATE TABLE t (id int PRIMARY KEY, name varchar(20))",
	"INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')",
}

// Case runs Setup and then SQL on one connection, in a new database that holds [Table].
type Case struct {
	ID        string
	Engines   []string
	Setup     []string
	SQL       string
	Columns   []string        // nil where they do not matter
	Rows      json.RawMessage // compact, and to be matched byte for byte
	ErrorCode envelope.Code
	Allowed   bool // through run_query
}

// Load returns the cases in "values", "errors" or "read-only" that apply to engine.
func Load(t testing.TB, name, engine string) []Case {
	t.Helper()
	data, err := files.ReadFile(name + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var cases []Case
	for line := range bytes.Lines(data) {
		var c Case
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if slices.Contains(c.Engines, engine) {
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatalf("%s has no case for %s", name, engine)
	}
	return cases
}
