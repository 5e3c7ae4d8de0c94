package postgres

import (
	"database/sql/driver"
	"encoding/binary"
	"net"
	"reflect"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// This file holds all that depends on a driver's private fields. The conformance
// tests fail on each driver whose fields have changed.

// backendOf returns the socket of a connection of lib/pq or bun's pgdriver, and the
// process ID and secret that a cancel request has to quote.
//
// Both drivers keep these private. If a field is missing the socket is nil, and a
// call that has to stop then says that this could not be confirmed.
func backendOf(c driver.Conn) (socket net.Conn, key []byte) {
	var names [3]string
	switch packageOf(c) {
	case libpqPackage:
		names = [...]string{"c", "pid", "secretKey"}
	case pgdriverPackage:
		names = [...]string{"netConn", "processID", "secretKey"}
	default:
		return nil, nil
	}
	conn := reflect.ValueOf(c).Elem()
	link, pid, secret := conn.FieldByName(names[0]), conn.FieldByName(names[1]), conn.FieldByName(names[2])
	if !link.IsValid() || link.Type() != reflect.TypeFor[net.Conn]() || !pid.CanInt() || !secret.IsValid() {
		return nil, nil
	}
	key = binary.BigEndian.AppendUint32(nil, uint32(pid.Int()))
	switch {
	case secret.CanInt():
		key = binary.BigEndian.AppendUint32(key, uint32(secret.Int()))
	case secret.Type() == reflect.TypeFor[[]byte]():
		key = append(key, secret.Bytes()...)
	default:
		return nil, nil
	}
	return *(*net.Conn)(link.Addr().UnsafePointer()), key
}

// inboxOf returns nil unless rows are read straight from conn's buffer, with nobody
// between who would miss them. Where a field is missing, rows are only read more slowly.
func inboxOf(conn *pgconn.PgConn, rows wireRows) *inbox {
	_, ours := rows.(*pipeline)
	if t := reflect.TypeOf(rows); !ours && (t.Kind() != reflect.Pointer || t.Elem().PkgPath() != reflect.TypeFor[pgx.Conn]().PkgPath()) {
		return nil
	}
	if limit := messageLimitOf(conn); limit == nil || 0 < *limit && *limit < longBuffer {
		return nil
	}
	frontend := reflect.ValueOf(conn.Frontend()).Elem()
	tracer, reader := frontend.FieldByName("tracer"), reflect.Indirect(frontend.FieldByName("cr"))
	if !tracer.IsValid() || !tracer.IsZero() || reader.Kind() != reflect.Struct {
		return nil
	}
	in := &inbox{buffer: address[*[]byte](reader, "buf"), start: address[int](reader, "rp"), end: address[int](reader, "wp"), size: address[int](reader, "minBufSize")}
	if in.buffer == nil || in.start == nil || in.end == nil || in.size == nil {
		return nil
	}
	switch conn.Conn().(type) {
	case *net.TCPConn, *net.UnixConn:
		in.plainSocket = true
	}
	return in
}

// messageLimitOf returns the longest message that conn takes, or nil if the field is
// missing. pgx's public configuration shows neither its default nor a later SetMaxBodyLen.
func messageLimitOf(conn *pgconn.PgConn) *int {
	return address[int](reflect.ValueOf(conn.Frontend()).Elem(), "maxBodyLen")
}

// address returns a pointer to the named field of s, or nil unless that is a T.
func address[T any](s reflect.Value, name string) *T {
	field := s.FieldByName(name)
	if !field.CanAddr() || field.Type() != reflect.TypeFor[T]() {
		return nil
	}
	return (*T)(field.Addr().UnsafePointer())
}

// lastMessage returns the type and the length in the header that f has read last. If a
// field is missing the length is 0, and a message that was too long fails the call as
// a lost connection.
func lastMessage(f *pgproto3.Frontend) (kind byte, length int) {
	fields := reflect.ValueOf(f).Elem()
	msgType, bodyLen := fields.FieldByName("msgType"), fields.FieldByName("bodyLen")
	if msgType.Kind() != reflect.Uint8 || bodyLen.Kind() != reflect.Int {
		return 0, 0
	}
	return byte(msgType.Uint()), int(bodyLen.Int())
}

// hookNotices has c's driver add to n whatever it gives the application's own notice
// handler, until unhook is called. pgx takes a handler only as it connects, lib/pq
// only from a package that imports it, and bun's pgdriver drops notices.
func hookNotices(c driver.Conn, n *notices) (unhook func()) {
	if conn := pgxConn(c); conn != nil {
		field := reflect.ValueOf(conn.PgConn()).Elem().FieldByName("config")
		if !field.IsValid() || field.Type() != reflect.TypeFor[*pgconn.Config]() {
			n.add("", noticesUnknown)
			return nil
		}
		config := (*pgconn.Config)(field.UnsafePointer()) // each connection has its own
		own := config.OnNotice
		config.OnNotice = func(conn *pgconn.PgConn, notice *pgconn.Notice) {
			n.add(notice.SeverityUnlocalized, notice.Message)
			if own != nil {
				own(conn, notice)
			}
		}
		return func() { config.OnNotice = own }
	}
	if packageOf(c) != libpqPackage {
		return nil
	}
	field := reflect.ValueOf(c).Elem().FieldByName("noticeHandler")
	if field.Kind() != reflect.Func || field.Type().NumIn() != 1 || field.Type().NumOut() != 0 || !field.Type().In(0).Implements(reflect.TypeFor[pqError]()) {
		n.add("", noticesUnknown)
		return nil
	}
	handler := reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
	own := reflect.ValueOf(handler.Interface())
	handler.Set(reflect.MakeFunc(field.Type(), func(args []reflect.Value) []reflect.Value {
		notice := args[0].Interface().(pqError)
		n.add(notice.Get('S'), notice.Get('M'))
		if !own.IsNil() {
			own.Call(args)
		}
		return nil
	}))
	return func() { handler.Set(own) }
}

const noticesUnknown = "the server's warnings cannot be read from this version of the driver"
