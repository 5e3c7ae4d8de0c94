package rows

import (
	"database/sql/driver"
	"net"
	"reflect"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/internal/private"
	"github.com/rowjson/rowjson/internal/wrap"
)

// This file holds all that is read from the driver's private fields, for which it has no
// public way. Each function gives nothing if a field is missing or has another type.

// configOf returns what conn was opened with, or nil.
func configOf(conn driver.Conn) *mysql.Config {
	if config := private.Field[*mysql.Config](conn, "cfg"); config != nil {
		return *config
	}
	return nil
}

// socketOf returns what conn talks through, beneath any TLS, or nil.
func socketOf(conn driver.Conn) net.Conn {
	if socket := private.Field[net.Conn](conn, "rawConn"); socket != nil {
		return *socket
	}
	return nil
}

// parseTimeOf returns the switch by which conn turns dates into time.Time, or nil.
func parseTimeOf(conn driver.Conn) *bool { return private.Field[bool](conn, "parseTime") }

// statusOf returns the server's status flags from its latest reply.
func statusOf(conn driver.Conn) (status uint16, ok bool) {
	if v := private.Value(conn, "status"); v.Kind() == reflect.Uint16 {
		return uint16(v.Uint()), true
	}
	return 0, false
}

// resultOf returns the counts of conn's latest query, or nil. Only Exec hands them out.
func resultOf(conn driver.Conn) mysql.Result {
	result, _ := private.Address(conn, "result").(mysql.Result)
	return result
}

// protocol is how a result's rows are sent.
type protocol uint8

const (
	unknownProtocol protocol = iota // the rows are not the driver's own
	textProtocol
	binaryProtocol // of a prepared statement
)

func protocolOf(rows driver.Rows) protocol {
	switch reflect.TypeOf(rows).String() {
	case "*mysql.textRows":
		return textProtocol
	case "*mysql.binaryRows":
		return binaryProtocol
	}
	return unknownProtocol
}

// driverRows returns the driver's own rows under any middleware, or nil.
func driverRows(rows driver.Rows) driver.Rows {
	if rows = wrap.RowsBeneath(rows); rows == nil || protocolOf(rows) == unknownProtocol {
		return nil
	}
	return rows
}

// columnField returns a field of the driver's description of one column, or nil.
func columnField[T any](rows driver.Rows, column int, name string) *T {
	columns := private.Value(driverRows(rows), "mysqlRows", "rs", "columns")
	if columns.Kind() != reflect.Slice || column >= columns.Len() {
		return nil
	}
	return private.Field[T](columns.Index(column).Addr().Interface(), name)
}

// setDecimals changes how many digits of a second the driver expects in a prepared statement's column.
func setDecimals(rows driver.Rows, column int, decimals byte) {
	if p := columnField[byte](rows, column, "decimals"); p != nil {
		*p = decimals
	}
}

func bitWidthOf(rows driver.Rows, column int) bitWidth {
	if length := columnField[uint32](rows, column, "length"); length != nil {
		return bitWidth(*length)
	}
	return 0
}

// bufferOf reports false if conn's packets come compressed, or its driver's version is not a tested one.
func bufferOf(conn driver.Conn) (b buffer, ok bool) {
	if !private.MySQL.Tested() {
		return b, false
	}
	b.unread, b.spare = private.Field[[]byte](conn, "buf", "buf"), private.Field[[]byte](conn, "buf", "cachedBuf")
	b.sequence = private.Field[uint8](conn, "sequence")
	compressed := private.Field[bool](conn, "compress")
	return b, b.unread != nil && b.spare != nil && b.sequence != nil && compressed != nil && !*compressed
}

// inboxOf reports false wherever [bufferOf] does.
func inboxOf(conn driver.Conn) (inbox, bool) {
	b, ok := bufferOf(conn)
	socket, config := private.Field[net.Conn](conn, "netConn"), configOf(conn)
	if !ok || socket == nil || config == nil {
		return inbox{}, false
	}
	return inbox{buffer: b, socket: *socket, timed: config.ReadTimeout > 0}, true
}
