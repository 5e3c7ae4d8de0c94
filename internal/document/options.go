package document

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowjson/rowjson/envelope"
)

// Options shape one document. A zero limit means none.
type Options struct {
	Tool      string
	Format    Format
	RowFormat envelope.RowFormat
	Nest      bool
	// Rename, if set, is the program's Rules.Name.
	Rename          func(column string) string
	MaxRows         int
	MaxBytes        int
	MinRows         int
	MinRowsAffected int
}

// Check reports the first option that is out of range, or that contradicts another.
func (o Options) Check() error {
	switch {
	case o.Format != "" && !slices.Contains(formats, o.Format):
		return fmt.Errorf("format %q is not one of %q", o.Format, formats)
	case o.RowFormat != "" && o.RowFormat != envelope.Compact && o.RowFormat != envelope.Records:
		return fmt.Errorf("row format %q is not %q or %q", o.RowFormat, envelope.Compact, envelope.Records)
	case o.Nest && o.Format.IsCSV():
		return fmt.Errorf("the format %q is flat, so its rows cannot be nested; use %q or %q", o.Format, Array, NDJSON)
	case o.Nest && o.RowFormat == envelope.Compact:
		return errors.New(`nested rows are records, so the row format cannot be "compact"`)
	case o.MaxRows < 0:
		return fmt.Errorf("MaxRows is %d, and must not be negative", o.MaxRows)
	case o.MaxBytes < 0:
		return fmt.Errorf("MaxBytes is %d, and must not be negative", o.MaxBytes)
	case o.MinRows < 0:
		return fmt.Errorf("MinRows is %d, and must not be negative", o.MinRows)
	case o.MinRowsAffected < 0:
		return fmt.Errorf("MinRowsAffected is %d, and must not be negative", o.MinRowsAffected)
	case o.MaxRows > 0 && o.MinRows > o.MaxRows:
		return fmt.Errorf("MinRows is %d and MaxRows is %d, so no result could succeed", o.MinRows, o.MaxRows)
	case o.Format == Object && o.MinRows > 1:
		return fmt.Errorf("MinRows is %d and the format %q holds one row, so no result could succeed", o.MinRows, Object)
	}
	return nil
}

// records reports whether a row is an object.
func (o Options) records() bool {
	return o.RowFormat == envelope.Records || o.RowFormat == "" && (o.Nest || o.Format.Plain())
}
