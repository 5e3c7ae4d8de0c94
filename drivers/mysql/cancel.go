package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/guard"
)

// thread identifies a connection to its server. Closing a connection does not
// stop its statement: only KILL, from another connection, does.
type thread struct {
	id uint64
	// server guards against a load balancer, behind which the same id on another
	// server is somebody else's connection.
	server string
	asked  bool
}

// identify asks once for each connection. The id is 0 if the server would not tell.
func identify(ctx context.Context, conn driver.Conn) (thread, error) {
	t := cursor.State[thread](conn)
	if t.asked {
		return *t, nil
	}
	row, err := queryRow(ctx, conn, "SELECT CAST(CONNECTION_ID() AS CHAR), CONCAT(@@hostname, ':', @@port) LIMIT 1")
	if _, refused := errors.AsType[*mysql.MySQLError](err); err != nil && !refused {
		return thread{}, err
	}
	t.asked = true
	if err == nil {
		t.id, _ = strconv.ParseUint(row[0], 10, 64)
		t.server = row[1]
	}
	return *t, nil
}

// queryRow reads to the end of the result, since the driver's Close heeds no context.
func queryRow(ctx context.Context, conn driver.Conn, query string) (row []string, err error) {
	rows, err := drivercall.Query(ctx, conn, query, nil)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := make([]driver.Value, len(rows.Columns()))
	if err := rows.Next(values); err != nil {
		return nil, err
	}
	for _, v := range values {
		row = append(row, fmt.Sprintf("%s", v))
	}
	if err := rows.Next(values); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, errors.New("more than one row"))
	}
	return row, nil
}

// readsLastStatement reports whether query asks about the statement before it,
// which asking for the connection's id would become.
func readsLastStatement(query string) bool {
	s := guard.Statement(slices.Collect(syntax.Tokens(query)))
	for i, t := range s {
		if t.Is("ROW_COUNT", "FOUND_ROWS") && s.At(i+1).Is("(") || t.Is("WARNING_COUNT", "ERROR_COUNT") && s.Has("@") {
			return true
		}
	}
	return s.At(0).Is("SHOW", "GET")
}

// Canceler stops a statement with KILL QUERY, which leaves its connection and its transaction open.
func (mysqlEngine) Canceler(ctx context.Context, s cursor.Statement) (cursor.Canceler, error) {
	unstoppable := cursor.Canceler{Location: cursor.Server}
	if s.Dial == nil || !cursor.State[thread](s.Driver).asked && readsLastStatement(s.SQL) {
		return unstoppable, nil
	}
	t, err := identify(ctx, s.Driver)
	switch {
	case err != nil && ctx.Err() == nil: // the statement has not been sent, so it may go on another connection
		return unstoppable, errors.Join(driver.ErrBadConn, err)
	case err != nil, t.id == 0:
		return unstoppable, err
	}
	k := &killer{victim: t, conn: s.Conn}
	return cursor.Canceler{Location: cursor.Server, Connect: k.connect, Send: k.send, KeepsTransaction: true, Finish: k.finish}, nil
}

type killer struct {
	victim  thread
	conn    cursor.Conn
	other   driver.Conn // nil until connect has succeeded
	release func()
}

func (k *killer) connect(ctx context.Context) error {
	if k.other != nil {
		return nil
	}
	other, release, err := k.conn.Dial(ctx)
	if err != nil {
		return err
	}
	t, err := identify(ctx, other)
	if err == nil && (t.server != k.victim.server || t.id == k.victim.id) {
		err = errors.New("the second connection reached another server")
	}
	if err != nil {
		release()
		return err
	}
	k.other, k.release = other, release
	return nil
}

func (k *killer) send(ctx context.Context) error {
	_, err := drivercall.Exec(ctx, k.other, "KILL QUERY "+strconv.FormatUint(k.victim.id, 10), nil)
	return err
}

func (k *killer) finish(ctx context.Context, ending cursor.Ending) error {
	if k.other != nil {
		k.release()
	}
	switch ending {
	case cursor.Unsettled:
		_ = k.conn.Driver.Close() // the pool then drops it
	case cursor.Canceled:
		// A KILL that came just after the statement's end would hit the next one.
		_, _ = drivercall.Exec(ctx, k.conn.Driver, "DO SLEEP(0)", nil)
	}
	return nil
}
