package search

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// maxIndexBytes bounds an [Index]. 50,000 tables whose columns are much alike take about a tenth of it.
const maxIndexBytes = 48 << 20

// Index holds all the entries of a catalog, so that later searches need not read it
// again. The zero value is empty. Once it is filled, it is safe for concurrent use.
type Index struct {
	tables   []catalog.TableName
	numbers  map[catalog.TableName]int32
	texts    []indexedText           // the keys of tablesOf, so that every search has the same order
	tablesOf map[indexedText][]int32 // many tables have the same column
	bytes    int
}

// indexedText is a [catalog.Entry] without its table.
type indexedText struct{ column, columnType, comment string }

// Add holds e, unless x has overflowed.
func (x *Index) Add(e catalog.Entry) {
	const perTable, perText, perEntry = 128, 192, 8 // with the slack of maps and slices
	if x.Overflowed() {
		return
	}
	if x.numbers == nil {
		x.numbers, x.tablesOf = map[catalog.TableName]int32{}, map[indexedText][]int32{}
	}
	table, text := catalog.TableName{Schema: e.Schema, Name: e.Table}, indexedText{e.Column, e.Type, e.Comment}
	number, known := x.numbers[table]
	if !known {
		number = int32(len(x.tables)) // maxIndexBytes bounds it
		x.numbers[table], x.tables = number, append(x.tables, table)
		x.bytes += perTable + len(e.Schema) + len(e.Table)
	}
	tables := x.tablesOf[text]
	if tables == nil {
		x.texts = append(x.texts, text)
		x.bytes += perText + len(e.Column) + len(e.Type) + len(e.Comment)
	}
	x.tablesOf[text] = append(tables, number)
	if x.bytes += perEntry; x.Overflowed() {
		*x = Index{bytes: x.bytes}
	}
}

// Overflowed reports whether x was given more than it may hold. It is then empty.
func (x *Index) Overflowed() bool { return x.bytes > maxIndexBytes }

// Search gives found the entries that [catalog.Reader.Search] would for these fragments.
func (x *Index) Search(fragments []string, found func(catalog.Entry)) {
	for _, text := range x.texts {
		if !HoldsAny(text.column, fragments) && !HoldsAny(text.comment, fragments) {
			continue
		}
		for _, number := range x.tablesOf[text] {
			table := x.tables[number]
			found(catalog.Entry{Schema: table.Schema, Table: table.Name, Column: text.column, Type: text.columnType, Comment: text.comment})
		}
	}
}

// HoldsAny reports whether text passes the filter of [Ranking.Fragments].
func HoldsAny(text string, fragments []string) bool {
	text = strings.ToLower(text)
	return len(fragments) == 0 || slices.ContainsFunc(fragments, func(f string) bool {
		return strings.Contains(text, f) || f == catalog.NonASCII && !isASCII(text)
	})
}
