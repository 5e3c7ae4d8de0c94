package main

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"io"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

// heldRows are a shape's rows in memory, in the form that each encoder takes
// them, so that nothing but encoding is left to do.
type heldRows struct {
	arrays columnar
	maps   []map[string]any
	values [][]driver.Value
	rules  []encode.Func
}

func hold(s shape) *heldRows {
	h := &heldRows{arrays: columnar{Columns: s.names()}}
	rules := map[kind]encode.Func{
		bigint: encode.Integer, integer: encode.Integer, date: encode.Date,
		jsonObject: encode.JSON, jsonText: encode.JSON, intArray: encode.JSON, textArray: encode.JSON,
	}
	for _, c := range s.columns {
		rule, ok := rules[c.kind]
		if !ok {
			rule = encode.Value
		}
		h.rules = append(h.rules, rule)
	}
	for id := 1; id <= s.rows; id++ {
		row, values := s.row(id), make([]driver.Value, len(s.columns))
		for i, c := range s.columns {
			if values[i] = row[i]; c.kind.nested() {
				raw, _ := json.Marshal(row[i]) // drawn values always encode
				if s.name == spacedDocuments.name {
					raw = row[i].(json.RawMessage)
				}
				values[i], row[i] = raw, json.RawMessage(raw)
			}
		}
		h.arrays.Rows, h.values = append(h.arrays.Rows, row), append(h.values, values)
		h.maps = append(h.maps, record(h.arrays.Columns, row))
	}
	return h
}

func (h *heldRows) contenders() []contender {
	return []contender{
		{ours, "rowjson", func(w io.Writer) error { return h.write(w, envelope.Compact) }},
		{records, "rowjson, records", func(w io.Writer) error { return h.write(w, envelope.Records) }},
		{arraysGoccy, "Arrays, goccy", func(w io.Writer) error { return newGoccy(w).Encode(&h.arrays) }},
		{arraysSonic, "Arrays, sonic", func(w io.Writer) error { return newSonic(w).Encode(&h.arrays) }},
		{arraysStd, "Arrays, encoding/json", func(w io.Writer) error { return newStd(w).Encode(&h.arrays) }},
		{mapsStd, "Maps, encoding/json", func(w io.Writer) error { return newStd(w).Encode(h.maps) }},
	}
}

// write is rowjson's own loop, less the cursor.
func (h *heldRows) write(w io.Writer, format envelope.RowFormat) error {
	var doc document.Writer
	doc.Stream(context.Background(), w, document.Options{Tool: "run_query", RowFormat: format})
	keys := doc.Begin(document.Header{Columns: h.arrays.Columns})
	for _, values := range h.values {
		err := doc.AddRow(keys.AppendValues(doc.StartRow(), h.rules, values))
		if err == nil && doc.Full() {
			err = doc.Flush()
		}
		if err != nil {
			return err
		}
	}
	doc.End(nil)
	return doc.Finish(nil)
}
