package rows

import (
	"bytes"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// heldRows are rows whose start has been read into memory, to free their connection for a look-up.
type heldRows struct {
	Source
	fields  []pgconn.FieldDescription
	held    [][][]byte
	current [][]byte
}

// maxHeld is the most that is read ahead, in bytes.
const maxHeld = 1 << 20

// readAhead reads up to maxHeld from source. If onRow is set, it begins with the row that source is on.
func readAhead(source Source, onRow bool) *heldRows {
	h := &heldRows{Source: source, fields: slices.Clone(source.FieldDescriptions())}
	for size := 0; onRow; onRow = size < maxHeld && source.Next() {
		row := slices.Clone(source.RawValues())
		for i, cell := range row {
			row[i] = bytes.Clone(cell)
			size += len(cell) + 24 // and its slice header
		}
		h.held = append(h.held, row)
	}
	return h
}

func (h *heldRows) FieldDescriptions() []pgconn.FieldDescription { return h.fields }
func (h *heldRows) RawValues() [][]byte                          { return h.current }

func (h *heldRows) Next() bool {
	switch {
	case len(h.held) > 0:
		h.current, h.held = h.held[0], h.held[1:]
	case h.Source.Next():
		h.current = h.Source.RawValues()
	default:
		return false
	}
	return true
}
