package wrap

import (
	"database/sql"
	"database/sql/driver"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/fakedriver"
)

// A Go release that renames or retypes these fields of database/sql fails this test.
func TestDriversValuesAreFoundUnderRows(t *testing.T) {
	db := sql.OpenDB(&fakedriver.Driver{Shape: fakedriver.All, Scripts: map[string]fakedriver.Script{"q": {Sets: []int{1}}}})
	defer db.Close()
	rows, err := db.Query("q")
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	if conn, bare := driverValues(rows); conn == nil || bare == nil {
		t.Errorf("found the connection %T and the rows %T", conn, bare)
	}
}

func TestMiddlewareIsSeenThroughOnlyIfItHasOneConnection(t *testing.T) {
	inner, err := (&fakedriver.Driver{}).Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	type middleware struct{ driver.Conn }
	type splitter struct {
		driver.Conn
		replica driver.Conn
	}
	if got := wrappedField[driver.Conn](middleware{inner}); got != inner {
		t.Errorf("found %T under middleware", got)
	}
	if got := wrappedField[driver.Conn](&splitter{inner, inner}); got != nil {
		t.Errorf("found %T, though either connection may run the statement", got)
	}
}
