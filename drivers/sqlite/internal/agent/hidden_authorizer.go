package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// No refusal names what is hidden.
const (
	usesHidden   = "the statement uses a table that is hidden. Use list_all_tables to see what there is."
	usesCatalog  = "SQLite's own tables and this PRAGMA would show what is hidden. Use list_all_tables and get_tables_schema."
	joinsByName  = "a join with USING or NATURAL could compare something that is hidden. Write the join with ON."
	showsStorage = "EXPLAIN and INDEXED BY are not allowed on a table that has hidden parts. EXPLAIN QUERY PLAN is."
	outlivesCall = "a source that hides something does not allow new triggers, virtual tables or databases, which could read it later."
	altersHidden = "a table that has hidden parts cannot be altered or dropped."
)

// statementJudge keeps one statement of the caller's from what is hidden.
type statementJudge struct {
	*hiddenSchema
	// namesSystem tells the statement's own use of a system table from SQLite's, which
	// reads and writes them to change the schema and to open a virtual table.
	namesSystem bool
	judged      map[string]bool // the triggers and views whose text has been judged
	refusal     string          // the first one
}

// newStatementJudge returns a judge whose refusal is set already if sql must not be compiled.
func newStatementJudge(schema *hiddenSchema, sql string) *statementJudge {
	h := &statementJudge{hiddenSchema: schema, judged: map[string]bool{}}
	h.refusal = h.judgeWithViews(sql)
	return h
}

// err returns the refusal, if there has been one. It replaces SQLite's own error,
// which names the hidden column.
func (h *statementJudge) err() error {
	if h.refusal == "" {
		return nil
	}
	return dberror.New(envelope.PermissionDenied, h.refusal, nil)
}

// compile has h judge all that sql would do, without running it.
func (h *statementJudge) compile(conn capi.Conn, sql string) error {
	defer conn.Authorize(h.allows)()
	return cmp.Or(conn.Compile(sql), h.err())
}

// judgeWithViews judges sql, and the views that it may use.
func (h *statementJudge) judgeWithViews(sql string) (refusal string) {
	texts := []string{sql}
	reached := h.reach(sql, "view")
	for _, o := range reached {
		if o.kind != "view" {
			continue
		}
		if h.hidesAll(o) { // the authorizer does not hear of a view whose rows are only counted
			return usesHidden
		}
		texts = append(texts, o.sql)
	}
	for _, text := range texts {
		h.namesSystem = h.namesSystem || namesSystemTable(namesIn(text))
		if h.joinsOnHidden(text) {
			return joinsByName
		}
	}
	if revealsStorage(syntax.Lex(sql)) && slices.ContainsFunc(reached, h.hidesPart) {
		return showsStorage
	}
	return ""
}

// revealsStorage reports whether s shows how a table is stored, by EXPLAIN or by INDEXED BY.
func revealsStorage(s sqltext.Tokens) bool {
	for i, t := range s {
		if t.Is("INDEXED") && s.At(i+1).Is("BY") {
			return true
		}
	}
	return s.At(0).Is("EXPLAIN") && !s.At(1).Is("QUERY")
}

// joinsOnHidden covers a gap in SQLite: the authorizer does not hear of the columns
// that USING and NATURAL compare, nor of a table of which only those are used.
func (h *statementJudge) joinsOnHidden(sql string) bool {
	var columns []string
	natural, afterUsing, inList := false, false, false
	for t := range syntax.Tokens(sql) {
		if name, ok := rows.NameOf(t); ok && inList {
			columns = append(columns, name)
		}
		natural = natural || t.Is("NATURAL")
		inList = afterUsing && t.Is("(") || inList && !t.Is(")")
		afterUsing = t.Is("USING")
	}
	if !natural && len(columns) == 0 {
		return false
	}
	columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	return namesSystemTable(namesIn(sql)) || slices.ContainsFunc(h.reach(sql), func(o *schemaObject) bool {
		// A view's text need not name its columns.
		return h.hidesAll(o) || h.hidesOneOf(o, columns) || natural && (o.kind == "view" || h.hidesPart(o))
	})
}

