package tools

import (
	"database/sql/driver"
	"slices"

	"github.com/goccy/go-json"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/document"
)

// element is one element of an envelope's data, as a tool builds it in memory. A caller's
// statement has none: its rows stream into the call's document, where a limit can stop them.
type element struct {
	columns []string
	rows    []row
	keys    elementKeys
}

// row holds cells as JSON.
type row = []json.RawMessage

func rowOf(values ...driver.Value) row {
	return mapped(values, func(v driver.Value) json.RawMessage { return encode.Value(nil, v) })
}

func orNull(s string) driver.Value {
	if s == "" {
		return nil
	}
	return s
}

// elementKeys are the keys that follow an element's rows.
type elementKeys struct {
	NextOffset int      `json:"nextOffset,omitempty"`
	Shortened  [][2]int `json:"shortened,omitempty"`
	tableKeys
}

// show makes summary and elements the call's answer, in place of any earlier one. It fails
// if they are over MaxBytes.
func (c *call) show(summary string, elements ...element) error {
	c.summary = summary
	c.doc.Discard()
	c.doc.MaxRows = 0 // it limits a table's data, and not the catalog's
	for _, e := range elements {
		if err := e.write(&c.doc); err != nil {
			return err
		}
	}
	return c.checkSize()
}

// showFirstRows shows as many of e's rows as fit MaxBytes. It fails only if e does not fit even without rows.
func (c *call) showFirstRows(e element, summaryOf func(element) string) error {
	for {
		if err := c.show(summaryOf(e), e); err == nil || len(e.rows) == 0 {
			return err
		}
		e.rows = e.rows[:len(e.rows)-1]
		e.keys.Shortened = slices.DeleteFunc(slices.Clone(e.keys.Shortened), func(at [2]int) bool { return at[0] == len(e.rows) })
	}
}

func (e element) write(doc *document.Writer) error {
	keys := doc.Begin(document.Header{Columns: e.columns})
	for _, cells := range e.rows {
		buf := doc.StartRow()
		for i, cell := range cells {
			buf = append(keys.Cell(buf, i), cell...)
		}
		if err := doc.AddRow(buf); err != nil {
			return err
		}
	}
	object, err := json.MarshalWithOption(e.keys, json.DisableHTMLEscape())
	if err != nil {
		return err
	}
	var members []byte
	if len(object) > len("{}") {
		members = append([]byte{','}, object[1:len(object)-1]...)
	}
	doc.End(members)
	return nil
}

// size returns how many bytes e adds to a document with these options, with a comma.
func (e element) size(o document.Options) int {
	o.MaxRows, o.MaxBytes = 0, 0
	var doc document.Writer
	doc.Hold(o)
	_ = e.write(&doc) // only a limit fails it
	return len(doc.Text("", nil)) - envelopeSize(o, "") + len(",")
}

// envelopeSize returns the size of a successful document without its data.
func envelopeSize(o document.Options, summary string) int {
	var doc document.Writer
	doc.Hold(o)
	return len(doc.Text(summary, nil))
}
