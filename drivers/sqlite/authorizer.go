package sqlite

import (
	"sync"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// action is something that SQLite is about to compile into a statement. What first
// and second hold depends on the code: see https://sqlite.org/c3ref/c_alter_table.html.
type action struct {
	code          int32
	first, second string
	schema        string
	within        string // the innermost trigger or view
}

type authorizerFunc = func(tls *libc.TLS, arg uintptr, code int32, first, second, schema, within uintptr) int32

// authorizer stands in front of the one that a connection had, which the driver's
// RegisterAuthorizer would drop.
type authorizer struct {
	allows        func(action) bool
	next, nextArg uintptr
}

var authorizers sync.Map // a sqlite3* to its *authorizer

// authorize has SQLite refuse what allows does not, until restore is called.
func (h handle) authorize(allows func(action) bool) (restore func()) {
	db := at[sqlite3.Tsqlite3](h.db)
	a := &authorizer{allows, db.FxAuth, db.FpAuthArg}
	authorizers.Store(h.db, a)
	sqlite3.Xsqlite3_set_authorizer(h.tls, h.db, cFunction[authorizerFunc](askAuthorizer), h.db)
	return func() {
		sqlite3.Xsqlite3_set_authorizer(h.tls, h.db, a.next, a.nextArg)
		authorizers.Delete(h.db)
	}
}

// compile lets the authorizer hear of all that sql would do. It does not run sql,
// nor report what is wrong with it.
func (h handle) compile(sql string) error {
	text, err := libc.CString(sql)
	if err != nil {
		return err
	}
	defer libc.Xfree(h.tls, text)
	const pointerSize = 8
	stmt := h.tls.Alloc(pointerSize)
	defer h.tls.Free(pointerSize)
	sqlite3.Xsqlite3_prepare_v2(h.tls, h.db, text, -1, stmt, 0)
	sqlite3.Xsqlite3_finalize(h.tls, *at[uintptr](stmt))
	return nil
}

func askAuthorizer(tls *libc.TLS, db uintptr, code int32, first, second, schema, within uintptr) int32 {
	found, _ := authorizers.Load(db)
	a, ok := found.(*authorizer)
	if !ok || !a.allows(action{code, libc.GoString(first), libc.GoString(second), libc.GoString(schema), libc.GoString(within)}) {
		return sqlite3.SQLITE_DENY
	}
	if a.next == 0 {
		return sqlite3.SQLITE_OK
	}
	return goFunction[authorizerFunc](a.next)(tls, a.nextArg, code, first, second, schema, within)
}
