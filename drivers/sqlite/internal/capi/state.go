package capi

import (
	"strings"
	"sync"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// IsIdle reports whether c has no transaction and no statement, whether running or prepared.
func (c Conn) IsIdle() bool {
	return sqlite3.Xsqlite3_get_autocommit(c.TLS, c.DB) != 0 && sqlite3.Xsqlite3_next_stmt(c.TLS, c.DB, 0) == 0
}

// ReadsQuotedText reports whether c's queries and writes take an unknown "name" for text.
func (c Conn) ReadsQuotedText() bool { return c.configure(sqlite3.SQLITE_DBCONFIG_DQS_DML, -1) }

// SetReadsQuotedText changes that, which expires c's statements.
func (c Conn) SetReadsQuotedText(on bool) {
	c.configure(sqlite3.SQLITE_DBCONFIG_DQS_DML, libc.Bool32(on))
}

// configure is sqlite3_db_config for a switch. A negative value only reads it.
func (c Conn) configure(option, value int32) (on bool) {
	const slot = 8 // two hold the arguments, and the third gets the result
	list := c.TLS.Alloc(3 * slot)
	defer c.TLS.Free(3 * slot)
	result := list + 2*slot
	return sqlite3.Xsqlite3_db_config(c.TLS, c.DB, option, libc.VaList(list, value, result)) != sqlite3.SQLITE_OK || *at[int32](result) != 0
}

// LastRowid returns what last_insert_rowid() would.
func (c Conn) LastRowid() int64 { return sqlite3.Xsqlite3_last_insert_rowid(c.TLS, c.DB) }

// SetLastRowid changes what last_insert_rowid() gives.
func (c Conn) SetLastRowid(id int64) { sqlite3.Xsqlite3_set_last_insert_rowid(c.TLS, c.DB, id) }

type insertWatch struct {
	table string
	rowid int64
	seen  *bool
}

var insertWatches sync.Map // a sqlite3* to its insertWatch

// WatchInsert sets seen if this row is inserted before stop is called. It takes the
// connection's update hook, which the driver does not offer to applications.
func (c Conn) WatchInsert(table string, rowid int64, seen *bool) (stop func()) {
	insertWatches.Store(c.DB, insertWatch{table, rowid, seen})
	sqlite3.Xsqlite3_update_hook(c.TLS, c.DB, cFunction(noteChange), c.DB)
	return func() {
		sqlite3.Xsqlite3_update_hook(c.TLS, c.DB, 0, 0)
		insertWatches.Delete(c.DB)
	}
}

func noteChange(_ *libc.TLS, db uintptr, operation int32, _, table uintptr, rowid int64) {
	found, _ := insertWatches.Load(db)
	if w, ok := found.(insertWatch); ok && operation == sqlite3.SQLITE_INSERT && rowid == w.rowid && strings.EqualFold(libc.GoString(table), w.table) {
		*w.seen = true
	}
}
