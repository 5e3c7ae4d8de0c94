package document

import (
	"slices"

	"github.com/rowjson/rowjson/envelope"
)

// layout is all that the options decide about a result before its first row.
type layout struct {
	columns []string // as the document names them
	types   []envelope.Type
	keys    Keys // what the cursor puts before each cell
	err     *envelope.Error

	// If keys are separatorKeys, the Writer reshapes each row. It nests it, writes it as
	// CSV, or else writes only the kept cells.
	nest     *nesting
	csv      *csvEncoder
	kept     []int // the index of each of columns in the cursor's row
	keptKeys Keys
}

// folds reports whether several rows can become one. A nil layout does not fold.
func (l *layout) folds() bool { return l != nil && l.nest != nil && len(l.nest.groups) > 1 }

func (o Options) layoutOf(h *Header) (l layout) {
	l = layout{columns: h.Columns, types: h.Types}
	if len(h.Columns) == 0 {
		return l
	}
	if o.Rename != nil {
		defer func() {
			if cause := recover(); cause != nil {
				l.err = misuse("Rules.Name panicked: %v", cause)
			}
		}()
	}
	if o.Nest {
		return nestedLayout(h, o.Rename)
	}
	if o.Rename != nil || o.Format.IsCSV() {
		l = renamedLayout(h, o.Rename)
	}
	switch {
	case l.err != nil:
	case o.Format.IsCSV() && len(l.kept) == 0:
		l.err = misuse("Rules.Name leaves out every column, and CSV needs at least one.")
	case o.Format.IsCSV():
		l.keys, l.csv = separatorKeys, &csvEncoder{forSpreadsheets: o.Format == CSV, columns: l.kept, types: l.types}
	case len(l.columns) < len(h.Columns):
		l.keys, l.keptKeys = separatorKeys, o.Keys(l.columns)
	default:
		l.keys = o.Keys(l.columns)
	}
	return l
}

func nestedLayout(h *Header, rename func(string) string) layout {
	nest, failure := newNesting(h.Columns, rename)
	if failure != nil {
		return layout{err: failure}
	}
	columns, types := nest.topLevel(h.Types)
	return layout{columns: columns, types: types, keys: separatorKeys, nest: nest}
}

// renamedLayout gives the columns their new names, and drops those that get none. Columns
// that had the same name may keep sharing one, since a record numbers those.
func renamedLayout(h *Header, rename func(string) string) layout {
	l := layout{columns: make([]string, 0, len(h.Columns)), kept: make([]int, 0, len(h.Columns))}
	if h.Types != nil {
		l.types = make([]envelope.Type, 0, len(h.Columns))
	}
	for i, column := range h.Columns {
		key, kept := renamed(column, rename)
		if !kept {
			continue
		}
		if other := slices.Index(l.columns, key); other >= 0 && h.Columns[l.kept[other]] != column {
			return layout{err: sameKey(h.Columns[l.kept[other]], column, key)}
		}
		l.columns, l.kept = append(l.columns, key), append(l.kept, i)
		if h.Types != nil {
			l.types = append(l.types, h.Types[i])
		}
	}
	return l
}

// renamed returns the key for a name. An empty key leaves the column out, unless its name
// was empty too.
func renamed(name string, rename func(string) string) (key string, kept bool) {
	if rename == nil {
		return name, true
	}
	key = rename(name)
	return key, key != "" || name == ""
}

func sameKey(a, b, key string) *envelope.Error {
	return misuse("Rules.Name gives both %q and %q the key %q. Rename one of them, or leave it out.", a, b, key)
}

// appendKept appends the cells that Rules.Name has not left out.
func (l *layout) appendKept(dst []byte, row *cells) []byte {
	for i, column := range l.kept {
		dst = append(l.keptKeys.Cell(dst, i), row.at(column)...)
	}
	return dst
}
