package rowjson

import (
	"cmp"
	"fmt"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

const (
	queryTool = "run_query"
	execTool  = "execute_sql"
)

// Options shape the documents of a [Streamer]. The zero value is what [Query],
// [Exec] and [Capture] use.
type Options struct {
	// Tool is the envelope's "tool". The default is "run_query" for Query, and
	// "execute_sql" for Exec and Capture.
	Tool string
	// RowFormat is envelope.Compact, the default, or envelope.Records.
	RowFormat envelope.RowFormat
	// MaxRows bounds the rows of all of a document's results together. Past it
	// the call fails with RESULT_TOO_LARGE. 0 means no limit.
	MaxRows int
	// MaxBytes bounds the length of a successful document in the same way.
	MaxBytes int
}

// Streamer writes documents with one set of [Options]. It is safe for
// concurrent use.
type Streamer struct {
	options document.Options
}

var plain Streamer

// New checks o, and returns a Streamer that uses it.
func New(o Options) (*Streamer, error) {
	s := &Streamer{options: document.Options{Tool: o.Tool, RowFormat: o.RowFormat, MaxRows: o.MaxRows, MaxBytes: o.MaxBytes}}
	if err := s.options.Check(); err != nil {
		return nil, fmt.Errorf("rowjson: %w", err)
	}
	return s, nil
}

func (s *Streamer) optionsFor(defaultTool string) document.Options {
	o := s.options
	o.Tool = cmp.Or(o.Tool, defaultTool)
	return o
}
