package tools

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/search"
)

const (
	// minIndexedTables is how many tables it takes for reading their columns to be slow.
	minIndexedTables = 1000
	// indexLifetime bounds how long a change that [catalog.SlowSearcher] has missed stays unseen.
	indexLifetime = 5 * time.Minute
)

// keptIndex is the catalog as a source's latest search has read it.
type keptIndex struct {
	search.Index
	key     string // the schemas, and the count of changes before they were read
	expires time.Time
}

// indexedSearcher serves a search from the source's index while that is current.
type indexedSearcher struct {
	catalog.SlowSearcher
	kept *atomic.Pointer[keptIndex]
}

func (s indexedSearcher) Search(ctx context.Context, q catalog.Querier, database string, schemas, fragments []string, found func(catalog.Entry)) error {
	changes, known, err := s.Changes(ctx, q)
	if err != nil {
		return err
	}
	key := fmt.Sprintf("%q %q %s", database, schemas, changes)
	kept := s.kept.Load()
	current := kept != nil && kept.key == key && time.Now().Before(kept.expires)
	switch {
	case !known, current && kept.Overflowed():
		return s.SlowSearcher.Search(ctx, q, database, schemas, fragments, found)
	case current:
		kept.Search(fragments, found)
		return nil
	}
	s.kept.Store(nil)
	kept = &keptIndex{key: key, expires: time.Now().Add(indexLifetime)}
	err = s.SlowSearcher.Search(ctx, q, database, schemas, nil, func(e catalog.Entry) {
		kept.Add(e)
		found(e)
	})
	if err == nil {
		s.kept.Store(kept)
	}
	return err
}
