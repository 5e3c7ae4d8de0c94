package document

import (
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
)

// maxPathParts keeps a nested row within the depth that scalar.MaxDepth leaves free.
const maxPathParts = 400

// nesting is the tree that a result's column names describe.
type nesting struct {
	columns []string
	root    member
	// groups[0] is the top level. Each list comes after the group that holds it.
	groups []group
}

// A member is a column, an object or a list within a nested row.
type member struct {
	name  string // one part of a path, without its []
	key   string // `,"name":` after Rules.Name, or "" if that has left it out
	label string // the key without its quotes
	first int    // the first column at or below it

	// These describe the member's value, or in a list each element's.
	isColumn bool
	slot     int // of a column, among those of its group
	members  []member

	group int // of a list's elements, or 0 if the member is not a list
}

func (m *member) isList() bool { return m.group > 0 }

// find returns the member of m that has this name, or nil.
func (m *member) find(name string) *member {
	if i := slices.IndexFunc(m.members, func(child member) bool { return child.name == name }); i >= 0 {
		return &m.members[i]
	}
	return nil
}

// add appends child, and returns its place. m can get no more members than columnsLeft.
func (m *member) add(child member, columnsLeft int) *member {
	if m.members == nil {
		m.members = make([]member, 0, min(8, columnsLeft))
	}
	m.members = append(m.members, child)
	return &m.members[len(m.members)-1]
}

// A group is the columns that make one parent, or one element of a list. It includes the
// columns of the objects within it, but each list within it is another group.
type group struct {
	path    string // such as "actors[]", or "" for the top level
	columns []int  // the first is the key
	lists   []int  // the groups of the lists that it holds
	place   int    // its own index in the lists of the group that holds it
}

func newNesting(columns []string, rename func(string) string) (*nesting, *envelope.Error) {
	n := &nesting{columns: columns, groups: make([]group, 1, 4)}
	for i := range columns {
		if failure := n.addColumn(i); failure != nil {
			return nil, failure
		}
	}
	for _, g := range n.groups {
		switch {
		case len(g.columns) > 0:
		case g.path == "":
			return nil, misuse("Every column is in a list, so nothing tells one parent from the next. Select the parent's key first.")
		default:
			return nil, misuse("The list %q has no column of its own to be its key. Select one, such as %q.", g.path, g.path+".id")
		}
	}
	return n, n.root.nameMembers(rename)
}

// addColumn follows a column's path from the root, and adds the members that are missing.
func (n *nesting) addColumn(column int) *envelope.Error {
	path := strings.ToValidUTF8(n.columns[column], "\uFFFD")
	if strings.Count(path, ".") >= maxPathParts {
		return misuse("The name of column %d has over %d parts, which is the limit for nesting.", column+1, maxPathParts)
	}
	at, g := &n.root, 0
	for rest, more := path, true; more; {
		var part string
		part, rest, more = strings.Cut(rest, ".")
		name, isList := strings.CutSuffix(part, "[]")
		if name == "" && path != "" || strings.HasSuffix(name, "[]") {
			return misuse(`The column %q is not a path such as "language.name" or "actors[].id". Give it another name with AS.`, path)
		}
		m := at.find(name)
		if m != nil && (m.isColumn || !more || isList != m.isList()) {
			return misuse("The columns %q and %q clash, since each needs the key %q. Give one of them another name with AS.", n.columns[m.first], path, name)
		}
		if m == nil {
			m = at.add(member{name: name, first: column}, len(n.columns)-column)
		}
		if isList && !m.isList() {
			m.group = n.addList(g, strings.TrimSuffix(path[:len(path)-len(rest)], "."))
		}
		if isList {
			g = m.group
		}
		at = m
	}
	at.isColumn, at.slot = true, len(n.groups[g].columns)
	n.groups[g].columns = append(n.groups[g].columns, column)
	return nil
}

func (n *nesting) addList(holder int, path string) int {
	g := len(n.groups)
	n.groups = append(n.groups, group{path: path, place: len(n.groups[holder].lists)})
	n.groups[holder].lists = append(n.groups[holder].lists, g)
	return g
}

// nameMembers gives every member below m its key.
func (m *member) nameMembers(rename func(string) string) *envelope.Error {
	scratch := make([]byte, 0, 96)
	for i := range m.members {
		child := &m.members[i]
		label, kept := renamed(child.name, rename)
		if !kept {
			continue
		}
		child.label, child.key = label, string(append(appendString(append(scratch, ','), label), ':'))
		if other := slices.IndexFunc(m.members[:i], func(o member) bool { return o.key == child.key }); other >= 0 {
			return sameKey(m.members[other].name, child.name, label)
		}
		if failure := child.nameMembers(rename); failure != nil {
			return failure
		}
	}
	return nil
}

// topLevel returns an envelope's "columns", and its "types" if the columns have any.
func (n *nesting) topLevel(columnTypes []envelope.Type) (columns []string, types []envelope.Type) {
	columns = make([]string, 0, len(n.root.members))
	if columnTypes != nil {
		types = make([]envelope.Type, 0, len(n.root.members))
	}
	for _, m := range n.root.members {
		if m.key == "" {
			continue
		}
		columns = append(columns, m.label)
		switch {
		case columnTypes == nil:
		case m.isColumn && !m.isList():
			types = append(types, columnTypes[m.first])
		default:
			types = append(types, envelope.TypeJSON)
		}
	}
	return columns, types
}
