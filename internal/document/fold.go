package document

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/rowjson/rowjson/envelope"
)

const (
	// maxParentBytes bounds the memory for one parent: its cells, and the keys of its rows.
	maxParentBytes = 64 << 20
	// maxParentKeyBytes bounds the memory that remembers the keys of earlier parents.
	maxParentKeyBytes = 64 << 20
)

// nester gathers the rows of one parent, and then writes it as nested JSON.
type nester struct {
	*nesting
	rows    int    // of the result so far
	parents keySet // their keys

	// These hold the current parent. The parent itself is elements[0], so in a list the
	// index 0 can stand for no element.
	elements []element
	lists    []list
	cells    cells
	keys     keySet // the keys of the lists' elements, and those that repeats adds
	overhead int    // about how many bytes the elements take, besides their cells and keys

	// innermost has the indexes, 4 bytes each, of the current row's deepest elements: one
	// for each branch of the tree. Two rows have the same keys just if these are the same.
	innermost []byte
}

// element is the parent, or an element of one of the lists within it.
type element struct {
	cells int  // the index of its first cell
	lists int  // the index of its first list
	next  int  // the index of the next element in its list
	seen  bool // it was some row's only innermost element
}

// list is a linked list, of indexes in elements.
type list struct{ first, last int }

// elementSize is about what an element takes in memory, besides its cells and its key.
const elementSize = 64

func (n *nester) reset(tree *nesting) {
	n.nesting, n.rows = tree, 0
	n.parents.reset()
	n.dropParent()
}

// release drops what is too large to be kept for the next document.
func (n *nester) release() {
	if n.nesting == nil {
		return
	}
	n.nesting = nil
	if cap(n.cells.text)+cap(n.elements)*elementSize+n.keys.capacity()+n.parents.capacity() > maxPooled {
		*n = nester{}
	}
}

func (n *nester) hasParent() bool { return len(n.elements) > 0 }

func (n *nester) dropParent() {
	n.elements, n.lists, n.overhead = n.elements[:0], n.lists[:0], 0
	n.cells.reset()
	n.keys.reset()
}

// repeatedCells returns the number of the parent's own cells if a row's text begins with
// them all, as most rows of a join do, and otherwise 0.
func (n *nester) repeatedCells(text []byte) int {
	top := &n.groups[0]
	if own := len(top.columns); n.hasParent() && top.columns[own-1] == own-1 && bytes.HasPrefix(text, n.cells.text[:n.cells.starts[own]]) {
		return own
	}
	return 0
}

// hasParentsKey reports whether row has the key of the parent that is being gathered.
func (n *nester) hasParentsKey(row *cells) bool {
	return n.hasParent() && bytes.Equal(n.cells.at(0), row.at(n.groups[0].columns[0]))
}

// setParent makes row's top level the parent. The previous one must have been dropped.
func (n *nester) setParent(row *cells) { n.addElement(&n.groups[0], row) }

func (n *nester) addElement(g *group, row *cells) int {
	n.elements = append(n.elements, element{cells: n.cells.len(), lists: len(n.lists)})
	for range g.lists {
		n.lists = append(n.lists, list{})
	}
	for _, column := range g.columns {
		n.cells.add(row.at(column))
	}
	n.overhead += elementSize + 16*(len(g.columns)+len(g.lists))
	return len(n.elements) - 1
}

// add folds row into the current parent, or begins a parent if there is none. The caller
// has checked that row belongs to that parent.
func (n *nester) add(row *cells) *envelope.Error {
	if !n.hasParent() {
		if failure := n.beginParent(row); failure != nil {
			return failure
		}
	}
	n.innermost = n.innermost[:0]
	if failure := n.addToLists(&n.groups[0], 0, row); failure != nil {
		return failure
	}
	if n.repeats() {
		return misuse("Row %d repeats an earlier row in every key (%s), so nesting would lose it. "+
			"Begin each list with a column that is unique in it, such as its id. If a join only multiplies the rows, remove it or use DISTINCT.", n.rows, n.keyNames())
	}
	if len(n.cells.text)+n.keys.size()+n.overhead > maxParentBytes {
		return &envelope.Error{Code: envelope.ResultTooLarge, Summary: fmt.Sprintf(
			"At row %d one parent takes over %d MiB, which is the limit for nesting. Query its longest list by itself.", n.rows, maxParentBytes>>20)}
	}
	return nil
}

