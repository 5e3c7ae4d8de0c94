package trino

import (
	"database/sql/driver"
	"net/http"
	"reflect"

	"github.com/trinodb/trino-go-client/trino"
)

// httpClientOf returns the HTTP client that conn alone uses, or nil.
//
// It is a private field. The public Config.HTTPClient is out of reach once a
// program has opened its pool, and the client has no other way to cancel a query
// than to end its context. It then sends one request, which the server ignores if
// it comes early, waits 30 seconds for the answer, and does not tell the result.
func httpClientOf(conn driver.Conn) *http.Client {
	c, ok := conn.(*trino.Conn)
	if !ok {
		return nil
	}
	field := reflect.ValueOf(c).Elem().FieldByName("httpClient")
	if !field.IsValid() || field.Type() != reflect.TypeFor[http.Client]() {
		return nil
	}
	return (*http.Client)(field.Addr().UnsafePointer())
}
