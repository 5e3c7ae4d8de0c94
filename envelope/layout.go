package envelope

import (
	"bytes"
	"io"
	"slices"

	"github.com/goccy/go-json/jsontext"
)

// layout is how a document holds its rows.
type layout int

const (
	envelopeLayout layout = iota
	arrayLayout
	linesLayout // NDJSON, or a single object
)

// detectLayout reads r no further than its first row. It returns a reader that starts
// again from the beginning, and that meets any error again.
func detectLayout(r io.Reader) (layout, io.Reader) {
	replay := &replayReader{r: r}
	defer replay.rewind()
	dec := newDecoder(replay)
	first, _ := dec.ReadToken()
	switch first.Kind() {
	case '[':
		// A compact row whose first cell is an array or an object looks like an array of
		// rows, so the writer puts a tab after its bracket.
		next := dec.PeekKind()
		if (next == '{' || next == '[' || next == ']') && !bytes.HasPrefix(replay.kept.Bytes(), []byte("[\t")) {
			return arrayLayout, replay
		}
	case '{':
		if isEnvelope(dec) {
			return envelopeLayout, replay
		}
	}
	return linesLayout, replay
}

var envelopeKeys = []string{"success", "tool", "summary", "data", "errorCode"}

// isEnvelope reads the members of an object. A row can have columns named "success" or
// "data" too, so an envelope is known by a result within its data, or by its verdict.
func isEnvelope(dec *jsontext.Decoder) bool {
	seen, others := map[string]bool{}, false
	for dec.PeekKind() == '"' {
		token, _ := dec.ReadToken() // after an error, PeekKind ends the loop
		key := token.String()
		seen[key], others = true, others || !slices.Contains(envelopeKeys, key)
		depth := dec.StackDepth()
		mayBeData := key == "data" && (!others || seen["success"] || seen["tool"])
		if mayBeData && startsWithResult(dec) {
			return true
		}
		if !mayBeData && dec.SkipValue() != nil {
			return false
		}
		for dec.StackDepth() > depth {
			if _, err := dec.ReadToken(); err != nil {
				return false
			}
		}
	}
	return seen["success"] && seen["data"] && seen["errorCode"]
}

// startsWithResult reads the start of a value, and reports whether that is an array
// whose first element has "columns" and "rows".
func startsWithResult(dec *jsontext.Decoder) bool {
	for _, open := range []jsontext.Kind{'[', '{'} {
		if token, _ := dec.ReadToken(); token.Kind() != open {
			return false
		}
	}
	var columns, rows bool
	for dec.PeekKind() == '"' {
		key, _ := dec.ReadToken() // after an error, SkipValue fails too
		columns, rows = columns || key.String() == "columns", rows || key.String() == "rows"
		if columns && rows {
			return true
		}
		if dec.SkipValue() != nil {
			break
		}
	}
	return false
}

// replayReader keeps what it reads until rewind, and then gives that again.
type replayReader struct {
	r       io.Reader
	kept    bytes.Buffer
	err     error // r is not read again after it
	rewound bool
}

func (r *replayReader) rewind() { r.rewound = true }

func (r *replayReader) Read(p []byte) (n int, _ error) {
	switch {
	case r.rewound && r.kept.Len() > 0:
		return r.kept.Read(p)
	case r.err != nil:
		return 0, r.err
	}
	n, r.err = r.r.Read(p)
	if !r.rewound {
		r.kept.Write(p[:n])
	}
	return n, r.err
}
