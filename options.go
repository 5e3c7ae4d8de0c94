package rowjson

import (
	"fmt"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/options"
	"github.com/rowjson/rowjson/internal/wrap"
)

// Options shape the documents of a [Streamer]. The zero value is what [Query],
// [Exec] and [Capture] use. Name the fields that you set: later releases add more.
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
	// MinRows makes a document with fewer rows fail with NOT_FOUND.
	MinRows int
	// Types adds "types" to each result, with one [envelope.Type] for each column.
	Types bool
	// Engine is "postgres", "mysql", "sqlite", "trino" or "duckdb", for a driver whose
	// engine cannot be detected. Its package under drivers/ must be imported. It
	// has no effect on a driver whose engine is detected.
	Engine string
	// Rules, if set, are asked before the engine is.
	Rules *Rules
}

// Rules let a program decide a column's encoding or an error's code itself. A nil
// field or a nil answer leaves the decision to the engine. The functions may be
// called concurrently.
type Rules struct {
	// Encoder is called once for each column of each result. The encoder that it
	// returns gets every value of the column, NULL too, as the driver gives it to
	// database/sql. If it panics, or appends anything but one JSON value, the call
	// fails with INTERNAL_ERROR. An empty Type keeps the engine's.
	Encoder func(Column) (encode.Func, envelope.Type)
	// Failure gives the code and the summary for an error of the database, or of a
	// captured function. The engine fills in whichever of them is empty. It is not
	// asked about an [*envelope.Error], such as a passed limit.
	Failure func(error) *envelope.Error
}

// Column is a column of a result, as [Rules] see it.
type Column struct {
	// DatabaseType is the driver's name for the type, as in [database/sql.ColumnType].
	Name, DatabaseType string
	// Type is what the engine would make of it.
	Type envelope.Type
}

// Streamer writes documents with one set of [Options]. It is safe for
// concurrent use.
type Streamer wrap.Streamer

func (s *Streamer) inner() *wrap.Streamer { return (*wrap.Streamer)(s) }

var defaults Streamer

// New checks o, and returns a Streamer that uses it.
func New(o Options) (*Streamer, error) {
	checked := options.Options{
		Document: document.Options{Tool: o.Tool, RowFormat: o.RowFormat, MaxRows: o.MaxRows, MaxBytes: o.MaxBytes, MinRows: o.MinRows},
		Types:    o.Types,
		Rules:    o.Rules.internal(),
	}
	err := checked.Document.Check()
	if err == nil && o.Engine != "" {
		checked.Engine, err = engine.Named(o.Engine)
	}
	if err != nil {
		return nil, fmt.Errorf("rowjson: %w", err)
	}
	return (*Streamer)(wrap.NewStreamer(checked)), nil
}

// internal copies r, so that a later change to it has no effect.
func (r *Rules) internal() *options.Rules {
	if r == nil {
		return nil
	}
	rules := &options.Rules{Failure: r.Failure}
	if encoder := r.Encoder; encoder != nil {
		rules.Encoder = func(c cursor.Column) (encode.Func, envelope.Type) {
			return encoder(Column{Name: c.Name, DatabaseType: c.DatabaseType, Type: c.Type})
		}
	}
	return rules
}
