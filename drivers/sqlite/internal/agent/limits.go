package agent

import (
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/drivers/sqlite/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/private"
)

// maxPatternBytes bounds the pattern of a LIKE, a GLOB or a REGEXP. One match can take the
// text's length times the pattern's, and SQLite's own cannot be interrupted.
const maxPatternBytes = 1000

// maxValueBytes bounds any value that a statement reads or builds. It is far above
// what a result can hold, so that a query may still return a part of a big value.
func maxValueBytes(maxRowBytes int) int {
	const least = 80 << 20
	if maxRowBytes == 0 {
		return math.MaxInt32
	}
	return max(least, maxRowBytes)
}

// limitHeap leaves room for two of the longest values. A limit on one value does
// not bound a row of many, nor many calls at once.
func limitHeap(maxRowBytes int) error {
	if maxRowBytes == 0 {
		return nil
	}
	return rows.LimitHeap(2 * int64(maxValueBytes(maxRowBytes)))
}

// limiter is sqlite3_limit on one connection.
type limiter func(id, value int) (previous int)

// limiterOf returns nil for a driver that gives no way to its limits.
func limiterOf(conn driver.Conn) limiter {
	if h, ok := capi.ConnOf(conn); ok {
		return func(id, value int) int {
			return int(sqlite3.Xsqlite3_limit(h.TLS, h.DB, int32(id), int32(value))) //nolint:gosec // maxValueBytes fits
		}
	}
	if mattn, ok := conn.(interface{ SetLimit(id, value int) int }); ok {
		return mattn.SetLimit
	}
	// ncruces's method takes a type of its own for the id.
	if private.ImportPath(conn) == rows.Ncruces+"/driver" {
		if method := reflect.ValueOf(conn).MethodByName("Limit"); method.IsValid() {
			return func(id, value int) int {
				return int(method.Call([]reflect.Value{reflect.ValueOf(id).Convert(method.Type().In(0)), reflect.ValueOf(value)})[0].Int())
			}
		}
	}
	return nil
}

// limits are those in force for the caller's statement. They are 0 if they could not be set.
type limits struct{ value, pattern int }

// lowerLimits holds until the session's release. A limit of the application's that is lower stays.
func (s *session) lowerLimits(limit limiter) {
	lower := func(id, value int) int {
		previous := limit(id, -1)
		limit(id, min(previous, value))
		s.undo = append(s.undo, func() { limit(id, previous) })
		return min(previous, value)
	}
	s.limits = limits{
		value:   lower(sqlite3.SQLITE_LIMIT_LENGTH, maxValueBytes(s.maxRowBytes)),
		pattern: lower(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, maxPatternBytes),
	}
}

// explainLimit names the limit that err is about, or returns err as it is.
func (s *session) explainLimit(err error) error {
	switch code, message, _ := rows.ResultCode(err); {
	case s.limits.value > 0 && code == sqlite3.SQLITE_TOOBIG:
		remedy := "The operator can raise the limit by setting MaxBytes (--max-bytes) above it."
		if s.limits.value < maxValueBytes(s.maxRowBytes) {
			remedy = "The limit is the connection's own."
		}
		return dberror.New(envelope.ResultTooLarge, fmt.Sprintf("the statement reads or builds a value or a row that is over the limit of %d bytes. "+
			"Leave it out: octet_length gives its size without reading it. %s", s.limits.value, remedy), err)
	case s.limits.pattern > 0 && strings.HasSuffix(message, " pattern too complex"):
		return dberror.New(envelope.DataError, fmt.Sprintf("a LIKE, GLOB or REGEXP pattern is over the limit of %d bytes. Shorten it, or compare with =.", s.limits.pattern), err)
	}
	return err
}
