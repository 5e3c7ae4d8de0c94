package sqlite

import (
	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// longestMessage is as much of an error's message as is worth reading.
const longestMessage = 64 << 10

// cutMessages shortens the message of each statement that fails, until restore is
// called. One such as "bad JSON path" can quote a whole value, which the driver would
// copy twice into Go's heap, where SQLite's memory limit does not count it.
//
// SQLite calls its profiler between a statement's failure and the driver's look at it.
// An application's own tracer is left in place.
func (h handle) cutMessages() (restore func()) {
	if at[sqlite3.Tsqlite3](h.db).FmTrace != 0 {
		return func() {}
	}
	sqlite3.Xsqlite3_trace_v2(h.tls, h.db, sqlite3.SQLITE_TRACE_PROFILE, cFunction(cutMessage), 0)
	return func() { sqlite3.Xsqlite3_trace_v2(h.tls, h.db, 0, 0, 0) }
}

func cutMessage(tls *libc.TLS, _ uint32, _, stmt, _ uintptr) int32 {
	if message := at[sqlite3.TVdbe](stmt).FzErrMsg; message != 0 && libc.Xstrlen(tls, message) > longestMessage {
		const ending = "...\x00"
		copy(bytesAt(message, longestMessage)[longestMessage-len(ending):], ending)
	}
	return 0
}
