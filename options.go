package rowjson

import (
	"fmt"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/call"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/options"
)

// Options shape the documents of a [Streamer]. The zero value is what [Query],
// [Exec] and [Capture] use. Name the fields that you set: later releases add more.
type Options struct {
	// Tool is the envelope's "tool". The default is "run_query" for Query, and
	// "execute_sql" for Exec and Capture.
	Tool string
	// Format is [Envelope], the default, or one of the formats that hold only rows.
	Format Format
	// RowFormat is envelope.Compact or envelope.Records. The default is compact in
	// an envelope, and records in the other formats.
	RowFormat envelope.RowFormat
	// Nest puts a column named "language.name" into an object, and one named
	// "actors[].id" into a list of objects. The first column of the top level, and of
	// each list, is its key. Rows with the same top key fold into one, so they must be
	// adjacent, and limits then count these parents. Where folding would lose a row, or
	// one parent or the parents' keys take over 64 MiB, the call fails.
	Nest bool
	// MaxRows bounds the rows of all of a document's results together. Past it
	// the call fails with RESULT_TOO_LARGE. 0 means no limit.
	MaxRows int
	// MaxBytes bounds the length of a successful document in the same way.
	MaxBytes int
	// MinRows makes a document with fewer rows fail with NOT_FOUND.
	MinRows int
	// MinRowsAffected makes an Exec that finds fewer rows fail with NOT_FOUND. It
	// undoes nothing. On MySQL an UPDATE needs clientFoundRows=true for it.
	MinRowsAffected int
	// Types adds "types" to each result, with one [envelope.Type] for each column.
	Types bool
	// Engine is "postgres", "mysql", "sqlite", "trino" or "duckdb", for a driver whose
	// engine cannot be detected. Its package under drivers/ must be imported. It
	// has no effect on a driver whose engine is detected.
	Engine string
	// Rules, if set, are asked before the engine is.
	Rules *Rules
}

// Rules let a program decide a column's key or encoding, or an error's code. A nil
// field or a nil answer leaves the decision to the engine. The functions may be
// called concurrently.
type Rules struct {
	// Name returns a column's key, or "" to leave the column out: see [CamelCase]. With
	// Nest it is asked about each part of a path. If it gives two different names the
	// same key, the call fails with INTERNAL_ERROR.
	Name func(column string) string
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
	// Name is the query's, before Rules.Name. DatabaseType is the driver's name for the
	// type, as in [database/sql.ColumnType].
	Name, DatabaseType string
	// Type is what the engine would make of it.
	Type envelope.Type
}

// Streamer writes documents with one set of [Options]. It is safe for
// concurrent use.
type Streamer call.Streamer

func (s *Streamer) inner() *call.Streamer { return (*call.Streamer)(s) }

var defaults Streamer

// New checks o, and returns a Streamer that uses it.
func New(o Options) (*Streamer, error) {
	checked := options.Options{
		Document: document.Options{
			Tool: o.Tool, Format: document.Format(o.Format), RowFormat: o.RowFormat, Nest: o.Nest,
			MaxRows: o.MaxRows, MaxBytes: o.MaxBytes, MinRows: o.MinRows, MinRowsAffected: o.MinRowsAffected,
		},
		Types: o.Types,
	}
	if r := o.Rules; r != nil {
		checked.Document.Rename, checked.EncoderRule, checked.FailureRule = r.Name, encoderRule(r.Encoder), r.Failure
	}
	err := checked.Document.Check()
	if err == nil && o.Engine != "" {
		checked.Engine, err = engine.Named(o.Engine)
	}
	if err != nil {
		return nil, fmt.Errorf("rowjson: %w", err)
	}
	return (*Streamer)(call.NewStreamer(checked)), nil
}

// encoderRule adapts a Rules.Encoder, which may be nil, to the internal type of a column.
func encoderRule(rule func(Column) (encode.Func, envelope.Type)) func(cursor.Column) (encode.Func, envelope.Type) {
	if rule == nil {
		return nil
	}
	return func(c cursor.Column) (encode.Func, envelope.Type) {
		return rule(Column{Name: c.Name, DatabaseType: c.DatabaseType, Type: c.Type})
	}
}
