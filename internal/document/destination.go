package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// Destination is the io.Writer of a rowjson.Page or of rowjson.Stats. [Writer.Stream]
// recognises it, takes its Page or Stats, and writes to Out.
type Destination struct {
	Out   io.Writer
	Page  *Page
	Stats *Stats
}

var errWrappedDestination = errors.New("rowjson: give the writer of a Page or of Stats straight to Query, Exec or Capture, and put any other writer inside it")

// Write is reached only if another writer hides the Destination from its document. It
// fails, since what was asked for would otherwise be ignored.
func (*Destination) Write([]byte) (int, error) { return 0, errWrappedDestination }

// unwrap takes the Page and the Stats of any Destinations, and returns the writer within them.
func (d *Writer) unwrap(out io.Writer) io.Writer {
	for {
		destination, ok := out.(*Destination)
		if !ok {
			return out
		}
		if destination.Page != nil {
			d.beginPage(*destination.Page)
		}
		if destination.Stats != nil {
			d.stats = append(d.stats, destination.Stats)
		}
		out = destination.Out
	}
}

// Stats is rowjson.Stats.
type Stats struct {
	Rows, Bytes, RowsAffected int64
}

// reportStats is called when the buffer holds the document's last bytes.
func (d *Writer) reportStats() {
	for _, stats := range d.stats {
		*stats = Stats{Rows: int64(d.rows), Bytes: int64(d.Size()), RowsAffected: d.affected}
	}
}

// Preview keeps the first rows of a document as JSON cells, whatever its format, and
// before any renaming or nesting.
type Preview struct {
	MaxRows int
	Columns []string
	Rows    [][]json.RawMessage
}

func (p *Preview) add(row *cells) {
	values := make([]json.RawMessage, row.len())
	for i := range values {
		values[i] = bytes.Clone(row.at(i))
	}
	p.Rows = append(p.Rows, values)
}
