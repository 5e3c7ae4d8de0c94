package rows

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// The server lets a statement succeed when it has cut a value or misread one, and only
// warns. This file makes such a warning the call's failure.

// Warnings are what the server had to say about one statement.
type Warnings struct {
	Listed []Warning
	// Count includes those past max_error_count, which the server only counts.
	Count int
}

// Warning is one row of SHOW WARNINGS.
type Warning struct {
	Level   string // Note, Warning or Error
	Code    int
	Message string
}

const (
	notRolledBack  = 1196
	wrongValue     = 1292
	castOverflowed = 1916 // MariaDB gives this one only as a note
)

// harmful says what to change after each warning that means a wrong result.
var harmful = map[int]struct {
	code       envelope.Code
	advice     string
	onlyWrites bool // in a read it goes with a NULL or with a conversion that was asked for
}{
	1260:           {code: envelope.ResultTooLarge, advice: "Raise group_concat_max_len, or aggregate less."},
	1301:           {code: envelope.ResultTooLarge, advice: "Build a shorter value, or raise max_allowed_packet."},
	1931:           {code: envelope.ResultTooLarge, advice: "End the query sooner, or raise that limit."},
	1264:           {code: envelope.DataError, advice: "Use a type that can hold the value."},
	castOverflowed: {code: envelope.DataError, advice: "Use a type that can hold the value."},
	1977:           {code: envelope.DataError, advice: "Use a character set that has the character, such as utf8mb4."},
	wrongValue:     {code: envelope.DataError, advice: misreadAdvice},
	1265:           {code: envelope.DataError, advice: "Give a value that fits the column.", onlyWrites: true},
	1366:           {code: envelope.DataError, advice: "Give a value that fits the column.", onlyWrites: true},
	1406:           {code: envelope.DataError, advice: "Give a value that fits the column.", onlyWrites: true},
}

const misreadAdvice = "Compare text with text in quotes, and a number or a date with a valid one that has no time zone. To convert text on purpose, use CAST."

func reject(code envelope.Code, format string, args ...any) error {
	return cursor.Rejection{Failure: dberror.New(code, fmt.Sprintf(format, args...), nil)}
}

// checkWarnings judges a statement that has succeeded with this many warnings, or with [unknownCount].
func (s *statement) checkWarnings(count int) error {
	if s.verb.Is("SHOW", "GET") && (!s.forTool() || s.showsWarnings()) || count == unknownCount && s.onlyReadsLastStatement() {
		return nil // the warnings may be an earlier statement's
	}
	if count == unknownCount && s.countsFoundRows() {
		count = 0 // asking for the number would change FOUND_ROWS(), so only the list is read
	}
	warnings, err := readWarnings(s.ctx, s.Driver, count)
	var failure *envelope.Error
	if err == nil && warnings.Count > 0 {
		failure, err = s.judge(warnings)
	}
	switch {
	case err != nil: // it must not be wrapped, since driver.ErrBadConn would have the statement run again
		cause := dberror.Failure(s.ctx, err)
		return reject(cause.Code, "rowjson's own statement to read the server's warnings failed, so the result could not be checked: %s", cause.Summary)
	case failure != nil:
		return cursor.Rejection{Failure: failure}
	case s.forTool():
		*s.report = warnings
	}
	return nil
}

// countsFoundRows reports whether FOUND_ROWS() will be asked about the statement. SHOW
// WARNINGS leaves that number alone, and any other query of ours would replace it.
func (s *statement) countsFoundRows() bool { return s.has("SQL_CALC_FOUND_ROWS") }

func readWarnings(ctx context.Context, conn driver.Conn, count int) (w Warnings, err error) {
	if count == unknownCount {
		row, err := queryRow(ctx, conn, "SHOW COUNT(*) WARNINGS")
		if err != nil && !IsRefusal(err) {
			return w, err
		}
		if count, err = strconv.Atoi(strings.Join(row, "")); err == nil && count == 0 {
			return w, nil
		}
	}
	listed, err := drivercall.QueryText(ctx, conn, "SHOW WARNINGS")
	for _, row := range listed {
		row = append(row, "", "", "") // in case another server has fewer columns
		code, _ := strconv.Atoi(row[1])
		w.Listed = append(w.Listed, Warning{Level: row[0], Code: code, Message: row[2]})
	}
	w.Count = max(count, len(w.Listed))
	return w, err
}

