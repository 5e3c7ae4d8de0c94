package mysql

import (
	"context"

	"github.com/rowjson/rowjson/internal/cursor"
)

// Open reads rows in the cheapest way that this version of Go has.
func (mysqlEngine) Open(ctx context.Context, s cursor.Statement, _ *cursor.Plan) (cursor.Cursor, error) {
	rows, err := s.Query(ctx)
	if err != nil {
		return nil, err
	}
	return newReader(cursor.Reader{Rows: rows}), nil
}
