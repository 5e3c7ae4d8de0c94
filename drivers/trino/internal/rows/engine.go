// Package rows is the library's half of Trino: values, errors and cancelling.
package rows

import (
	"bytes"
	"context"
	"database/sql/driver"
	"reflect"
	"slices"
	"time"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
	"github.com/rowjson/rowjson/internal/wrap"
)

// Engine is Trino, through trinodb/trino-go-client.
type Engine struct {
	engine.Base
	// InSessionZone writes an instant with the offset of the session's zone, and not in UTC.
	InSessionZone bool
}

var _ interface {
	engine.Engine
	engine.RowsStopper
} = Engine{}

// Names implements [engine.Engine].
func (Engine) Names() []string { return []string{"trino"} }

// Packages implements [engine.Engine].
func (Engine) Packages() []string { return []string{"github.com/trinodb/trino-go-client"} }

// Syntax implements [engine.Engine].
func (Engine) Syntax() sqltext.Dialect { return Syntax }

// Diagnose implements [engine.Engine].
func (Engine) Diagnose(err error) (dberror.Diagnosis, bool) { return diagnose(err) }

// Location implements [engine.Engine].
func (Engine) Location() cursor.Location { return cursor.Server }

// Open implements [engine.Engine].
func (Engine) Open(ctx context.Context, s cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	c, err := s.Open(ctx)
	if err != nil {
		return nil, BlameCatalog(ctx, s, err)
	}
	return c, nil
}

// Exec implements [engine.Engine].
func (Engine) Exec(ctx context.Context, s cursor.Statement) (driver.Result, error) {
	result, err := s.Exec(ctx)
	return result, BlameCatalog(ctx, s, err)
}

// Column returns the rule for the client's own values.
func (Engine) Column(databaseType string) cursor.Column {
	return typeNamed(databaseType).column(databaseType, time.UTC)
}

// ColumnOf writes a date or a time from the server's text. The client's time.Time has
// lost any picoseconds, and has moved a clock time that the session's zone skips.
func (e Engine) ColumnOf(rows driver.Rows, i int) (cursor.Column, bool) {
	own := wrap.RowsBeneath(rows)
	page, ok := pageOf(own)
	if !ok || !slices.Equal(own.Columns(), rows.Columns()) {
		return cursor.Column{}, false
	}
	databaseType := page.rows.ColumnTypeDatabaseTypeName(i)
	t, zone := typeNamed(databaseType), time.UTC
	if !t.hasTimes() {
		return cursor.Column{}, false
	}
	if e.InSessionZone {
		zone = page.sessionZone(i)
	}
	c := t.column(databaseType, zone)
	encode, check := c.Encode, c.Check
	middleware := reflect.TypeOf(own) != reflect.TypeOf(rows)
	restore := func(v driver.Value) driver.Value {
		if middleware {
			given, err := page.converter(i).ConvertValue(page.cell(i))
			if err != nil || !bytes.Equal(encode(nil, given), encode(nil, v)) {
				return v // middleware has replaced the value, perhaps to mask it
			}
		}
		return withServerText(v, page.cell(i))
	}
	c.Encode = func(dst []byte, v driver.Value) []byte { return encode(dst, restore(v)) }
	c.Check = func(v driver.Value) error { return check(restore(v)) }
	return c, true
}
