package rows

import (
	"context"
	"database/sql/driver"
	"errors"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/internal/cursor"
)

// Canceler stops a statement with KILL QUERY, which leaves its connection and its transaction
// open. Closing a connection does not stop its statement.
func (Engine) Canceler(ctx context.Context, s cursor.Statement) (none cursor.Canceler, err error) {
	if s.Kept != nil && s.Kept.Send != nil {
		return *s.Kept, nil
	}
	if s.Dial == nil && configOf(s.Driver) == nil {
		return none, nil
	}
	if !cursor.State[Server](s.Driver).identified && readsLastStatement(Syntax.Lex(s.SQL)) {
		return none, nil // asking for the id would change what the statement reads
	}
	server, err := Identify(ctx, s.Driver)
	switch {
	case err != nil && ctx.Err() == nil: // the statement has not been sent, so it may go on another connection
		return none, errors.Join(driver.ErrBadConn, err)
	case err != nil, !server.Direct():
		return none, err
	}
	k := &killer{victim: server, conn: s.Conn}
	canceler := cursor.Canceler{Connect: k.connect, Send: k.send, KeepsTransaction: true, Finish: k.finish}
	if socket := socketOf(s.Driver); socket != nil {
		canceler.Disconnect = func() { _ = socket.Close() }
	}
	if s.Kept != nil {
		*s.Kept = canceler
	}
	return canceler, nil
}

// killer sends KILL QUERY for one connection, the victim, from another.
type killer struct {
	victim  Server
	conn    cursor.Conn
	other   driver.Conn // nil until connect has succeeded
	release func()
	refused bool // logging in as the victim has failed
}

func (k *killer) connect(ctx context.Context) error {
	if k.other != nil {
		return nil
	}
	other, release, err := k.dial(ctx)
	if err != nil {
		return err
	}
	server, err := Identify(ctx, other)
	if err == nil && (!server.Direct() || server.instance != k.victim.instance || server.id == k.victim.id) {
		err = errors.New("the second connection reached another server, or one that has restarted")
	}
	if err != nil {
		release()
		return err
	}
	k.other, k.release = other, release
	return nil
}

// dial spares the application's pool, which may be full, by logging in as the victim
// did. That can fail where the pool would not, as when a password has since expired.
func (k *killer) dial(ctx context.Context) (driver.Conn, func(), error) {
	config := configOf(k.conn.Driver)
	if config == nil || k.conn.Dial != nil && (!k.conn.Borrows || k.refused) {
		return k.conn.Dial(ctx)
	}
	if k.refused { // each try may count against the account
		return nil, nil, errors.New("the server has refused a second connection")
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, nil, err
	}
	other, err := connector.Connect(ctx)
	k.refused = err != nil
	return other, func() { _ = other.Close() }, err
}

func (k *killer) send(ctx context.Context) error {
	err := Execute(ctx, k.other, "KILL QUERY "+strconv.FormatUint(k.victim.id, 10))
	if err != nil && !cursor.FromDatabase(err) { // the next try gets a new connection
		k.release()
		k.other = nil
	}
	return err
}

func (k *killer) finish(ctx context.Context, ending cursor.Ending) error {
	if k.other != nil {
		k.release()
	}
	k.other, k.release, k.refused = nil, nil, false // for the connection's next statement
	switch ending {
	case cursor.Unsettled:
		_ = k.conn.Driver.Close() // the pool then drops it
	case cursor.Canceled:
		// A KILL that came just after the statement's end would hit the next one.
		_ = Execute(ctx, k.conn.Driver, "DO SLEEP(0)")
	}
	return nil
}
