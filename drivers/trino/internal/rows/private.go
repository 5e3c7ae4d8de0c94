package rows

import (
	"database/sql/driver"
	"net/http"
	"reflect"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowjson/rowjson/internal/private"
)

// httpClientOf returns the HTTP client that conn alone uses, or nil.
//
// The public Config.HTTPClient is out of reach once a program has opened its pool, and
// the client has no other way to cancel a query than to end its context. It then sends
// one request, which the server ignores if it comes early, waits 30 seconds for the
// answer, and does not tell the result.
func httpClientOf(conn driver.Conn) *http.Client {
	c, ok := conn.(*trino.Conn)
	if !ok {
		return nil
	}
	return private.Field[http.Client](c, "httpClient")
}

// page reads the rows that the client holds, as the server's JSON has them.
type page struct {
	rows       driver.RowsColumnTypeDatabaseTypeName
	data       reflect.Value // a slice of rows, each a []any
	next       *int          // the index of the row after the current one
	converters reflect.Value // a slice with one for each column
}

// pageOf reports false unless rows are the client's own.
func pageOf(rows driver.Rows) (page, bool) {
	typed, ok := rows.(driver.RowsColumnTypeDatabaseTypeName)
	p := page{typed, private.Value(rows, "data"), private.Field[int](rows, "rowindex"), private.Value(rows, "coltype")}
	return p, ok && p.next != nil && isSliceOf[[]any](p.data) && isSliceOf[driver.ValueConverter](p.converters)
}

func isSliceOf[T any](v reflect.Value) bool {
	return v.Kind() == reflect.Slice && v.Type().Elem().AssignableTo(reflect.TypeFor[T]())
}

// converter returns what the client makes the values of column i with.
func (p page) converter(i int) driver.ValueConverter {
	return p.converters.Index(i).Interface().(driver.ValueConverter)
}

// cell returns the i'th value of the current row, or nil if there is none.
func (p page) cell(i int) any {
	if row := *p.next - 1; row >= 0 && row < p.data.Len() && i < p.data.Index(row).Len() {
		return p.data.Index(row).Index(i).Interface()
	}
	return nil
}

// sessionZone returns the zone in which the client reads column i, or else UTC.
func (p page) sessionZone(i int) *time.Location {
	if zone := private.Field[*time.Location](p.converter(i), "location"); zone != nil && *zone != nil {
		return *zone
	}
	return time.UTC
}
