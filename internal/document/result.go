package document

import (
	"cmp"
	"math"
	"slices"

	"github.com/rowjson/rowjson/envelope"
)

// Header is what precedes a result's rows.
type Header struct {
	Name    string // "" for none
	Columns []string
	Types   []envelope.Type // nil for none; CSV needs them
	// Query is where the rows come from. It matters only if [Writer.ChecksSQL].
	Query Query

	prepared *layout
}

// Prepare returns the keys that Begin will return for h, for a caller that encodes
// rows before it is their result's turn.
func (d *Writer) Prepare(h *Header) Keys {
	h.prepared = new(d.layoutOf(h))
	return h.prepared.keys
}

// Begin starts a result, and returns the keys for its rows. If the document cannot take
// the result, it writes nothing, and the next AddRow, Refusal or Check says why.
func (d *Writer) Begin(h Header) Keys {
	var l layout
	if h.prepared != nil {
		l = *h.prepared
	} else {
		l = d.layoutOf(&h)
	}
	d.columns, d.rowsBefore, d.reshape = h.Columns, d.rows, nil
	d.refusal = cmp.Or(d.refusal, l.err, d.checkResult(&h, &l))
	if d.refusal != nil {
		return l.keys
	}
	switch {
	case !d.Format.Plain():
		d.beginElement(h.Name, &l)
	case len(h.Columns) > 0:
		d.beginPlain(&l)
	}
	d.results++
	d.open, d.needsComma, d.endsLines = true, false, d.Format == NDJSON || d.Format.IsCSV()
	d.rowOpen, d.rowClose = '[', ']'
	if d.records() {
		d.rowOpen, d.rowClose = '{', '}'
	}
	d.maxRows = cmp.Or(d.MaxRows, math.MaxInt)
	if d.Format == Object {
		d.maxRows = 1
	}
	if l.keys.areSeparators() {
		d.reshape = new(l)
	}
	if l.nest != nil {
		d.work.nester.reset(l.nest)
	}
	if d.Preview != nil && len(h.Columns) > 0 {
		d.Preview.Columns = slices.Clone(h.Columns)
	}
	return l.keys
}

// checkResult returns why a result or its SQL does not suit the document, or nil.
func (d *Writer) checkResult(h *Header, l *layout) *envelope.Error {
	switch {
	case len(h.Columns) == 0:
		return nil
	case d.hasResult:
		return misuse("The format %q holds one result, and a second statement has returned rows. "+
			"Use the envelope, or under Capture run the other queries with WithoutCapture.", d.Format)
	case !l.folds() && !d.page.hasSize():
		return nil
	}
	clauses := h.Query.clauses()
	if l.folds() && (clauses.limit != nil || clauses.offset) {
		return misuse("An outermost LIMIT or OFFSET counts joined rows, so it could cut a parent's lists. " +
			"Limit the parents in a subquery, as in FROM (SELECT * FROM film ORDER BY id LIMIT 10) f LEFT JOIN actor a.")
	}
	if !d.page.hasSize() {
		return nil
	}
	return d.page.checkClauses(clauses, h.Query.Args, l.folds())
}

// beginElement opens an element of an envelope's data.
func (d *Writer) beginElement(name string, l *layout) {
	if d.results > 0 {
		d.buf = append(d.buf, ',')
	}
	d.buf = append(d.buf, '{')
	if name != "" {
		d.buf = append(appendString(append(d.buf, `"name":`...), name), ',')
	}
	d.buf = appendStrings(append(d.buf, `"columns":`...), l.columns)
	if l.types != nil {
		d.buf = appendStrings(append(d.buf, `,"types":`...), l.types)
	}
	d.buf = append(d.buf, `,"rows":[`...)
}

// End closes the open result. members are its further keys in an envelope, each after a comma.
func (d *Writer) End(members []byte) {
	if d.open && d.refusal == nil && d.reshape.folds() {
		d.refusal = d.addParent()
	}
	if d.refusal != nil {
		members = partial
	}
	d.endResult(members)
}

var partial = []byte(`,"partial":true`)

// EndPartial closes the open result as one whose end was not seen. A plain format cannot
// say so, and fails unless it already has a whole page, or its one object.
func (d *Writer) EndPartial() {
	switch {
	case !d.Format.Plain(), !d.open, d.refusal != nil, len(d.columns) == 0:
	case d.page.overflowed():
		d.refusal = d.page.checkStop()
	case d.Format != Object || d.reshape.folds() || d.rows == 0:
		d.refusal = misuse("The rows were not read to their end, and the format %q cannot mark a result as partial.", d.Format)
	}
	d.endResult(partial)
}

func (d *Writer) endResult(members []byte) {
	switch {
	case !d.open:
	case !d.Format.Plain():
		d.buf = append(append(append(d.buf, ']'), members...), '}')
	case d.page != nil && d.refusal == nil && len(d.columns) > 0:
		d.refusal = d.page.end(d.columns, d.cellsOf)
	}
	d.open = false
}
