package cursor

import (
	"context"
	"database/sql/driver"

	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Conn is a connection that nobody else uses for the time being.
type Conn struct {
	// Top is where statements are sent, so that middleware sees them.
	Top driver.Conn
	// Driver is the driver's own connection, beneath any middleware. It is used
	// only to stop a statement, unless it is Top.
	Driver driver.Conn
	// Dial returns a second connection to the same server, and a function that
	// gives it up. It is nil if there is no way to get one.
	Dial func(context.Context) (driver.Conn, func(), error)
	// Borrows says that Dial takes from the application's pool, and waits if that is full.
	Borrows bool
	// Kept, unless it is nil, lasts as long as the connection. An engine may leave a
	// Canceler there that suits each of its statements.
	Kept *Canceler
}

// Statement is SQL that is about to run.
type Statement struct {
	Conn
	SQL  string
	Args []driver.NamedValue
	Stmt driver.Stmt // nil if the SQL goes straight to the connection
	// Syntax and Location are the engine's.
	Syntax   sqltext.Dialect
	Location Location
	// InTransaction says that the caller may be in a transaction, which has to
	// outlive a passed limit.
	InTransaction bool
}

// Query starts s as an ordinary call would. Its errors are the driver's own, as
// database/sql needs them to decide on a retry.
func (s Statement) Query(ctx context.Context) (driver.Rows, error) {
	if s.Stmt != nil {
		return drivercall.StmtQuery(ctx, s.Stmt, s.Args)
	}
	return drivercall.Query(ctx, s.Top, s.SQL, s.Args)
}

// Exec runs s, which returns no rows, as an ordinary call would.
func (s Statement) Exec(ctx context.Context) (driver.Result, error) {
	if s.Stmt != nil {
		return drivercall.StmtExec(ctx, s.Stmt, s.Args)
	}
	return drivercall.Exec(ctx, s.Top, s.SQL, s.Args)
}

// Open starts s with the cursor that suits any driver.
func (s Statement) Open(ctx context.Context) (Cursor, error) {
	rows, err := s.Query(ctx)
	if err != nil {
		return nil, err
	}
	return &Reader{Rows: rows}, nil
}

// ExecPrepared prepares s, runs it and closes it.
func (s Statement) ExecPrepared(ctx context.Context) (_ driver.Result, err error) {
	if s.Stmt, err = drivercall.Prepare(ctx, s.Top, s.SQL); err != nil {
		return nil, err
	}
	defer s.Stmt.Close()
	return s.Exec(ctx)
}

// OpenPrepared prepares s and starts it. The reader closes the statement too.
func (s Statement) OpenPrepared(ctx context.Context) (_ *Reader, err error) {
	if s.Stmt, err = drivercall.Prepare(ctx, s.Top, s.SQL); err != nil {
		return nil, err
	}
	rows, err := s.Query(ctx)
	if err != nil {
		_ = s.Stmt.Close() // the query's error says more
		return nil, err
	}
	return &Reader{Rows: rows, Stmt: s.Stmt}, nil
}

// Try prepares and starts s, and closes it without reading a row. It is for a trial query,
// such as an EXPLAIN, of which only the error matters.
func (s Statement) Try(ctx context.Context) error {
	rows, err := s.OpenPrepared(ctx)
	if err != nil {
		return err
	}
	return rows.Close()
}
