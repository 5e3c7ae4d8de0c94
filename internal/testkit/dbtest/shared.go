package dbtest

import "strings"

// SharedDatabase returns the database in a PostgreSQL server's own URL, for a test that
// makes nothing in it. To make and drop a database costs more than most tests do.
func (s *Server) SharedDatabase() *Database {
	return s.database(strings.TrimPrefix(s.url.Path, "/"), s.url.User)
}
