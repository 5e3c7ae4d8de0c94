package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rowjson/rowjson/envelope"
)

// Page is rowjson.Page. Next is given a function that returns the text of a column.
type Page struct {
	Size              int
	Next              func(last func(column string) string) any
	Fields            any
	ItemsKey, NextKey string
}

// pager puts a document's rows into a Page.
type pager struct {
	Page
	opening, closing []byte // what stands before and after the rows
	folds            bool   // several rows can become one parent
	ordered          bool   // the query has an outermost ORDER BY
	inScript         bool   // stopping the query would skip the statements after it
	// limits has the count of each LIMIT that can end the rows within the page, or unknownLimit.
	limits []int

	begun      int    // the rows or parents so far, including those past the page
	last       []byte // the last row within the page, as its cursor gave it
	passedOver int    // bytes of rows past a page that folds
}

func (d *Writer) beginPage(page Page) {
	if !d.Format.Plain() {
		d.Format = Array
	}
	page.ItemsKey, page.NextKey = cmp.Or(page.ItemsKey, "items"), cmp.Or(page.NextKey, "next")
	second := d.page != nil
	d.page = &pager{Page: page}
	switch {
	case second:
		d.refusal = misuse("A Page's writer was given to another Page.")
	case d.Format != Array && d.Format != Object:
		d.refusal = misuse("A Page is one JSON object, which the format %q cannot be part of.", d.Format)
	case page.Size < 0, page.Size == 0 && page.Next != nil:
		d.refusal = &envelope.Error{Code: envelope.InvalidArgument, Summary: fmt.Sprintf("the page's size is %d, and must be at least 1", page.Size)}
	case page.Size > 0 && page.Next == nil:
		d.refusal = misuse("Page.Size needs Page.Next, without which a client could not tell that rows are missing.")
	case page.Size > 0 && d.Format == Object:
		d.refusal = misuse("The format %q holds one row, so Page.Size must be 0.", Object)
	case page.Next != nil && page.ItemsKey == page.NextKey:
		d.refusal = misuse("Page.ItemsKey and Page.NextKey are both %q.", page.ItemsKey)
	default:
		d.refusal = d.page.encodeFields()
	}
}

// encodeFields sets the opening, and puts the program's fields into the closing.
func (p *pager) encodeFields() *envelope.Error {
	p.opening = append(appendString(append(make([]byte, 0, 16), '{'), p.ItemsKey), ':')
	p.closing = make([]byte, 0, 64)
	if p.Fields == nil {
		return nil
	}
	fields, err := marshal(p.Fields)
	if err != nil {
		return misuse("Page.Fields cannot be written as JSON: %v", err)
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(fields, &members) != nil {
		return misuse("Page.Fields is a %T, and must be a struct or a map.", p.Fields)
	}
	for key := range members {
		if key == p.ItemsKey || key == p.NextKey && p.Next != nil {
			return misuse("Page.Fields has the key %q, which the page needs for itself.", key)
		}
	}
	if len(members) > 0 {
		p.closing = append(append(p.closing, ','), fields[1:len(fields)-1]...)
	}
	return nil
}

// marshal writes a program's value as encoding/json does. Like the cells, it has no HTML escapes.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// end completes the closing, once the rows have ended. cellsOf takes the last row apart.
func (p *pager) end(columns []string, cellsOf func([]byte) *cells) *envelope.Error {
	if p.Next != nil {
		next := []byte("null")
		if p.mayContinue() {
			var failure *envelope.Error
			if next, failure = p.next(columns, cellsOf(p.last)); failure != nil {
				return failure
			}
		}
		p.closing = append(append(appendString(append(p.closing, ','), p.NextKey), ':'), next...)
	}
	p.closing = append(p.closing, '}')
	return nil
}

// next asks the program for the value that leads to the next page.
func (p *pager) next(columns []string, last *cells) (next []byte, failure *envelope.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			failure = misuse("Page.Next panicked: %v", cause)
		}
	}()
	next, err := marshal(p.Next(func(column string) string {
		i := slices.Index(columns, column)
		if i < 0 {
			failure = misuse("Page.Next asked for the column %q, and the query has only %q.", column, columns)
			return ""
		}
		return textOf(last.at(i))
	}))
	switch {
	case failure != nil:
	case err != nil:
		failure = misuse("The value of Page.Next cannot be written as JSON: %v", err)
	case isNull(next), string(next) == `""`:
		failure = misuse("Page.Next gave %s although more rows follow, so a client would take this page for the last.", next)
	}
	return next, failure
}
