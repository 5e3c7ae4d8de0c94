package rows

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
)

// Server is what a connection has been told of the server at its other end. One is kept
// for each of the driver's connections.
type Server struct {
	MariaDB    bool
	identified bool
	// instance names one run of one server. Behind a load balancer, or after a restart,
	// the same id is somebody else's connection.
	instance string
	id       uint64 // the connection's; 0 unless a KILL on the same instance is sure to take it
	utc      bool   // the session's time zone was UTC when it was last asked
}

// Direct reports whether the connection is known to be one thread of a MySQL or MariaDB
// server, and not a proxy's or that of another server that speaks their protocol.
func (s Server) Direct() bool { return s.id != 0 }

const sessionZone = "IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)"

// Identify returns conn's server, which it asks once for each connection. Whatever a server
// refuses to tell stays unknown.
func Identify(ctx context.Context, conn driver.Conn) (Server, error) {
	s := cursor.State[Server](conn)
	if s.identified {
		return *s, nil
	}
	// UUID_SHORT has the time at which the server started in its upper bits.
	row, err := queryRow(ctx, conn, "SELECT VERSION(), "+sessionZone+", @@pseudo_thread_id, CONCAT_WS(':', @@hostname, @@port, UUID_SHORT() >> 24) LIMIT 1")
	if IsRefusal(err) {
		row, err = queryRow(ctx, conn, "SELECT VERSION() LIMIT 1")
	}
	var id string
	if err == nil {
		id, err = connectionID(ctx, conn)
	}
	if err != nil && !IsRefusal(err) {
		return Server{}, err
	}
	row = append(row, "", "", "", "")
	version, zone, thread, instance := row[0], row[1], row[2], row[3]
	*s = Server{MariaDB: strings.Contains(version, "MariaDB"), identified: true, instance: instance, utc: isUTC(zone)}
	// A proxy numbers its clients itself, so its KILL takes other ids than the server's.
	if id == thread && !strings.Contains(version, "Vitess") {
		s.id, _ = strconv.ParseUint(id, 10, 64)
	}
	return *s, nil
}

// connectionID sends exactly the text that ProxySQL is reported to answer with an id of its own.
func connectionID(ctx context.Context, conn driver.Conn) (string, error) {
	row, err := queryRow(ctx, conn, "SELECT CONNECTION_ID()")
	if err == nil && row == nil { // sql_select_limit is 0
		row, err = queryRow(ctx, conn, "SELECT CONNECTION_ID() LIMIT 1")
	}
	return strings.Join(row, ""), err
}

// sessionIsUTC asks afresh, since a program can change its session's zone.
func sessionIsUTC(ctx context.Context, conn driver.Conn) (bool, error) {
	row, err := queryRow(ctx, conn, "SELECT "+sessionZone+" LIMIT 1")
	utc := isUTC(strings.Join(row, ""))
	cursor.State[Server](conn).utc = utc
	return utc, err
}

func isUTC(zone string) bool {
	return slices.Contains([]string{"+00:00", "UTC", "ETC/UTC", "COORDINATED UNIVERSAL TIME"}, strings.ToUpper(zone))
}

// IsRefusal reports whether err is the answer of a server that will not run a statement,
// as opposed to an interruption or a lost connection.
func IsRefusal(err error) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && !slices.Contains(interruptions, diagnoseServer(refusal).Code)
}

// queryRow returns the first row of a query of our own, or nil if it has none.
func queryRow(ctx context.Context, conn driver.Conn, query string) ([]string, error) {
	rows, err := drivercall.QueryText(ctx, conn, query)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// Execute runs a statement of our own.
func Execute(ctx context.Context, conn driver.Conn, statement string) error {
	_, err := drivercall.Exec(ctx, conn, statement, nil)
	return err
}
