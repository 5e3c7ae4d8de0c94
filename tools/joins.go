package tools

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// related returns, sorted, the tables that a key or a join may connect with one of tables.
func (b *browser) related(ctx context.Context, tables []*catalog.Table) ([]*catalog.Table, error) {
	return b.tables(ctx, append(b.source.notes.Schemas(b.schemas), catalog.SchemasOf(tables)...))
}

// addJoins adds the operator's joins to described tables. It leaves out a join that repeats
// a key, or that names a table or a column which the caller cannot see.
func (b *browser) addJoins(ctx context.Context, tables []*catalog.Table) error {
	notes := b.source.notes
	if !slices.ContainsFunc(tables, func(t *catalog.Table) bool { return notes.JoinsFrom(t) != nil }) {
		return nil
	}
	related, err := b.related(ctx, tables)
	if err != nil {
		return err
	}
	// We describe copies of the targets, since describing one of tables again would clear its notes.
	copies := map[*catalog.Table]*catalog.Table{}
	for _, t := range tables {
		for _, j := range notes.JoinsFrom(t) {
			if to := j.Target(t, related); to != nil {
				copies[to] = to.WithoutDetails()
			}
		}
	}
	if _, err := b.readDetails(ctx, slices.SortedFunc(maps.Values(copies), compareTables)); err != nil {
		return err
	}
	for _, t := range tables {
		for _, j := range notes.JoinsFrom(t) {
			to := copies[j.Target(t, related)]
			if to == nil {
				continue
			}
			key, ok := j.Key(t, to)
			if ok && !slices.ContainsFunc(t.Keys(), func(k envelope.ForeignKey) bool { return sameKey(k, key) }) {
				t.Joins = append(t.Joins, key)
			}
		}
	}
	return nil
}

func sameKey(a, b envelope.ForeignKey) bool {
	return a.Schema == b.Schema && a.Table == b.Table && slices.Equal(a.Columns, b.Columns) && slices.Equal(a.References, b.References)
}

// link says that one table has a foreign key or a join to another.
type link struct{ from, to *catalog.Table }

// links returns, sorted, the links that the caller can see among the tables related to tables.
// If to is not nil, only the links that lead to one of to are sure to be there.
func (b *browser) links(ctx context.Context, tables, to []*catalog.Table) (links []link, err error) {
	related, err := b.related(ctx, tables)
	if err != nil {
		return nil, err
	}
	keyed, err := b.foreignKeys(ctx, related, to)
	if err != nil {
		return nil, err
	}
	var joined []*catalog.Table // only their descriptions tell which of the operator's joins are right
	for _, t := range related {
		if b.source.notes.JoinsFrom(t) != nil {
			joined = append(joined, t.WithoutDetails())
		}
	}
	if err := b.describe(ctx, joined); err != nil {
		return nil, err
	}
	for _, t := range slices.Concat(keyed, joined) {
		for _, key := range t.Keys() {
			from, to := findTable(related, t.Schema, t.Name), findTable(related, key.Schema, key.Table)
			if from != nil && to != nil && !from.Partition && !b.hidesAny(t.Schema, t.Name, key.Columns) && !b.hidesAny(to.Schema, to.Name, key.References) {
				links = append(links, link{from, to})
			}
		}
	}
	slices.SortFunc(links, func(a, b link) int { return cmp.Or(compareTables(a.from, b.from), compareTables(a.to, b.to)) })
	return slices.Compact(links), nil
}

// joiningTables returns a few tables that connect hits which no key links directly. between
// has, for each, the two hits that it connects.
func joiningTables(hits []*catalog.Table, links []link) (added []*catalog.Table, between map[*catalog.Table]link) {
	const mostAdded = 6
	neighbours := map[*catalog.Table][]*catalog.Table{}
	for _, l := range links {
		neighbours[l.from], neighbours[l.to] = append(neighbours[l.from], l.to), append(neighbours[l.to], l.from)
	}
	// Of two paths that are equally short, prefer the one through tables with fewer links. A
	// path through a table that all others refer to, such as users, is seldom meant.
	for _, list := range neighbours {
		slices.SortStableFunc(list, func(a, b *catalog.Table) int { return cmp.Compare(len(neighbours[a]), len(neighbours[b])) })
	}
	between = map[*catalog.Table]link{}
	reached := map[*catalog.Table]bool{}
	for _, hit := range hits {
		end, path := shortestPath(hit, reached, neighbours)
		path = slices.DeleteFunc(path, func(t *catalog.Table) bool { return slices.Contains(hits, t) })
		if len(added)+len(path) <= mostAdded {
			for _, t := range path {
				added, between[t], reached[t] = append(added, t), link{cmp.Or(between[end].from, end), hit}, true
			}
		}
		reached[hit] = true
	}
	return added, between
}

// shortestPath returns the nearest of goals, and the tables that lead from it to start. It
// returns neither if no goal is within a few joins.
func shortestPath(start *catalog.Table, goals map[*catalog.Table]bool, neighbours map[*catalog.Table][]*catalog.Table) (goal *catalog.Table, path []*catalog.Table) {
	const mostJoins = 4
	previous := map[*catalog.Table]*catalog.Table{start: nil}
	frontier := []*catalog.Table{start}
	for range mostJoins {
		var next []*catalog.Table
		for _, t := range frontier {
			for _, n := range neighbours[t] {
				if _, seen := previous[n]; seen {
					continue
				}
				previous[n], next = t, append(next, n)
				if goals[n] {
					for ; t != start; t = previous[t] {
						path = append(path, t)
					}
					return n, path
				}
			}
		}
		frontier = next
	}
	return nil, nil
}
