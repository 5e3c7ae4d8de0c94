package sqlite

import (
	"errors"
	"fmt"
	"sync/atomic"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
)

var _ engine.HeapLimiter = sqliteEngine{}

// heapLimit is what LimitHeap has set, or 0.
var heapLimit atomic.Int64

// LimitHeap leaves room for two of the longest values. A limit on one value does
// not bound a row of many, nor many calls at once.
func (sqliteEngine) LimitHeap(maxRowBytes int) error {
	if maxRowBytes == 0 {
		return nil
	}
	tls := libc.NewTLS()
	defer tls.Close()
	arguments := libc.NewVaList(int32(1))
	defer libc.Xfree(tls, arguments)
	// SQLite enforces the limit only if it counts its memory from the start.
	if sqlite3.Xsqlite3_config(tls, sqlite3.SQLITE_CONFIG_MEMSTATUS, arguments) != sqlite3.SQLITE_OK {
		return errors.New("SQLite's memory cannot be limited, because it has been used already")
	}
	limit := 2 * int64(maxValueBytes(maxRowBytes))
	if sqlite3.Xsqlite3_hard_heap_limit64(tls, limit) < 0 {
		return errors.New("SQLite could not start")
	}
	heapLimit.Store(limit)
	return nil
}

// diagnoseMemory explains SQLITE_NOMEM.
func diagnoseMemory() dberror.Diagnosis {
	d := dberror.Diagnosis{Code: envelope.ResultTooLarge, Message: "SQLite ran out of memory. Work on fewer or shorter values."}
	if limit := heapLimit.Load(); limit > 0 {
		d.Message = fmt.Sprintf("SQLite reached its memory limit of %d bytes, which all running calls share. "+
			"Work on fewer or shorter values. The operator can raise it: it is twice --max-bytes, if that is more.", limit)
	}
	return d
}

func outOfMemory() error {
	d := diagnoseMemory()
	return dberror.New(d.Code, d.Message, nil)
}
