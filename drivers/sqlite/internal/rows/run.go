package rows

import (
	"context"
	"database/sql/driver"
	"io"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Open has the driver start s, so that arguments, hooks, locks and middleware work as
// they always do. Only the reading of the rows is taken over.
func (e Engine) Open(ctx context.Context, s cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	if verb := Syntax.Verb(s.SQL); (sqltext.IsRowVerb(verb) || verb.Is("WITH", ";")) && onlyCounts(s.SQL) {
		result, err := e.Exec(ctx, s)
		if err != nil {
			return nil, err
		}
		return counted(engine.Outcome(e, s.SQL, result)), nil
	}
	conn, _ := capi.ConnOf(s.Top)
	rows, strict, err := checked(ctx, conn, s, func() (driver.Rows, error) { return s.Query(ctx) })
	if err != nil {
		return nil, ExplainSearch(s.Conn, s.SQL, err)
	}
	if conn.DB == 0 { // middleware may still hand on modernc's own rows
		conn, _ = capi.ConnOf(s.Driver)
	}
	if c := newStepper(conn, s.Driver, rows); c != nil {
		c.strict = strict
		return c, nil
	}
	if isOlderMattn(rows) {
		rows = unconverted(rows)
	}
	return &reader{cursor.Reader{Rows: rows}, strict, s.Conn, s.SQL}, nil
}

// Exec runs s after the same checks as Open.
func (Engine) Exec(ctx context.Context, s cursor.Statement) (driver.Result, error) {
	conn, _ := capi.ConnOf(s.Top)
	result, strict, err := checked(ctx, conn, s, func() (driver.Result, error) { return Run(ctx, s) })
	strict.end()
	return result, ExplainSearch(s.Conn, s.SQL, err)
}

// onlyCounts reports whether sql changes rows, and returns none. Only an Exec is told how many.
func onlyCounts(sql string) bool {
	writes := false
	for s := range Syntax.Statements(sql) {
		if !s.ChangesRows() || s.ReturnsRows() {
			return false
		}
		writes = true
	}
	return writes
}

// reader reads the driver's own rows.
type reader struct {
	cursor.Reader
	strict strictNames
	conn   cursor.Conn
	sql    string
}

func (r *reader) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	dst, err := r.Reader.AppendRow(dst, keys)
	return dst, ExplainSearch(r.conn, r.sql, err)
}

func (r *reader) Close() error {
	defer r.strict.end()
	return r.Reader.Close()
}

// counted is the cursor of a write that has run, and has no rows.
type counted document.Outcome

func (counted) Columns(*cursor.Plan) []cursor.Column            { return nil }
func (counted) AppendRow([]byte, document.Keys) ([]byte, error) { return nil, io.EOF }
func (counted) SkipRow() error                                  { return io.EOF }
func (counted) NextResultSet() error                            { return io.EOF }
func (counted) Close() error                                    { return nil }
func (c counted) Outcome() document.Outcome                     { return document.Outcome(c) }
