// Package envelopetest checks documents in tests.
package envelopetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rowjson/rowjson/envelope"
)

// T is met by *testing.T and *rapid.T.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

var schema = sync.OnceValues(func() (*jsonschema.Resolved, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(envelope.Schema(), &s); err != nil {
		return nil, err
	}
	return s.Resolve(nil)
})

// checked maps the documents that have passed Check to their envelopes, since every path gives the same ones.
var checked sync.Map

// Check returns text as an Envelope, or an error unless it is one compact
// document that satisfies the schema and has no ragged row. Its Data is shared
// with other callers, and must not be changed.
func Check(text string) (envelope.Envelope, error) {
	if known, ok := checked.Load(text); ok {
		return known.(envelope.Envelope), nil
	}
	var e envelope.Envelope
	data := []byte(strings.TrimSuffix(text, "\n"))
	var compact bytes.Buffer
	if err := errors.Join(json.Compact(&compact, data), json.Unmarshal(data, &e)); err != nil {
		return e, err
	}
	if compact.Len() != len(data) || !utf8.Valid(data) {
		return e, errors.New("the document has white space, or is not UTF-8")
	}
	for _, result := range e.Data {
		for _, row := range result.Rows {
			if len(row) != len(result.Columns) {
				return e, errors.New("a row does not have one cell for each column")
			}
		}
	}
	err := validate(data)
	if err == nil && len(text) < 1<<20 {
		checked.Store(strings.Clone(text), e)
	}
	return e, err
}

// validate checks only each result's first row: the schema says nothing of
// cells, and validating a great many is slow.
func validate(data []byte) error {
	var tree map[string]any
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber() // a cell may hold a number that no float64 can
	if err := dec.Decode(&tree); err != nil {
		return err
	}
	results, _ := tree["data"].([]any)
	for _, result := range results {
		members, _ := result.(map[string]any)
		for key, value := range members {
			switch value := value.(type) {
			case json.Number:
				members[key], _ = value.Float64()
			case []any:
				switch key {
				case "rows":
					members[key] = value[:min(1, len(value))]
				case "shortened": // decoding has checked it, and the validator takes no json.Number
					delete(members, key)
				}
			}
		}
	}
	resolved, err := schema()
	if err != nil {
		return err
	}
	return resolved.Validate(tree)
}

// Decode is [Check] that fails the test.
func Decode(t T, text string) envelope.Envelope {
	t.Helper()
	e, err := Check(text)
	if err != nil {
		t.Fatalf("invalid document: %v\n%.2000s", err, text)
	}
	return e
}

// Want is [Decode] for a document that must have this code, or succeed if it is "".
func Want(t T, text string, code envelope.Code) envelope.Envelope {
	t.Helper()
	e := Decode(t, text)
	if e.ErrorCode != code {
		t.Fatalf("errorCode = %q, want %q: %s", e.ErrorCode, code, e.Summary)
	}
	return e
}

// Rows returns r's rows in the compact format, with each cell as it was written.
func Rows(r envelope.Result) string {
	rows := make([]string, len(r.Rows))
	for i, row := range r.Rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			cells[j] = string(cell)
		}
		rows[i] = "[" + strings.Join(cells, ",") + "]"
	}
	return "[" + strings.Join(rows, ",") + "]"
}
