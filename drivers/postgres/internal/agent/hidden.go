package agent

import (
	"strings"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// These check, with each call, the grants on the hidden things themselves. The full
// check, which follows views and inheritance, is [inspector.Exposed].

const hiddenPurpose = "check the grants on what is hidden"

func refuseExposed(string) error { return agent.ErrExposed }

var hiddenNamesQuery = qualifyLater(`
	SELECT ''::text FROM ROWS FROM (unnest(string_to_array(@schemas, ',')), unnest(string_to_array(@tables, ',')), unnest(string_to_array(@columns, ',')))
		h (schema, name, col)
	WHERE (SELECT has_schema_privilege(c.relnamespace, 'USAGE') AND CASE WHEN COALESCE(col, '') = '' THEN has_any_column_privilege(c.oid, 'SELECT')
			ELSE (SELECT has_column_privilege(attrelid, attnum, 'SELECT') FROM pg_attribute WHERE attrelid = c.oid AND attname = ` + nameFromHex("col") + `) END
		FROM pg_class c WHERE c.relname = ` + nameFromHex("h.name") + `
			AND c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = ` + nameFromHex("h.schema") + `))`)

// checkHiddenNames fails if the role may read one of the things that are known to be hidden.
func checkHiddenNames(hidden *catalog.Hidden, names []catalog.ColumnName) []step {
	var schemas, tables, columns []string
	for _, n := range names {
		if isSystemSchema(n.Schema) && !hidden.SystemTable(n.Schema, n.Table) {
			continue
		}
		schemas, tables, columns = append(schemas, n.Schema), append(tables, n.Table), append(columns, n.Column)
	}
	if tables == nil {
		return nil
	}
	list := func(names []string) string { return "'" + hexList(names) + "'" }
	query := fill(hiddenNamesQuery(), "@schemas", list(schemas), "@tables", list(tables), "@columns", list(columns))
	return []step{precondition(hiddenPurpose, query, refuseExposed)}
}

// partSeparator stands before each part of a name that a pattern is matched against.
const partSeparator = "\x1f"

var hiddenInQuery = qualifyLater(`
	SELECT ''::text FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped,
		concat(chr(31), (SELECT nspname FROM pg_namespace n WHERE n.oid = c.relnamespace), chr(31), c.relname) whole
	WHERE c.oid >= '16384' AND (c.relkind = ANY ('{r,v,m,p,f}')) AND @named AND has_schema_privilege(c.relnamespace, 'USAGE')
		AND has_column_privilege(c.oid, attnum, 'SELECT')
		AND ((lower(whole) ~ @tables) OR (lower(concat(whole, chr(31), attname)) ~ @columns))`)

// checkHiddenIn does the same for the tables that a statement names, which may be newer
// than the list of what is hidden.
func checkHiddenIn(hidden *catalog.Hidden, named string) []step {
	if hidden == nil || named == "" {
		return nil
	}
	tables, columns := hidden.Patterns()
	query := fill(hiddenInQuery(), "@named", named, "@tables", anyOf(tables), "@columns", anyOf(columns))
	return []step{precondition(hiddenPurpose, query, refuseExposed)}
}

// anyOf returns SQL for a regular expression that matches as [catalog.Hidden] does.
func anyOf(patterns []string) string {
	if len(patterns) == 0 {
		return "NULL"
	}
	return quoteText(strings.ToLower(catalog.Expression(partSeparator, patterns...)))
}
