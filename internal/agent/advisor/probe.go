package advisor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// probeRows bounds the rows of a probe that is made from one of the statement's blocks.
const probeRows = 1000

// withColumns returns b as a query of its own with more columns at the end of its select
// list, or "" if it cannot stand alone. A probe of a correlated block fails when it runs.
func (q *Query) withColumns(b *block, columns string) string {
	prefix, ok := q.commonTablesFor(b)
	if !ok || b.inSet && (b.limited || !b.order.empty()) { // those clauses are the whole set's
		return ""
	}
	probe := fmt.Sprint(prefix, q.text(span{b.start, b.list.end}), ", ", columns, " ", q.text(span{b.list.end, b.end}))
	if !b.limited {
		probe += fmt.Sprint(" LIMIT ", probeRows)
	}
	return probe
}

// overRows returns a query for columns over the rows that b reads, before any grouping.
func (q *Query) overRows(b *block, columns string, filtered bool) string {
	prefix, ok := q.commonTablesFor(b)
	if !ok {
		return ""
	}
	probe := prefix + "SELECT " + columns
	if !b.from.empty() {
		probe += " FROM " + q.text(b.from)
	}
	if filtered && !b.where.empty() {
		probe += " WHERE " + q.text(b.where)
	}
	return fmt.Sprint(probe, " LIMIT ", probeRows)
}

// commonTablesFor returns as much of the statement's WITH clause as b can see. ok is false
// if b may also see a WITH clause within parentheses, or if it is not safe to run b again.
func (q *Query) commonTablesFor(b *block) (clause string, ok bool) {
	if !q.isRepeatable() {
		return "", false
	}
	for open := q.enclosing[b.start]; open >= 0; open = q.enclosing[open] {
		if q.tokens[open+1].Is("WITH") {
			return "", false
		}
	}
	if !q.tokens[0].Is("WITH") {
		return "", true
	}
	end := 0
	for i := 0; i < b.start && q.after(i) <= b.start && !q.tokens[i].Is("SELECT"); i = q.after(i) {
		if q.tokens[i].Is("(") && q.tokens[i-1].Is("AS", "MATERIALIZED") {
			end = q.after(i)
		}
	}
	return q.text(span{0, end}) + " ", true
}

// probe runs query. It returns no rows if query is "", or if it fails.
func probe(ctx context.Context, db Database, query string) (rows [][]json.RawMessage) {
	if query != "" {
		rows, _ = db.Select(ctx, query)
	}
	return rows
}

// repeatable lists the functions that have no effect and give the same values in each run,
// and the keywords that may stand before a parenthesis as a function does.
var repeatable = strings.Fields(`
	abs age array_agg ceil ceiling char char_length cume_dist date date_add date_diff date_format date_part date_sub
	date_trunc datediff datetime day decimal dense_rank exp extract filter first_value floor format greatest group_concat
	if ifnull iif instr julianday lag last_value lead least left length ln log lower ltrim mod month now ntile nullif
	numeric percent_rank percentile_cont position pow power printf rank replace right row_number rtrim sign split_part
	sqrt stddev strftime string_agg substr substring time timestamp timestampdiff to_char to_date total trim trunc
	unixepoch upper varchar variance year generate_series unnest
	all any between by case distinct else except group having intersect is lateral like materialized then union when`)

// isRepeatable reports whether parts of the statement can be run again. A function that
// we do not know might send something, sleep or give other values.
func (q *Query) isRepeatable() bool {
	common := CommonTableNames(q.tokens)
	return !slices.ContainsFunc(q.tokens.Calls(), func(name string) bool {
		return !slices.Contains(repeatable, strings.ToLower(name)) && !slices.Contains(common, name)
	})
}
