package tools

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// The bounds on what a source remembers between the pages of listings.
const (
	listingLifetime = 30 * time.Second
	maxListings     = 8
	maxListedNames  = 200_000 // in one of them
	maxAhead        = 20_000  // tables that one has summarized for later pages
	maxAheadBytes   = 4 << 20 // of those tables' comments
)

// listing is a sorted list of tables that is kept between its pages. Most catalogs
// go through every table to answer about a few, so asking for each page would take
// quadratic time.
type listing struct {
	stamp
	key        string
	tables     []listedTable
	start      int // the offset of the first page that was asked for
	summarized int // the tables before this offset have their type, size and comment
	// The latest page began and ended at these offsets. The next one starts at pageEnd, or
	// earlier if that page was cut to fit MaxBytes.
	pageStart, pageEnd int
	taken              atomic.Bool // a call is reading its next page, and no other may
}

// listedTable is as much of a [catalog.Table] as a page shows.
type listedTable struct {
	schema, name, kind, comment string
	rows                        sql.Null[int64]
}

func listedTableOf(t *catalog.Table) listedTable {
	return listedTable{t.Schema, t.Name, t.Type, t.Comment, t.EstimatedRows}
}

func (t listedTable) table() *catalog.Table {
	return &catalog.Table{Schema: t.schema, Name: t.name, Type: t.kind, Comment: t.comment, EstimatedRows: t.rows}
}

// listing returns the list that the call's page belongs to, with that page's tables summarized.
func (c *call) listing(ctx context.Context, b *browser, schemas []string) (*listing, error) {
	version, err := catalog.Version(ctx, b.catalog, b.tx, schemas)
	if err != nil {
		return nil, err
	}
	key := c.listingKey(b.database, schemas)
	if l := c.source.listings.resume(key, c.args.offset); l != nil && l.current(version) {
		if allFound, err := l.summarize(ctx, b, c.args.offset); err != nil || allFound {
			return l, err
		}
	}
	tables, err := c.listedTables(ctx, b, schemas)
	if err != nil {
		return nil, err
	}
	l := &listing{key: key, stamp: newStamp(version, listingLifetime), tables: mapped(tables, listedTableOf), start: c.args.offset}
	_, err = l.summarize(ctx, b, c.args.offset)
	return l, err
}

// summarize gives the tables of the page at offset their type, size and comment. The further
// a caller has paged, the further it reads ahead. allFound is false if the catalog no longer
// has one of the tables.
func (l *listing) summarize(ctx context.Context, b *browser, offset int) (allFound bool, err error) {
	if min(offset+pageSize, len(l.tables)) <= l.summarized {
		return true, nil
	}
	batch := window(l.tables, offset, max(pageSize, min(9*(offset-l.start), maxAhead)))
	tables := mapped(batch, listedTable.table)
	if err := b.summarize(ctx, tables); err != nil {
		return false, err
	}
	bytes := 0
	for i, t := range tables {
		bytes += len(t.Comment)
		if i >= pageSize && bytes > maxAheadBytes {
			break
		}
		batch[i], l.summarized = listedTableOf(t), offset+i+1
	}
	return !slices.ContainsFunc(tables, func(t *catalog.Table) bool { return t.Type == "" }), nil
}

// listingKey is the same only for calls of one caller that list the same tables.
func (c *call) listingKey(database string, schemas []string) string {
	return fmt.Sprintf("%q %q %q %q", database, schemas, c.args.pattern, c.source.caller)
}

// listings holds the listings that have pages left, by their keys.
type listings struct{ open *lru.Cache[string, *listing] }

func newListings() *listings {
	open, _ := lru.New[string, *listing](maxListings) // the size is positive
	return &listings{open}
}

// resume forgets the listing that has this key, and returns it if offset is that of its next page.
func (ls *listings) resume(key string, offset int) *listing {
	l, found := ls.open.Peek(key)
	if !found || l.taken.Swap(true) {
		return nil
	}
	ls.open.Remove(key)
	if offset <= l.pageStart || offset > l.pageEnd {
		return nil
	}
	return l
}

// keep remembers l, if it has a page after p.
func (ls *listings) keep(l *listing, p page) {
	if !p.hasNext() || len(l.tables) > maxListedNames {
		return
	}
	clear(l.tables[l.pageStart:p.offset]) // no later page has them
	l.pageStart, l.pageEnd = p.offset, p.end()
	l.taken.Store(false)
	ls.open.Add(l.key, l)
}
