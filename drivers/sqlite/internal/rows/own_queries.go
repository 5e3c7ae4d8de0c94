package rows

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/rowjson/rowjson/internal/cursor"
)

// OpenReader starts s, and prepares it if its driver asks for that, as database/sql would.
func OpenReader(ctx context.Context, s cursor.Statement) (*cursor.Reader, error) {
	rows, err := s.Query(ctx)
	if errors.Is(err, driver.ErrSkip) {
		return s.OpenPrepared(ctx)
	}
	return &cursor.Reader{Rows: rows}, err
}

// beneathMiddleware returns the connection for a statement of ours. Middleware should see
// only the application's.
func beneathMiddleware(conn cursor.Conn) driver.Conn {
	if conn.Driver != nil {
		return conn.Driver
	}
	return conn.Top
}

// compile returns the error of a query that runs nothing, such as an EXPLAIN.
func compile(ctx context.Context, conn cursor.Conn, sql string) error {
	conn.Top = beneathMiddleware(conn)
	r, err := OpenReader(ctx, cursor.Statement{Conn: conn, SQL: sql})
	if err != nil {
		return err
	}
	return r.Close()
}
