package catalog

import "context"

// Searcher is a [Reader] that can go through the columns and comments of whole
// schemas. Matching and ranking are the same on every engine, and are not its job.
type Searcher interface {
	// Search calls found, in any order, for each column that this account may read
	// and for each table's comment. It may also give entries about tables that
	// [Reader.Tables] does not list, which the caller ignores.
	//
	// To save time it may leave out an entry unless its column's name or its comment
	// holds one of fragments, in any letter case. Those are a few letters or digits
	// each, in lower case. If there are none, every entry is wanted.
	Search(ctx context.Context, q Querier, database string, schemas, fragments []string, found func(Entry)) error
}

// SlowSearcher is a [Searcher] whose server goes through every column whatever is asked
// for, so that its entries are worth keeping. They must not depend on a caller's role.
type SlowSearcher interface {
	Searcher
	// Changes returns text that changes whenever a statement may have changed a table,
	// a comment or a privilege. known is false if the server will not tell.
	Changes(ctx context.Context, q Querier) (text string, known bool, err error)
}

// Entry is one column, or the comment of a table if Column is "".
type Entry struct {
	Schema, Table string
	Column, Type  string
	Comment       string
}
