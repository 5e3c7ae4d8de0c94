package cursor

import "database/sql/driver"

// MaxRowBytes returns [Plan.MaxRowBytes] for a document with this MaxBytes.
func MaxRowBytes(maxBytes int) int {
	const most = 1 << 30
	if maxBytes == 0 || maxBytes > most {
		return 0
	}
	return maxBytes + shrinkage
}

// shrinkage leaves room for values that get shorter, such as JSON that is full of white space.
const shrinkage = 4 << 20

// MaxVerbatimBytes is [Plan.MaxRowBytes] for a row none of whose cells can shrink.
func (p *Plan) MaxVerbatimBytes() int { return max(0, p.MaxRowBytes-shrinkage) }

// RowTooLargeError is a row that is over [Plan.MaxRowBytes].
type RowTooLargeError struct {
	Widest int // the index of its largest cell, or -1 if that is not known
}

func (*RowTooLargeError) Error() string { return "a row is over the size limit" }

// CheckRowSize returns a [RowTooLargeError] if cells together are over limit.
func CheckRowSize[T any](cells []T, limit int, size func(T) int) error {
	total, widest, width := 0, 0, 0
	for i, cell := range cells {
		n := size(cell)
		total += n
		if n > width {
			widest, width = i, n
		}
	}
	if total > limit {
		return &RowTooLargeError{widest}
	}
	return nil
}

func sizeOf(v driver.Value) int {
	switch v := v.(type) {
	case []byte:
		return len(v)
	case string:
		return len(v)
	}
	return 0
}
