package tools

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rowjson/rowjson/internal/catalog"
)

// The bounds on what a source remembers between the pages of listings.
const (
	listingLifetime = 30 * time.Second
	maxListings     = 16
	maxListedNames  = 200_000 // in all of them together
)

// listing is the sorted names of a list of tables. It is kept between that list's
// pages, since reading every name for each page would take quadratic time.
type listing struct {
	key     string
	names   []listedName
	version string // see [catalog.Versioner]
	expires time.Time
	// The next page starts after first, and at last unless this one was cut to fit MaxBytes.
	first, last int
}

type listedName struct{ schema, name, kind string }

func (n listedName) table() *catalog.Table {
	return &catalog.Table{Schema: n.schema, Name: n.name, Type: n.kind}
}

func newListing(key string, tables []*catalog.Table) *listing {
	names := mapped(tables, func(t *catalog.Table) listedName { return listedName{t.Schema, t.Name, t.Type} })
	return &listing{key: key, names: names, expires: time.Now().Add(listingLifetime)}
}

// listingKey has all that decides which of its source's tables a call lists, and who asks.
func (c *call) listingKey(database string, schemas []string) string {
	key := fmt.Sprintf("%q %q %q", database, schemas, c.args.pattern)
	if who := c.source.caller; who != nil {
		key += fmt.Sprintf(" %q %q %q", who.Name, who.Role, who.Settings)
	}
	return key
}

// holds reports whether the catalog has just confirmed each table of p, a page of l.
func (l *listing) holds(p page, version string) bool {
	return version == l.version && !slices.ContainsFunc(p.tables, func(t *catalog.Table) bool { return t.Type == "" })
}

func (b *browser) version(ctx context.Context, schemas []string) (string, error) {
	if v, ok := b.catalog.(catalog.Versioner); ok {
		return v.Version(ctx, b.tx, schemas)
	}
	return "", nil
}

// listings holds those that have pages left, the least recently used first.
type listings struct {
	mu   sync.Mutex
	open []*listing
}

// resume forgets the listing that has this key, and returns it if offset is that of its next page.
func (ls *listings) resume(key string, offset int) *listing {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.remove(key); l != nil && l.first < offset && offset <= l.last {
		return l
	}
	return nil
}

// keep remembers l, if it has a page after p.
func (ls *listings) keep(l *listing, p page) {
	if !p.hasNext() || len(l.names) > maxListedNames {
		return
	}
	l.first, l.last = p.offset, p.end()
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.remove(l.key)
	ls.open = append(ls.open, l)
	names := 0
	for _, l := range ls.open {
		names += len(l.names)
	}
	for len(ls.open) > maxListings || names > maxListedNames {
		names -= len(ls.open[0].names)
		ls.open = slices.Delete(ls.open, 0, 1)
	}
}

// remove drops the listings that have expired, and then takes out the one with this key.
func (ls *listings) remove(key string) *listing {
	now := time.Now()
	ls.open = slices.DeleteFunc(ls.open, func(l *listing) bool { return now.After(l.expires) })
	i := slices.IndexFunc(ls.open, func(l *listing) bool { return l.key == key })
	if i < 0 {
		return nil
	}
	l := ls.open[i]
	ls.open = slices.Delete(ls.open, i, i+1)
	return l
}
