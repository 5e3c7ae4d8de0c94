package rows

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"

	"github.com/rowjson/rowjson/internal/cursor"
)

// Transaction states, as the server reports them.
const (
	inTransaction     = 'T'
	failedTransaction = 'E'
)

// abortedState is the SQLSTATE of any statement in a failed transaction.
const abortedState = "25P02"

const (
	setSavepoint     = "SAVEPOINT rowjson"
	releaseSavepoint = "RELEASE SAVEPOINT rowjson"
	undoSavepoint    = "ROLLBACK TO SAVEPOINT rowjson; " + releaseSavepoint
)

// Canceler stops a statement with a cancel request, which has a connection of its own.
func (Engine) Canceler(ctx context.Context, s cursor.Statement) (cursor.Canceler, error) {
	conn := PgxConn(s.Driver)
	if conn == nil {
		return cancelerBySocket(ctx, s)
	}
	if conn.IsClosed() {
		return cursor.Canceler{UndoesScripts: true}, nil
	}
	return StateOf(conn).prepareCancel(ctx, s)
}

// prepareCancel also switches to UTF-8, since [State.finish] is the one place where that can be undone.
func (s *State) prepareCancel(ctx context.Context, statement cursor.Statement) (cursor.Canceler, error) {
	if err := s.useUTF8(ctx, statement.SQL); err != nil {
		return cursor.Canceler{}, err
	}
	idle := s.conn.TxStatus() != inTransaction
	s.shielded = statement.InTransaction && !idle && canShield(statement.SQL)
	if s.shielded {
		if err := s.exec(ctx, setSavepoint); err != nil {
			s.restoreEncoding(ctx)
			return cursor.Canceler{}, err
		}
	}
	s.canceler.KeepsTransaction = idle || s.shielded
	return s.canceler, nil
}

// canShield reports whether a savepoint can keep a cancel of sql from aborting its
// transaction. Other statements than these could clash with the savepoint.
func canShield(sql string) bool { return Syntax.Verb(sql).Is("SELECT", "WITH", "VALUES", "TABLE") }

// sendCancel also asks ctx, because pgx returns nil when its wait for the server times out.
func (s *State) sendCancel(ctx context.Context) error {
	return cmp.Or(s.conn.CancelRequest(ctx), ctx.Err())
}

// closeSocket fails the driver's read, or else its next write, after which the pool drops the connection.
func closeSocket(socket net.Conn) {
	if secure, ok := socket.(*tls.Conn); ok { // whose own Close would first write to the dead link
		socket = secure.NetConn()
	}
	_ = socket.Close()
}

// finish drops the savepoint. After the statement's own failure it stays, and the
// transaction is left aborted, as it would be without rowjson.
func (s *State) finish(ctx context.Context, ending cursor.Ending) error {
	defer s.restoreEncoding(ctx)
	switch {
	case ending == cursor.Unsettled:
		_ = s.conn.Close(ctx) // the pool then drops it
	case !s.shielded || s.conn.IsClosed():
	case s.conn.TxStatus() == inTransaction:
		return s.exec(ctx, releaseSavepoint)
	case s.conn.TxStatus() == failedTransaction && ending != cursor.Undisturbed:
		return s.exec(ctx, undoSavepoint)
	}
	return nil
}

func (s *State) exec(ctx context.Context, sql string) error { return s.conn.Exec(ctx, sql).Close() }
