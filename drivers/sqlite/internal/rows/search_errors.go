package rows

import (
	"context"
	"io"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
)

// FTS5 reads e-mail or a:b in the text of a MATCH as a filter on a column, and fails with
// "no such column", as SQLite does for a fault in the SQL. But that fault is found when the
// statement is compiled, and FTS5's only when it runs.

const searchAdvice = "The text that is searched for is not a valid full-text query. Put it in double quotes to search for it as it is."

// ExplainSearch rewords err, which came from running sql, if it is about the text of a MATCH.
func ExplainSearch(conn cursor.Conn, sql string, err error) error {
	if !mayBeSearchText(err) {
		return err
	}
	if _, _, failed := ResultCode(compile(context.Background(), conn, "EXPLAIN "+sql)); failed {
		return err
	}
	return explainLaterRow(err)
}

// explainLaterRow is [ExplainSearch] for a statement that has given a row, and so has been compiled.
func explainLaterRow(err error) error {
	if !mayBeSearchText(err) {
		return err
	}
	_, message, _ := ResultCode(err)
	return dberror.New(envelope.DataError, dberror.Sentences(message, searchAdvice), err)
}

// mayBeSearchText leaves out a qualified or a quoted name, which FTS5 never gives.
func mayBeSearchText(err error) bool {
	if err == nil || err == io.EOF { //nolint:errorlint // the end of the rows is never wrapped
		return false
	}
	name, missing := missingColumn(err)
	return missing && !strings.ContainsAny(name, `."`)
}
