package agent

import (
	"database/sql"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// builtInName matches a string literal, so that it is passed over, or else an
// operator between spaces, a cast, a function's name or a catalog's name.
var builtInName = regexp.MustCompile(`'[^']*'| (=|<>|<=|>=|>|!?~|-) |::[a-z]|\b[a-z][a-z0-9_]*\(|\bpg_[a-z]`)

// qualifyBuiltIns makes query use pg_catalog's tables, functions, types and
// operators, whatever shadows them on the search path. Changing the path would
// not do: types and defaults must be printed as the caller's own SQL names them.
//
// In query, keywords are in upper case, and a space comes before a list of column
// aliases. It must not use IN, NULLIF or "CASE x WHEN", which look up = on the
// path, nor rely on one operator binding more tightly than another.
func qualifyBuiltIns(query string) string {
	return builtInName.ReplaceAllStringFunc(query, func(match string) string {
		switch match[0] {
		case '\'':
			return match
		case ' ':
			return " OPERATOR(pg_catalog." + strings.TrimSpace(match) + ") "
		case ':':
			return "::pg_catalog." + match[2:]
		}
		return "pg_catalog." + match
	})
}

// qualifyLater puts off [qualifyBuiltIns] until a long query is needed, so that a
// program does not pay for it at its start.
func qualifyLater(query string) func() string {
	return sync.OnceValue(func() string { return qualifyBuiltIns(query) })
}

// The catalog's text travels as hex. A SQL_ASCII database may hold any bytes, and
// the server fails a whole query rather than send one value that is not UTF-8.
const hexEncoding = "CASE WHEN getdatabaseencoding() = 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END::name"

// toHex returns SQL for the text expression as a [hexText] scans it.
func toHex(expression string) string {
	return "encode(convert_to((" + expression + ")::text, " + hexEncoding + "), 'hex')"
}

// nameFromHex returns SQL for the name that expression holds in hex.
func nameFromHex(expression string) string {
	return "convert_from(decode(" + expression + ", 'hex'), " + hexEncoding + ")::name"
}

// hexText scans a column made by [toHex]. NULL becomes "".
type hexText string

func (h *hexText) Scan(src any) error {
	var digits sql.NullString
	if err := digits.Scan(src); err != nil {
		return err
	}
	text, err := hex.DecodeString(digits.String)
	*h = hexText(text)
	return err
}

func fromHex(dest *string) *hexText { return (*hexText)(dest) }

// hexList returns names in hex with commas between, to bind as one argument.
func hexList(names []string) string {
	digits := make([]string, len(names))
	for i, name := range names {
		digits[i] = hex.EncodeToString([]byte(name))
	}
	return strings.Join(digits, ",")
}

// tablesInSchemas joins the schemas n of a [hexList] in $1 to their relations c. w.n - 1 is a schema's index in that list.
var tablesInSchemas = `unnest(string_to_array($1::text, ',')) WITH ORDINALITY w (schema, n)
	JOIN pg_namespace n ON n.nspname = ` + nameFromHex("w.schema") + `
	JOIN pg_class c ON c.relnamespace = n.oid`

// withTables begins a query with the CTE c, which has the tables that
// [tableArguments] names. Each has its index in that slice as i. Its members are
// itself and each partition or inheriting table whose rows a SELECT from it returns.
//
// The planner takes c for one row, and would join two results derived from it in
// quadratic time. So queries look up what they need for each row of c instead,
// and a LIMIT 1 keeps the planner from turning such a lookup into a join.
var withTables = `
	WITH c AS MATERIALIZED (
		SELECT w.n - 1 AS i, ` + tableColumns + `
		FROM ROWS FROM (unnest(string_to_array($1::text, ',')), unnest(string_to_array($2::text, ',')))
			WITH ORDINALITY w (schema, name, n)
		JOIN pg_class c ON c.relname = ` + nameFromHex("w.name") + `
			AND c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = ` + nameFromHex("w.schema") + `))`

const tableColumns = `c.oid, c.relname AS own_name, c.tableoid AS class, c.relkind, c.relrowsecurity,
	CASE WHEN NOT relhassubclass THEN ARRAY[c.oid] ELSE ARRAY(
		WITH RECURSIVE tree (oid) AS (SELECT c.oid UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid)
		SELECT oid FROM tree) END AS members`

// withReferringTables is [withTables] for the tables that may have a foreign key, in
// the schemas of $1, and to a table with one of the names in $2 if it has any. Here i is
// the index of a table's schema.
var withReferringTables = `
	WITH c AS MATERIALIZED (
		SELECT w.n - 1 AS i, ` + tableColumns + `
		FROM ` + tablesInSchemas + `
		WHERE (c.relkind = ANY ('{r,p}')) AND (relhastriggers OR relhassubclass) AND NOT ` + isPartition + `
			AND (($2::text = '') OR relhassubclass OR (c.oid = ANY (SELECT conrelid FROM pg_constraint WHERE confrelid = ANY (ARRAY(
				SELECT r.oid FROM unnest(string_to_array($2::text, ',')) wanted (name) JOIN pg_class r ON r.relname = ` + nameFromHex("wanted.name") + `))))))`

func tableArguments(tables []*catalog.Table) []any {
	schemas, names := make([]string, len(tables)), make([]string, len(tables))
	for i, t := range tables {
		schemas[i], names[i] = t.Schema, t.Name
	}
	return []any{hexList(schemas), hexList(names)}
}
