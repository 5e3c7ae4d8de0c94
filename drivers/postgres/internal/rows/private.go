package rows

import (
	"database/sql/driver"
	"encoding/binary"
	"net"
	"reflect"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rowjson/rowjson/internal/private"
)

// This file holds all that depends on a driver's private fields. The conformance
// tests fail on each driver whose fields have changed.

// backendOf returns nil unless c is a connection of lib/pq or pgdriver, with the fields that we
// need. Without them, a call that has to stop says that this could not be confirmed.
func backendOf(c driver.Conn) *backend {
	var link *net.Conn
	switch private.ImportPath(c) {
	case libpqPackage:
		link = private.Field[net.Conn](c, "c")
	case pgdriverPackage:
		link = private.Field[net.Conn](c, "netConn")
	default:
		return nil
	}
	pid, secret := private.Value(c, "pid"), private.Value(c, "secretKey")
	if !pid.IsValid() {
		pid = private.Value(c, "processID")
	}
	if link == nil || *link == nil || !pid.CanInt() || !secret.IsValid() {
		return nil
	}
	key := binary.BigEndian.AppendUint32(nil, uint32(pid.Int()))
	switch {
	case secret.CanInt():
		key = binary.BigEndian.AppendUint32(key, uint32(secret.Int()))
	case secret.Type() == reflect.TypeFor[[]byte]():
		key = append(key, secret.Bytes()...)
	default:
		return nil
	}
	return &backend{conn: c, socket: *link, key: key}
}

// pgxRowsOf returns nil unless rows are those of pgx's driver.
func pgxRowsOf(rows driver.Rows) pgx.Rows {
	if own, ok := rows.(*stdlib.Rows); ok {
		if result := private.Field[pgx.Rows](own, "rows"); result != nil {
			return *result
		}
	}
	return nil
}

// columnTypeOf returns the connection of rows of lib/pq or pgdriver, and the OID of
// their i'th column. If a field is missing the connection is nil.
func columnTypeOf(rows driver.Rows, i int) (_ driver.Conn, oid uint32) {
	switch private.ImportPath(rows) {
	case libpqPackage:
		if types := private.Value(rows, "colTyps"); types.Kind() == reflect.Slice && i < types.Len() {
			if field := private.Value(types.Index(i).Addr().Interface(), "OID"); field.CanUint() {
				oid = uint32(field.Uint())
			}
		}
	case pgdriverPackage:
		if types := private.Field[[]int32](rows, "rowDesc", "types"); types != nil && i < len(*types) {
			oid = uint32((*types)[i])
		}
	}
	if oid == 0 {
		return nil, 0
	}
	field := private.Value(rows, "cn")
	if !field.IsValid() {
		return nil, 0
	}
	conn, _ := field.Interface().(driver.Conn)
	return conn, oid
}

// resultsOf returns the reader of all of a script's results, or nil.
func resultsOf(rows pgx.Rows) *pgconn.MultiResultReader {
	if results := private.Field[*pgconn.MultiResultReader](rows, "multiResultReader"); results != nil {
		return *results
	}
	return nil
}

// canConnect reports whether pgconn.ConnectConfig takes config. It panics at that of a
// connection which was made by Connect2.
func canConnect(config *pgconn.Config) bool {
	parsed := private.Field[bool](config, "createdByParseConfig")
	return parsed != nil && *parsed
}

// bufferOf returns nil if a field is missing.
func bufferOf(conn *pgconn.PgConn) *sharedBuffer {
	frontend := conn.Frontend()
	b := &sharedBuffer{
		buffer: private.Field[*[]byte](frontend, "cr", "buf"),
		start:  private.Field[int](frontend, "cr", "rp"), end: private.Field[int](frontend, "cr", "wp"),
		limit: MessageLimit(conn), tracer: private.Value(frontend, "tracer"),
	}
	if b.buffer == nil || b.start == nil || b.end == nil || b.limit == nil || !b.tracer.IsValid() {
		return nil
	}
	return b
}

// shareBuffer returns nil unless source reads straight from conn's buffer, with no
// wrapper of the program's that has to see each row.
func shareBuffer(conn *pgx.Conn, source Source) *sharedBuffer {
	if b := StateOf(conn).buffer; private.Pgx.Tested() && b.usable() && private.ImportPath(source) == pgxPackage {
		return b
	}
	return nil
}

var pgxPackage = private.ImportPath((*pgx.Conn)(nil))

// MessageLimit returns the longest message that conn takes, or nil if the field is
// missing. pgx's public configuration shows neither its default nor a later SetMaxBodyLen.
func MessageLimit(conn *pgconn.PgConn) *int { return private.Field[int](conn.Frontend(), "maxBodyLen") }

// LastMessage returns the type and the length in the header that conn has read last. If
// a field is missing the length is 0, and a message that was too long fails the call as
// a lost connection.
func LastMessage(conn *pgconn.PgConn) (kind byte, length int) {
	msgType, bodyLen := private.Field[byte](conn.Frontend(), "msgType"), private.Field[int](conn.Frontend(), "bodyLen")
	if msgType == nil || bodyLen == nil {
		return 0, 0
	}
	return *msgType, *bodyLen
}

// HookNotices has c's driver also give each of the server's notices to see, until unhook
// is called. It returns nil if it cannot: pgx takes a handler only as it connects,
// lib/pq only from a package that imports it, and pgdriver drops notices.
func HookNotices(c driver.Conn, see func(severity, message string)) (unhook func()) {
	if conn := PgxConn(c); conn != nil {
		handler := private.Field[pgconn.NoticeHandler](conn.PgConn(), "runtime", "OnNotice") // each connection has its own
		if handler == nil {
			return nil
		}
		own := *handler
		*handler = func(conn *pgconn.PgConn, notice *pgconn.Notice) {
			see(notice.SeverityUnlocalized, notice.Message)
			if own != nil {
				own(conn, notice)
			}
		}
		return func() { *handler = own }
	}
	if private.ImportPath(c) != libpqPackage {
		return nil
	}
	handler := private.Value(c, "noticeHandler")
	if handler.Kind() != reflect.Func {
		return nil
	}
	signature := handler.Type()
	if signature.NumIn() != 1 || signature.NumOut() != 0 || !signature.In(0).Implements(reflect.TypeFor[pqError]()) {
		return nil
	}
	own := reflect.ValueOf(handler.Interface())
	handler.Set(reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		notice := args[0].Interface().(pqError)
		see(notice.Get('S'), notice.Get('M'))
		if !own.IsNil() {
			own.Call(args)
		}
		return nil
	}))
	return func() { handler.Set(own) }
}
