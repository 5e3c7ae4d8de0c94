package postgres

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/rowjson/rowjson/internal/cursor"
)

// socketCanceler is for the drivers other than pgx. Left to themselves, lib/pq sends
// one cancel, which can overtake its statement, and bun's pgdriver sends none.
// Neither stops waiting for a dead link when its context ends.
type socketCanceler struct {
	socket  net.Conn
	key     []byte
	unwatch func() bool
}

func cancelerBySocket(conn driver.Conn) cursor.Canceler {
	socket, key := backendOf(conn)
	if socket == nil {
		return cursor.Canceler{Location: cursor.Server}
	}
	c := &socketCanceler{socket: socket, key: key}
	return cursor.Canceler{Location: cursor.Server, Bind: c.bind, Send: c.send, Finish: c.finish}
}

func (c *socketCanceler) bind(ctx context.Context) context.Context {
	c.unwatch = context.AfterFunc(ctx, c.hangUp)
	return ctx
}

// hangUp fails the driver's read, or else its next write, after which the pool drops it.
func (c *socketCanceler) hangUp() { _ = c.socket.Close() }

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

func (c *socketCanceler) finish(_ context.Context, ending cursor.Ending) error {
	if c.unwatch != nil {
		c.unwatch()
	}
	if ending == cursor.Unsettled {
		c.hangUp()
	}
	return nil
}
