package rows

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
)

// socketCanceler is for the drivers other than pgx. Left to themselves, lib/pq sends
// one cancel, which can overtake its statement, and bun's pgdriver sends none.
// Neither stops waiting for a dead link when its context ends.
type socketCanceler struct {
	*backend
	shielded bool // by a savepoint
}

// backend is a connection of lib/pq or pgdriver, with what it takes to stop it from outside.
type backend struct {
	conn   driver.Conn
	socket net.Conn
	key    []byte // the process ID and the secret that a cancel request has to quote
}

// inTransactionQuery has a row unless it is its transaction's first statement.
const inTransactionQuery = "SELECT 1 WHERE pg_catalog.transaction_timestamp() OPERATOR(pg_catalog.<>) pg_catalog.statement_timestamp()"

func cancelerBySocket(ctx context.Context, s cursor.Statement) (cursor.Canceler, error) {
	c := &socketCanceler{backend: backendOf(s.Driver)}
	if c.backend == nil {
		return cursor.Canceler{UndoesScripts: true}, nil
	}
	// pgdriver closes a connection whose transaction has failed, savepoint or not.
	survives := s.InTransaction && canShield(s.SQL) && !IsPgdriver(s.Driver)
	if survives {
		found, err := c.query(ctx, inTransactionQuery)
		if c.shielded = len(found) > 0; c.shielded {
			_, err = c.query(ctx, setSavepoint)
		}
		if err != nil {
			return cursor.Canceler{}, err
		}
	}
	return cursor.Canceler{Send: c.send, Disconnect: c.disconnect, KeepsTransaction: survives, UndoesScripts: true, Finish: c.finish}, nil
}

// query runs a statement of our own, and disconnects if ctx ends before its answer.
func (b *backend) query(ctx context.Context, sql string) ([][]string, error) {
	stop := context.AfterFunc(ctx, b.disconnect)
	defer func() {
		if !stop() { // AfterFunc's goroutine could otherwise close the socket under the next statement
			b.disconnect()
		}
	}()
	table, err := drivercall.QueryText(context.WithoutCancel(ctx), b.conn, sql)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return table, nil
}

func (b *backend) disconnect() { closeSocket(b.socket) }

func (c *socketCanceler) send(ctx context.Context) error {
	request, err := (&pgproto3.CancelRequest{ProcessID: binary.BigEndian.Uint32(c.key), SecretKey: c.key[4:]}).Encode(nil)
	if err != nil {
		return err
	}
	server := c.socket.RemoteAddr()
	link, err := new(net.Dialer).DialContext(ctx, server.Network(), server.String())
	if err != nil {
		return err
	}
	defer link.Close()
	defer context.AfterFunc(ctx, func() { _ = link.SetDeadline(time.Now()) })()
	if _, err := link.Write(request); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, link) // the server closes its end once it has acted
	return err
}

// finish treats the savepoint as [State.finish] does.
func (c *socketCanceler) finish(ctx context.Context, ending cursor.Ending) error {
	if ending == cursor.Unsettled {
		c.disconnect()
		return nil
	}
	if !c.shielded {
		return nil
	}
	_, err := c.query(ctx, releaseSavepoint)
	if err == nil {
		return nil
	}
	if d, _ := diagnose(err); d.SQLState == abortedState && ending != cursor.Undisturbed {
		_, err = c.query(ctx, undoSavepoint)
	}
	return err
}
