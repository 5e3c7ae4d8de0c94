package postgres

import (
	"database/sql/driver"
	"encoding/binary"
	"net"
	"reflect"
)

// backendOf returns the socket of a connection of lib/pq or bun's pgdriver, and the
// process ID and secret that a cancel request has to quote.
//
// Both drivers keep these private. If a field is missing the socket is nil, and a
// call that has to stop then says that this could not be confirmed. The tests of
// examples/libpq and examples/pgdriver fail in that case.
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