// allows is the authorizer.
func (h *statementJudge) allows(a capi.Action) bool {
	refusal := h.judgeTrigger(a.Within)
	if refusal == "" {
		refusal = h.judge(a)
	}
	if h.refusal == "" {
		h.refusal = refusal
	}
	return refusal == ""
}

// judgeTrigger judges a trigger's text when SQLite first compiles it.
func (h *statementJudge) judgeTrigger(name string) (refusal string) {
	if name == "" || h.judged[name] {
		return ""
	}
	for _, o := range h.find("", name) {
		if o.kind == "trigger" && refusal == "" {
			refusal = h.judgeWithViews(o.sql)
		}
	}
	h.judged[name] = refusal == ""
	return refusal
}

func (h *statementJudge) judge(a capi.Action) (refusal string) {
	switch a.Code {
	case sqlite3.SQLITE_READ:
		return h.judgeUse(a.Schema, a.First, a.Second)
	case sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE:
		if a.Within == "" { // the application's triggers may keep a hidden log
			return h.judgeUse(a.Schema, a.First, a.Second)
		}
	case sqlite3.SQLITE_PRAGMA:
		if slices.Contains(lookupPragmas, strings.ToLower(a.First)) && !h.mayDescribe(a.Second) {
			return usesCatalog
		}
	case sqlite3.SQLITE_ALTER_TABLE:
		return h.judgeChange(a.First, a.Second)
	case sqlite3.SQLITE_DROP_TABLE, sqlite3.SQLITE_DROP_TEMP_TABLE, sqlite3.SQLITE_DROP_VTABLE,
		sqlite3.SQLITE_DROP_VIEW, sqlite3.SQLITE_DROP_TEMP_VIEW:
		return h.judgeChange(a.Schema, a.First)
	case sqlite3.SQLITE_CREATE_INDEX, sqlite3.SQLITE_CREATE_TEMP_INDEX:
		return h.judgeUse(a.Schema, a.Second, "")
	case sqlite3.SQLITE_DROP_INDEX, sqlite3.SQLITE_DROP_TEMP_INDEX, sqlite3.SQLITE_DROP_TRIGGER, sqlite3.SQLITE_DROP_TEMP_TRIGGER:
		return h.judgeChange(a.Schema, a.Second)
	case sqlite3.SQLITE_CREATE_TRIGGER, sqlite3.SQLITE_CREATE_TEMP_TRIGGER, sqlite3.SQLITE_CREATE_VTABLE, sqlite3.SQLITE_ATTACH:
		return outlivesCall
	}
	return ""
}

// judgeUse judges a read or a write. schema and column may be "".
func (h *statementJudge) judgeUse(schema, table, column string) (refusal string) {
	if systemTable.MatchString(table) {
		if h.namesSystem {
			return usesCatalog
		}
		return ""
	}
	objects := h.find(schema, table)
	if objects == nil && schema != "" { // it is newer than what we have read, or a table-valued function
		objects = []*schemaObject{{definition: definition{schema: schema, name: table, kind: "table"}}}
	}
	for _, o := range objects {
		if h.hidesAll(o) {
			return usesHidden
		}
		if column != "" && h.hidesColumn(o, column) {
			return fmt.Sprintf("the statement uses a hidden column of %q, perhaps through * or a view. "+
				"Name only columns that get_tables_schema lists.", o.name)
		}
	}
	return ""
}

// judgeChange keeps a hidden thing from being given a name that is not hidden.
func (h *statementJudge) judgeChange(schema, table string) (refusal string) {
	if slices.ContainsFunc(h.find(schema, table), h.hidesPart) {
		return altersHidden
	}
	return ""
}

// mayDescribe reports whether a pragma may look at name, which must lead to nothing
// hidden. Without a table or an index, a pragma looks at them all.
func (h *statementJudge) mayDescribe(name string) bool {
	reached := h.reach(syntax.QuoteName(name), "table", "virtual", "view", "index")
	isNumber := strings.IndexAny(name, "+-0123456789") == 0 // integrity_check takes one for a count
	return reached != nil && !isNumber && !slices.ContainsFunc(reached, h.hidesPart)
}