// KeptChanges reports whether the ROLLBACK that conn has just run could not undo everything.
func KeptChanges(ctx context.Context, conn driver.Conn) (bool, error) {
	w, err := readWarnings(ctx, conn, unknownCount)
	return slices.ContainsFunc(w.Listed, func(w Warning) bool { return w.Code == notRolledBack }), err
}

// judge returns the failure that warnings amount to, or nil.
func (s *statement) judge(warnings Warnings) (*envelope.Error, error) {
	tokens := s.tokens()
	if ignoresErrors(tokens) || s.verb.Is("SHOW", "EXPLAIN", "DESCRIBE", "DESC") {
		return nil, nil
	}
	reads := tokens.IsQuery() || s.verb.Is("CALL")
	own := &query{tokens: tokens, asked: askedFor(tokens), compared: comparisons(tokens, s.Args)}
	conversions := conversionJudge{statement: s, own: own, reads: reads, mayAsk: s.forTool() || !s.countsFoundRows()}
	for _, w := range warnings.Listed {
		harm, ok := harmful[w.Code]
		if !ok || w.Level != "Warning" && w.Code != castOverflowed || harm.onlyWrites && reads {
			continue
		}
		if w.Code == wrongValue {
			intended, err := conversions.intended(w.Message)
			if err != nil {
				return nil, err
			}
			if intended {
				continue
			}
			if !conversions.mayAsk {
				harm.advice += " If the query does that already, use COUNT(*) OVER () in place of SQL_CALC_FOUND_ROWS, so that it can be checked."
			}
		}
		return dberror.New(harm.code, dberror.Sentences("the server cut or misread a value: "+w.Message, harm.advice), nil), nil
	}
	// Harmless warnings can crowd a harmful one out of the list.
	if hidden := warnings.Count - len(warnings.Listed); hidden > 0 && (len(warnings.Listed) == 0 || tokens.Has("GROUP_CONCAT", "JSON_ARRAYAGG", "RECURSIVE")) {
		const format = "the server raised %d warnings and lists only %d, so it may have cut or misread a value. Remove their cause, or raise max_error_count."
		return dberror.New(envelope.SQLError, fmt.Sprintf(format, warnings.Count, len(warnings.Listed)), nil), nil
	}
	return nil, nil
}

// ignoresErrors reports whether s is an INSERT IGNORE or the like, whose author has accepted its warnings.
func ignoresErrors(s sqltext.Tokens) bool {
	for i, t := range s {
		if t.Is("IGNORE") && !s.At(i+1).Is("INDEX", "KEY", "NULLS") && s.At(i+1).Kind != sqltext.Number {
			return true
		}
	}
	return false
}

// forgetOldWarnings clears MariaDB's list of warnings, which it keeps until a statement uses a
// table. That matters only where the number of warnings cannot be read from the driver's buffer.
func (s *statement) forgetOldWarnings() error {
	if _, counted := bufferOf(s.Driver); counted || s.forTool() || !cursor.State[Server](s.Driver).MariaDB {
		return nil
	}
	tokens := s.tokens()
	if readsLastStatement(tokens) || tokens.References() != nil && !tokens.Has("DUAL", "EXTRACT", "TRIM", "SUBSTRING") { // these have a FROM too, which names no table
		return nil
	}
	return Execute(s.ctx, s.Driver, "DO (SELECT 1 FROM (SELECT 1) one)")
}

// readsLastStatement reports whether s asks about the statement before it, so that we must send none in between.
func readsLastStatement(s sqltext.Tokens) bool {
	for i, t := range s {
		if t.Is("ROW_COUNT", "FOUND_ROWS") && s.At(i+1).Is("(") || t.Is("WARNING_COUNT", "ERROR_COUNT") && s.Has("@") {
			return true
		}
	}
	return s.At(0).Is("SHOW", "GET")
}

// onlyReadsLastStatement recognises SELECT FOUND_ROWS() and the like, which have no value to misread.
func (s *statement) onlyReadsLastStatement() bool {
	tokens := s.tokens()
	return s.verb.Is("SELECT") && readsLastStatement(tokens) && !slices.ContainsFunc(tokens, func(t sqltext.Token) bool {
		return t.Kind == sqltext.String || t.Kind == sqltext.Number || t.Is("?", "FROM")
	})
}
