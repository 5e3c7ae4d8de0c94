//go:build !go1.27

package mysql

import "github.com/rowjson/rowjson/internal/cursor"

func newReader(r cursor.Reader) cursor.Cursor { return &r }
