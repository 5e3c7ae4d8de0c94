package tools

import (
	"database/sql/driver"
	"slices"

	"github.com/goccy/go-json"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

// element is one element of an envelope's data, as a tool builds it in memory. A caller's
// statement has none: its rows stream into the call's document, where a limit can stop them.
type element = envelope.Result

func rowOf(values ...driver.Value) envelope.Row {
	return mapped(values, func(v driver.Value) json.RawMessage { return encode.Value(nil, v) })
}

func orNull(s string) driver.Value {
	if s == "" {
		return nil
	}
	return s
}

// show makes summary and elements the call's answer, in place of any earlier one. It fails
// if they are over MaxBytes.
func (c *call) show(summary string, elements ...element) error {
	c.summary = summary
	c.doc.Discard()
	c.doc.MaxRows = 0 // it limits a table's data, and not the catalog's
	for _, e := range elements {
		if err := writeElement(&c.doc, e); err != nil {
			return err
		}
	}
	return c.checkSize()
}

// showFirstRows shows as many of e's rows as fit MaxBytes. It fails only if e does not fit even without rows.
func (c *call) showFirstRows(e element, summaryOf func(element) string) error {
	for {
		if err := c.show(summaryOf(e), e); err == nil || len(e.Rows) == 0 {
			return err
		}
		e.Rows = e.Rows[:len(e.Rows)-1]
		e.Shortened = slices.DeleteFunc(slices.Clone(e.Shortened), func(at [2]int) bool { return at[0] == len(e.Rows) })
	}
}

func writeElement(doc *document.Writer, e element) error {
	keys := doc.Begin(document.Header{Columns: e.Columns})
	for _, cells := range e.Rows {
		buf := doc.StartRow()
		for i, cell := range cells {
			buf = append(keys.Cell(buf, i), cell...)
		}
		if err := doc.AddRow(buf); err != nil {
			return err
		}
	}
	e.Columns, e.Rows = nil, nil // so that only the keys after them are left to write
	object, err := json.MarshalWithOption(e, json.DisableHTMLEscape())
	if err != nil {
		return err
	}
	doc.End(object[len(`{"columns":null,"rows":null`) : len(object)-len("}")])
	return nil
}

// elementSize returns how many bytes e adds to a document with these options, with a comma.
func elementSize(o document.Options, e element) int {
	o.MaxRows, o.MaxBytes = 0, 0
	var doc document.Writer
	doc.Hold(o)
	_ = writeElement(&doc, e) // only a limit fails it
	return len(doc.Text("", nil)) - envelopeSize(o, "") + len(",")
}

// envelopeSize returns the size of a successful document without its data.
func envelopeSize(o document.Options, summary string) int {
	var doc document.Writer
	doc.Hold(o)
	return len(doc.Text(summary, nil))
}
