package tools

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/search"
)

const (
	// minCachedTables is how many tables it takes for reading all their columns or keys to be slow.
	minCachedTables = 1000
	// cacheLifetime bounds how long a change that [catalog.Versioner] has missed stays unseen.
	cacheLifetime = 5 * time.Minute
)

// catalogCache is what a source keeps of a large catalog between calls.
type catalogCache struct {
	index   atomic.Pointer[keptIndex]
	filling sync.Mutex // held by the one call that fills a new index, which bounds the memory
	keys    atomic.Pointer[keptKeys]
}

// stamp says how long something that was read from the catalog stays current.
type stamp struct {
	version string // see [catalog.Versioner]
	expires time.Time
}

func newStamp(version string, lifetime time.Duration) stamp {
	return stamp{version, time.Now().Add(lifetime)}
}

func (s stamp) current(version string) bool {
	return s.version == version && time.Now().Before(s.expires)
}

// keptIndex holds the columns and comments of the schemas that one search has read.
type keptIndex struct {
	stamp
	search.Index
	schemas []string
}

// keptKeys holds an answer of [catalog.Reader.ForeignKeys].
type keptKeys struct {
	stamp
	schemas []string
	tables  []*catalog.Table
}

// cacheVersion returns the state of the catalog that holds tables, or "" if nothing that
// is read from it should be kept.
func (b *browser) cacheVersion(ctx context.Context, tables []*catalog.Table) (string, error) {
	if len(tables) < minCachedTables {
		return "", nil
	}
	// All the schemas count, so that calls about different ones get the same version.
	version, err := catalog.Version(ctx, b.catalog, b.tx, mapped(b.schemas, schemaName))
	if version == "" {
		return "", err
	}
	return fmt.Sprintf("%q %s", b.database, version), err
}

// foreignKeys returns the tables that have keys, in the schemas of tables. If to is not nil,
// only keys to those are sure to be there. The caller must not change what it gets.
func (b *browser) foreignKeys(ctx context.Context, tables, to []*catalog.Table) ([]*catalog.Table, error) {
	if len(tables) == 0 {
		return nil, nil
	}
	schemas := catalog.SchemasOf(tables)
	version, err := b.cacheVersion(ctx, tables)
	if err != nil {
		return nil, err
	}
	if kept := b.source.cache.keys.Load(); kept != nil && kept.current(version) && slices.Equal(kept.schemas, schemas) {
		return kept.tables, nil
	}
	if version != "" {
		to = nil // what is kept has to serve every later call
	}
	keyed, err := b.catalog.ForeignKeys(ctx, b.tx, b.database, schemas, to)
	if err == nil && version != "" {
		b.source.cache.keys.Store(&keptKeys{newStamp(version, cacheLifetime), schemas, keyed})
	}
	return keyed, err
}

// searchFunc is [catalog.Reader.Search] on one database.
type searchFunc func(schemas, fragments []string, found func(catalog.Entry)) error

// search answers from the index if that is current, and otherwise with read. Given a version,
// it fills a new index on the way.
func (c *catalogCache) search(version string, read searchFunc, schemas, fragments []string, found func(catalog.Entry)) error {
	kept := c.index.Load()
	current := kept != nil && kept.current(version)
	switch {
	case current && !kept.Overflowed():
		if schemas = kept.search(schemas, fragments, found); len(schemas) == 0 {
			return nil
		}
	case version != "" && !current && c.filling.TryLock():
		defer c.filling.Unlock()
		c.index.Store(nil)
		kept = &keptIndex{stamp: newStamp(version, cacheLifetime), schemas: schemas}
		err := read(schemas, nil, func(e catalog.Entry) {
			kept.Add(e)
			found(e)
		})
		if err == nil {
			c.index.Store(kept)
		}
		return err
	}
	return read(schemas, fragments, found)
}

// search looks in those of schemas that k holds, and returns the others.
func (k *keptIndex) search(schemas, fragments []string, found func(catalog.Entry)) (others []string) {
	wanted := map[string]bool{}
	for _, schema := range schemas {
		if slices.Contains(k.schemas, schema) {
			wanted[schema] = true
		} else {
			others = append(others, schema)
		}
	}
	k.Search(fragments, func(e catalog.Entry) {
		if wanted[e.Schema] {
			found(e)
		}
	})
	return others
}
