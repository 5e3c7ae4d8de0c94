package rows

import (
	"context"
	"database/sql/driver"
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/private"
)

// userTypes are the types that a database defines itself, as one connection has read
// them. A result names a type only by its OID, and nothing can be looked up while rows
// are arriving. So a connection reads all types before its first query, and again after
// it has met one that is newer.
type userTypes struct {
	definitions  map[uint32]typeDefinition
	current      bool // no newer type has been met
	refused      bool // the server does not let us read them
	noSecondConn bool // a second connection has been tried, and cannot be had
}

type typeDefinition struct {
	base, element uint32 // of a domain, and of an array
	delimiter     byte
}

// firstUserOID is the lowest OID that differs between servers.
const firstUserOID = 10000

// typesQuery uses only what every server that descends from PostgreSQL has.
const typesQuery = `SELECT oid, typbasetype, typelem, typlen, typdelim FROM pg_catalog.pg_type WHERE oid OPERATOR(pg_catalog.>=) '10000'`

// lookUpTime bounds a look-up of types that no caller's context can stop.
const lookUpTime = 3 * time.Second

func typesOf(c driver.Conn) *userTypes {
	if conn := PgxConn(c); conn != nil {
		return &StateOf(conn).types
	}
	return cursor.State[userTypes](c)
}

// ResolveTypes reads the database's own types if the connection lacks them. The
// engine's own value rules then find them there.
func (Engine) ResolveTypes(ctx context.Context, s cursor.Statement) (cursor.Values, error) {
	conn := PgxConn(s.Driver)
	if conn == nil && private.ImportPath(s.Driver) != libpqPackage && !IsPgdriver(s.Driver) {
		return nil, nil
	}
	types := typesOf(s.Driver)
	// A query of ours would keep the transaction from a SET TRANSACTION.
	if types.current || types.refused || Syntax.Verb(s.SQL).Is("SET", "SHOW", "BEGIN", "START", "LOCK") {
		return nil, nil
	}
	var err error
	if conn != nil {
		err = types.load(ctx, conn.PgConn())
	} else {
		err = types.loadThroughDriver(ctx, s.Driver)
	}
	_, native := s.Top.(*NativeConn)
	switch {
	case err == nil:
		return nil, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case native:
		return nil, err
	}
	return nil, driver.ErrBadConn // s has not been sent, so it may go to another connection
}

// loadThroughDriver is load for lib/pq and pgdriver, which would wait for ever on a dead link.
// It outlasts ctx, since a deadline that falls within the look-up must not cost a healthy connection.
func (u *userTypes) loadThroughDriver(ctx context.Context, conn driver.Conn) error {
	b := backendOf(conn)
	if b == nil {
		return u.store(drivercall.QueryText(context.WithoutCancel(ctx), conn, typesQuery))
	}
	ctx, cancel := cursor.Outlast(ctx, lookUpTime)
	defer cancel()
	return u.store(b.query(ctx, typesQuery))
}

// load leaves a transaction as it was. It fails only if the connection has.
func (u *userTypes) load(ctx context.Context, conn *pgconn.PgConn) error {
	switch {
	case conn.IsClosed() || conn.IsBusy() || conn.TxStatus() == failedTransaction:
		return nil
	case conn.TxStatus() != inTransaction:
		return u.store(QueryScript(ctx, conn, typesQuery))
	}
	err := u.store(QueryScript(ctx, conn, setSavepoint+"; "+typesQuery+"; "+releaseSavepoint))
	if err == nil && conn.TxStatus() == failedTransaction {
		return conn.Exec(ctx, undoSavepoint).Close()
	}
	return err
}

// loadOnSecondConn is for while conn is busy with rows. It cannot see the types
// of a transaction that is still open.
func (u *userTypes) loadOnSecondConn(conn *pgx.Conn) {
	if u.refused || u.noSecondConn {
		return
	}
	config := &conn.Config().Config
	if u.noSecondConn = !canConnect(config); u.noSecondConn {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookUpTime)
	defer cancel()
	second, err := pgconn.ConnectConfig(ctx, config)
	if u.noSecondConn = err != nil; u.noSecondConn {
		return
	}
	defer second.Close(ctx)
	if second.Conn().RemoteAddr().String() == conn.PgConn().Conn().RemoteAddr().String() { // another server may have other OIDs
		_ = u.load(ctx, second) // the type then stays unknown
	}
}

// store keeps the result of [typesQuery]. The server's refusal is no error.
func (u *userTypes) store(table [][]string, err error) error {
	if err != nil {
		if !cursor.FromDatabase(err) {
			return err
		}
		d, _ := diagnose(err)
		u.refused = d.SQLState != abortedState && d.Code != envelope.Canceled && d.Code != envelope.Timeout
		return nil
	}
	u.definitions, u.current = make(map[uint32]typeDefinition, len(table)), true
	for _, row := range table {
		d := typeDefinition{base: parseOID(row[1]), delimiter: (row[4] + ",")[0]}
		if row[3] == "-1" { // a type of fixed size can have elements too, as point does
			d.element = parseOID(row[2])
		}
		u.definitions[parseOID(row[0])] = d
	}
	return nil
}

func parseOID(digits string) uint32 {
	oid, _ := strconv.ParseUint(digits, 10, 32) // 0 is no type
	return uint32(oid)
}

// knows reports whether codecOf is right about a type. If not, the next query reads the types again.
func (u *userTypes) knows(oid uint32) bool {
	_, known := u.definitions[oid]
	if known = known || oid < firstUserOID; !known {
		u.current = false
	}
	return known
}

// codecOf follows domains and arrays down to a built-in type. Any other is text.
func (u *userTypes) codecOf(oid uint32, offsets bool) *codec {
	switch d := u.definitions[oid]; {
	case offsets && oid == pgtype.TimestamptzOID:
		return offsetCodec
	case offsets && oid == pgtype.TimestamptzArrayOID:
		return arrayOf(offsetCodec, ',')
	case d.base != 0:
		return u.codecOf(d.base, offsets)
	case d.element != 0:
		return arrayOf(u.codecOf(d.element, offsets), d.delimiter)
	}
	return codecOf(oid)
}

var arrayStart = regexp.MustCompile(`^(\{|\[-?\d+:)`)

// unknownColumn is for a type that could not be looked up in time. Its text is right
// for any type but an array.
func unknownColumn(typeName string) cursor.Column {
	c := textCodec.column(typeName)
	c.Type = envelope.TypeAny
	c.Check = func(v driver.Value) error {
		text, _ := v.(string)
		raw, _ := v.([]byte)
		if arrayStart.MatchString(text) || arrayStart.Match(raw) {
			return errUnknownType
		}
		return nil
	}
	return c
}

var errUnknownType = errors.New("may be an array of a type that this connection has not looked up yet. " +
	"Run the query again, or select to_json of the column, or cast it to text")