func (n *nester) beginParent(row *cells) *envelope.Error {
	top := &n.groups[0]
	key := row.at(top.columns[0])
	if isNull(key) {
		if failure := n.requireNulls(top, top, row); failure != nil {
			return failure
		}
	}
	if _, found := n.parents.add(0, key, 0); found {
		return misuse("Row %d belongs to a parent that had already ended. Keep each parent's rows together: ORDER BY its key, %q, before any column of a list.",
			n.rows, n.columns[top.columns[0]])
	}
	if n.parents.size() > maxParentKeyBytes {
		return &envelope.Error{Code: envelope.ResultTooLarge, Summary: fmt.Sprintf(
			"At row %d the parents' keys take over %d MiB, which is the limit for nesting. Read the parents in several ranges.", n.rows, maxParentKeyBytes>>20)}
	}
	n.setParent(row)
	return nil
}

// addToLists adds row to the lists of holder, which is an element of the group g.
func (n *nester) addToLists(g *group, holder int, row *cells) *envelope.Error {
	isInnermost := true
	for _, index := range g.lists {
		inner := &n.groups[index]
		key := row.at(inner.columns[0])
		if isNull(key) {
			if failure := n.requireNulls(inner, inner, row); failure != nil {
				return failure
			}
			continue
		}
		isInnermost = false
		place := n.elements[holder].lists + inner.place
		e, found := n.keys.add(place, key, len(n.elements))
		if !found {
			n.link(place, n.addElement(inner, row))
		} else if failure := n.compare(inner, e, row); failure != nil {
			return failure
		}
		if failure := n.addToLists(inner, e, row); failure != nil {
			return failure
		}
	}
	if isInnermost {
		n.innermost = binary.LittleEndian.AppendUint32(n.innermost, uint32(holder)) //nolint:gosec // maxParentBytes keeps it small
	}
	return nil
}

func (n *nester) link(place, e int) {
	l := &n.lists[place]
	if l.first == 0 {
		l.first = e
	} else {
		n.elements[l.last].next = e
	}
	l.last = e
}

// repeats reports whether an earlier row had all the keys of the current one.
func (n *nester) repeats() (found bool) {
	if len(n.innermost) > 4 { // several branches, so no one element can remember the row
		const noList = -1
		_, found = n.keys.add(noList, n.innermost, 0)
		return found
	}
	e := &n.elements[binary.LittleEndian.Uint32(n.innermost)]
	found, e.seen = e.seen, true
	return found
}

func (n *nester) keyNames() (names string) {
	for _, g := range n.groups {
		names += fmt.Sprintf(", %q", n.columns[g.columns[0]])
	}
	return names[len(", "):]
}

// compare fails if row has the key of the element e, but not its other cells.
func (n *nester) compare(g *group, e int, row *cells) *envelope.Error {
	first := n.elements[e].cells
	for slot := 1; slot < len(g.columns); slot++ {
		if column := g.columns[slot]; !bytes.Equal(n.cells.at(first+slot), row.at(column)) {
			return misuse("Row %d has the same %q as an earlier row, but another %q, so nesting would lose one of them. "+
				"Select a unique key first, or move %[3]q into a list.", n.rows, n.columns[g.columns[0]], n.columns[column])
		}
	}
	return nil
}

// requireNulls fails unless row has only NULL in g and in its lists. keyless is the group
// whose key is NULL, which is g or a group around it.
func (n *nester) requireNulls(keyless, g *group, row *cells) *envelope.Error {
	for _, column := range g.columns {
		if !isNull(row.at(column)) {
			return misuse("In row %d the key %q is NULL, but %q is not, so nesting cannot place it. Select first a column that is never NULL, such as an id.",
				n.rows, n.columns[keyless.columns[0]], n.columns[column])
		}
	}
	for _, index := range g.lists {
		if failure := n.requireNulls(keyless, &n.groups[index], row); failure != nil {
			return failure
		}
	}
	return nil
}
