package agent

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// hiddenSchema works out what else would give hidden things away: a column that is
// generated from one, a virtual table that indexes one, and that table's storage.
// It goes by the names in CREATE statements, and so errs towards hiding.
type hiddenSchema struct {
	patterns *catalog.Hidden
	objects  map[string][]*schemaObject // by lower-case name
}

// schemaObject is a definition, with what has been worked out of it. Those fields are nil
// until they are needed.
type schemaObject struct {
	definition
	names   []string        // in its SQL
	derived map[string]bool // its columns that are generated from hidden ones
	refused *bool           // it is a view, and the authorizer refuses it
}

var (
	// systemTable matches the tables that describe or sample all the others.
	systemTable = regexp.MustCompile(`(?i)^(sqlite_((temp_)?(master|schema)|stat\d|sequence|dbpage|stmt)|dbstat|bytecode|tables_used)$`)
	// shadowTable matches the tables in which FTS and R*Tree tables keep their data.
	shadowTable = regexp.MustCompile(`(?is)^(.+)_(data|idx|content|docsize|config|segments|segdir|stat|node|parent|rowid)$`)
)

func readHiddenSchema(ctx context.Context, q catalog.Querier, patterns *catalog.Hidden) (*hiddenSchema, error) {
	h := &hiddenSchema{patterns: patterns, objects: map[string][]*schemaObject{}}
	databases, err := catalogReader{}.Databases(ctx, q)
	if err != nil {
		return nil, err
	}
	for _, d := range append(databases, catalog.Database{Name: "temp"}) {
		if err := eachDefinition(ctx, q, d.Name, "1", nil, func(o definition) {
			key := strings.ToLower(o.name)
			h.objects[key] = append(h.objects[key], &schemaObject{definition: o})
		}); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// find returns the objects with this name in schema, or in any schema for "".
func (h *hiddenSchema) find(schema, name string) (found []*schemaObject) {
	for _, o := range h.objects[strings.ToLower(name)] {
		if schema == "" || strings.EqualFold(schema, o.schema) {
			found = append(found, o)
		}
	}
	return found
}

// reach returns the objects that sql names, and those that they name in turn if
// they are of one of the kinds to follow.
func (h *hiddenSchema) reach(sql string, follow ...string) (reached []*schemaObject) {
	seen := map[*schemaObject]bool{}
	for pending := namesIn(sql); len(pending) > 0; pending = pending[1:] {
		for _, o := range h.objects[pending[0]] {
			if seen[o] {
				continue
			}
			seen[o], reached = true, append(reached, o)
			if slices.Contains(follow, o.kind) {
				pending = append(pending, o.mentions()...)
			}
		}
	}
	return reached
}

// hidesAll reports whether nothing of o may be read.
func (h *hiddenSchema) hidesAll(o *schemaObject) bool {
	switch {
	case o.kind == "index" || o.kind == "trigger":
		return false
	case h.patterns.Table(o.schema, o.name):
		return true
	case o.kind == "virtual":
		return h.indexesHidden(o)
	}
	owner := shadowTable.FindStringSubmatch(o.name)
	return owner != nil && slices.ContainsFunc(h.find(o.schema, owner[1]), func(v *schemaObject) bool {
		return v.kind == "virtual" && h.indexesHidden(v)
	})
}

// indexesHidden reports whether a virtual table has or draws on something hidden.
// A MATCH searches all of its columns, and the authorizer hears of none.
func (h *hiddenSchema) indexesHidden(virtual *schemaObject) bool {
	reached := h.reach(virtual.sql, "virtual", "view") // this includes the table itself
	var names []string
	throughView := false
	for _, o := range reached {
		throughView = throughView || o.kind == "view"
		if o.kind != "table" {
			names = append(names, o.mentions()...)
		}
	}
	return namesSystemTable(names) || slices.ContainsFunc(reached, func(o *schemaObject) bool {
		return h.patterns.Table(o.schema, o.name) || h.hidesOneOf(o, names) || throughView && h.hidesOneOf(o, o.mentions())
	})
}

// hidesPart reports whether o, or a column that its CREATE statement names, is hidden.
func (h *hiddenSchema) hidesPart(o *schemaObject) bool {
	return h.hidesAll(o) || o.kind != "index" && o.kind != "trigger" && h.hidesOneOf(o, o.mentions())
}

func (h *hiddenSchema) hidesOneOf(o *schemaObject, columns []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return h.hidesColumn(o, column) })
}

func (h *hiddenSchema) hidesColumn(o *schemaObject, column string) bool {
	if o.derived == nil {
		h.findDerived(o)
	}
	return h.patterns.Column(o.schema, o.name, column) || o.derived[strings.ToLower(column)]
}

// findDerived notes the columns of o that are generated from hidden ones.
func (h *hiddenSchema) findDerived(o *schemaObject) {
	o.derived = map[string]bool{}
	if o.kind != "table" || !slices.Contains(o.mentions(), "as") {
		return
	}
	inputs := map[string][]string{}
	for _, item := range catalog.ListItems(syntax, o.sql) {
		if name, _, isColumn := declaredColumn(item); isColumn {
			inputs[strings.ToLower(name)] = namesIn(strings.Join(operands(item, "AS"), " "))
		}
	}
	for known := -1; known < len(o.derived); { // one may be generated from another
		known = len(o.derived)
		for column, names := range inputs {
			if h.hidesOneOf(o, names) {
				o.derived[column] = true
			}
		}
	}
}

func (o *schemaObject) mentions() []string {
	if o.names == nil {
		o.names = namesIn(o.sql)
	}
	return o.names
}

// namesIn returns all in sql that SQLite could take for a name, in lower case and each once.
func namesIn(sql string) []string {
	names := map[string]bool{}
	for t := range syntax.Tokens(sql) {
		if name, ok := rows.NameOf(t); ok {
			names[strings.ToLower(name)] = true
		}
	}
	return slices.Collect(maps.Keys(names))
}

func namesSystemTable(names []string) bool {
	return slices.ContainsFunc(names, systemTable.MatchString)
}
