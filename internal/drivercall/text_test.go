package drivercall

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"testing"
)

// oneRow gives one row, and then end.
type oneRow struct {
	driver.Rows
	read bool
	end  error
}

func (*oneRow) Columns() []string { return make([]string, 3) }

func (r *oneRow) Next(dest []driver.Value) error {
	if r.read {
		return r.end
	}
	r.read = true
	copy(dest, []driver.Value{int64(7), nil, []byte("a")})
	return nil
}

func TestLostConnectionIsNotTheEndOfTheText(t *testing.T) {
	if table, err := readText(&oneRow{end: io.EOF}); err != nil || fmt.Sprintf("%q", table) != `[["7" "" "a"]]` {
		t.Errorf("got %q, %v", table, err)
	}
	lost := fmt.Errorf("read: %w", io.EOF)
	if table, err := readText(&oneRow{end: lost}); !errors.Is(err, lost) {
		t.Errorf("got %q, %v", table, err)
	}
}
