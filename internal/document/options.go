package document

import (
	"fmt"

	"github.com/rowjson/rowjson/envelope"
)

// Options shape one document. A zero limit means none.
type Options struct {
	Tool      string
	RowFormat envelope.RowFormat
	MaxRows   int
	MaxBytes  int
	MinRows   int
}

// Check reports the first option that is out of range.
func (o Options) Check() error {
	switch {
	case o.RowFormat != "" && o.RowFormat != envelope.Compact && o.RowFormat != envelope.Records:
		return fmt.Errorf("row format %q is not %q or %q", o.RowFormat, envelope.Compact, envelope.Records)
	case o.MaxRows < 0:
		return fmt.Errorf("MaxRows is %d, and must not be negative", o.MaxRows)
	case o.MaxBytes < 0:
		return fmt.Errorf("MaxBytes is %d, and must not be negative", o.MaxBytes)
	case o.MinRows < 0:
		return fmt.Errorf("MinRows is %d, and must not be negative", o.MinRows)
	case o.MaxRows > 0 && o.MinRows > o.MaxRows:
		return fmt.Errorf("MinRows is %d and MaxRows is %d, so no result could succeed", o.MinRows, o.MaxRows)
	}
	return nil
}

// Limited reports whether a limit can end the document early.
func (o Options) Limited() bool { return o.MaxRows > 0 || o.MaxBytes > 0 }
