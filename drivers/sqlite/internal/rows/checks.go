package rows

import (
	"cmp"
	"context"
	"database/sql/driver"
	"strings"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Check refuses a statement that SQLite would not run as its author means it.
func Check(ctx context.Context, s cursor.Statement) error {
	if err := checkText(s.SQL); err != nil {
		return err
	}
	if strings.IndexByte(s.SQL, '"') >= 0 { // other SQL need not allocate try
		conn := s.Conn
		try := func(sql string) error { return compile(ctx, conn, sql) }
		if err := checkQuotedNames(ctx, try, s.SQL); err != nil {
			return err
		}
	}
	return checkDrop(ctx, s)
}

// checked calls run unless [Check] would refuse s. top is s.Top if that is modernc's own.
// The caller must end the strictNames once the statement is over.
func checked[T any](ctx context.Context, top capi.Conn, s cursor.Statement, run func() (T, error)) (result T, _ strictNames, err error) {
	if strict, ok := beginStrictNames(top, s); ok {
		if err = checkText(s.SQL); err == nil {
			result, err = run()
		}
		if err == nil {
			return result, strict, nil
		}
		if strict.end(); !isQuotedText(err) {
			return result, strictNames{}, err
		}
		// It has not been compiled, so nothing has run. The text may be a view's or a trigger's.
	}
	if err = Check(ctx, s); err == nil {
		result, err = run()
	}
	return result, strictNames{}, err
}

// CheckBefore implements [engine.Engine].
func (Engine) CheckBefore(ctx context.Context, s engine.Unsent) error {
	if err := checkText(s.SQL); err != nil || strings.IndexByte(s.SQL, '"') < 0 {
		return err
	}
	return checkQuotedNames(ctx, s.Try, s.SQL)
}

// checkText refuses SQL of which SQLite would skip a part: it stops at a NUL, and reads a
// comment up to an LF.
func checkText(sql string) error {
	if err := Syntax.CheckNothingSkipped(sql); err != nil {
		return dberror.New(envelope.InvalidArgument, err.Error(), nil)
	}
	return nil
}

func firstStatement(sql string) sqltext.Tokens {
	for s := range Syntax.Statements(sql) {
		return s
	}
	return nil
}

// beneathMiddleware returns the connection for a statement of ours. Middleware should see
// only the application's.
func beneathMiddleware(conn cursor.Conn) driver.Conn { return cmp.Or(conn.Driver, conn.Top) }

// compile returns the error of a query that runs nothing, such as an EXPLAIN.
func compile(ctx context.Context, conn cursor.Conn, sql string) error {
	return cursor.Statement{Conn: cursor.Conn{Top: beneathMiddleware(conn)}, SQL: sql}.Try(ctx)
}
