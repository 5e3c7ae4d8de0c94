package document

// appendParent appends the current parent as nested JSON.
func (n *nester) appendParent(dst []byte) []byte { return n.appendObject(dst, &n.root, &n.elements[0]) }

// appendObject appends the members of m, whose cells and lists are those of e.
func (n *nester) appendObject(dst []byte, m *member, e *element) []byte {
	start := len(dst)
	for i := range m.members {
		child := &m.members[i]
		if child.key == "" {
			continue
		}
		dst = append(dst, child.key...)
		switch {
		case child.isList():
			dst = n.appendList(dst, child, n.listOf(child, e))
		case child.isColumn:
			dst = append(dst, n.cells.at(e.cells+child.slot)...)
		case n.isEmpty(child, e):
			dst = append(dst, "null"...)
		default:
			dst = n.appendObject(dst, child, e)
		}
	}
	if len(dst) == start {
		return append(dst, "{}"...)
	}
	dst[start] = '{' // in place of the first key's comma
	return append(dst, '}')
}

func (n *nester) listOf(m *member, e *element) list { return n.lists[e.lists+n.groups[m.group].place] }

func (n *nester) appendList(dst []byte, m *member, l list) []byte {
	dst = append(dst, '[')
	for i := l.first; i != 0; i = n.elements[i].next {
		if i != l.first {
			dst = append(dst, ',')
		}
		if e := &n.elements[i]; m.isColumn {
			dst = append(dst, n.cells.at(e.cells)...)
		} else {
			dst = n.appendObject(dst, m, e)
		}
	}
	return append(dst, ']')
}

// isEmpty reports whether all the cells at and below m are NULL. Cells that Rules.Name has
// left out count too.
func (n *nester) isEmpty(m *member, e *element) bool {
	switch {
	case m.isList():
		return n.listOf(m, e).first == 0
	case m.isColumn:
		return isNull(n.cells.at(e.cells + m.slot))
	}
	for i := range m.members {
		if !n.isEmpty(&m.members[i], e) {
			return false
		}
	}
	return true
}
