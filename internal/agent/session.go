package agent

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// ErrNotBegun is matched by the failure of a session whose connection was lost
// before its transaction began. A read may then start again on another.
var ErrNotBegun = errors.New("the transaction has not begun")

// ErrExposed is matched by the failure of a session that could read something hidden.
var ErrExposed = errors.New("the account can read what is meant to be hidden")

// SessionOptions say what one tool call needs of its transaction.
type SessionOptions struct {
	// SQLConn is borrowed from the application's pool. Conn is what lies under it.
	SQLConn *sql.Conn
	Conn    cursor.Conn
	Write   bool
	// Timeout is what is left of the call's time. The session sets the server's own
	// limit from it, unless that is lower already, so that a killed process leaves
	// nothing running.
	Timeout time.Duration
	// MaxRowBytes is [cursor.Plan.MaxRowBytes], for a session that can keep a larger
	// row from being read or built at all.
	MaxRowBytes int
	// Role and Settings, if set, are the caller's. Only an engine with CheckRole is given them.
	Role     string
	Settings map[string]string
	// Hidden, if set, is what no statement may read. An engine with a Hider refuses
	// each such read. One with Grants fails the session with [ErrExposed], before it
	// gives any row, if a grant on a hidden table or column lets the call read it.
	Hidden *catalog.Hidden
	// HiddenNames are what Hidden matched when EachColumn was last asked.
	HiddenNames []catalog.ColumnName
}

// Session is one tool call's transaction. The caller watches each of its calls,
// so a session need not stop statements itself.
type Session interface {
	// QueryContext runs the tools' own queries.
	catalog.Querier
	// Syntax returns the lexical rules that this connection's settings give.
	Syntax() sqltext.Dialect
	// Open and Exec run the caller's statement, and have the server refuse a second
	// one where it can be made to. They and the cursor run within [sql.Conn.Raw], so
	// they use s, and not the sql.Conn.
	Open(ctx context.Context, s cursor.Statement, p *cursor.Plan) (cursor.Cursor, error)
	Exec(ctx context.Context, s cursor.Statement) (driver.Result, error)
	// Warnings returns what the server had to say about that statement, which has
	// succeeded: the first few messages, and how many there were.
	Warnings(ctx context.Context) (first []string, count int, err error)
	Commit(ctx context.Context) error
	// End rolls back what is not committed, and undoes what the call has done to the
	// connection. statement is the caller's, or nil if none was sent.
	End(ctx context.Context, statement sqltext.Tokens) SessionEnd
}

// SessionEnd is what a session leaves behind.
type SessionEnd struct {
	// Reusable says that the connection is as it was. Otherwise it is closed.
	Reusable bool
	// Caveat is a sentence about a write that may have taken effect although it was
	// not committed, or "".
	Caveat string
	// Failure, if set, is why the call has failed, where the driver's error hides that.
	Failure error
}
