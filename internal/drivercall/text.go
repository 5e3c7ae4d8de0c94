package drivercall

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
)

// QueryText runs a small query of rowjson's own, and returns its rows as text, with ""
// for NULL. It prepares the query if c asks for that, as database/sql would.
func QueryText(ctx context.Context, c driver.Conn, query string, args ...driver.Value) ([][]string, error) {
	rows, err := Query(ctx, c, query, Named(args))
	if errors.Is(err, driver.ErrSkip) {
		var stmt driver.Stmt
		if stmt, err = Prepare(ctx, c, query); err != nil {
			return nil, err
		}
		defer stmt.Close()
		rows, err = StmtQuery(ctx, stmt, Named(args))
	}
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	return readText(rows)
}

// readText reads to the end of the result, since a driver's Close heeds no context.
func readText(rows driver.Rows) (table [][]string, _ error) {
	values := make([]driver.Value, len(rows.Columns()))
	for {
		switch err := rows.Next(values); {
		case err == io.EOF: //nolint:errorlint // a wrapped io.EOF is a lost connection
			return table, nil
		case err != nil:
			return nil, err
		}
		row := make([]string, len(values))
		for i, v := range values {
			var text sql.NullString
			_ = text.Scan(v) // which takes any driver's value
			row[i] = text.String
		}
		table = append(table, row)
	}
}
