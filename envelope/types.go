package envelope

// Type is one word of a result's "types". It says how to read a column's cells,
// and means the same on every engine. An array's type is its element's with "[]"
// after it, however many dimensions it has.
type Type string

// The types of columns.
const (
	TypeInteger   Type = "integer"   // a number, or beyond ±(2^53-1) a string of digits
	TypeDecimal   Type = "decimal"   // a string of digits
	TypeFloat     Type = "float"     // a number, or "NaN", "Infinity" or "-Infinity"
	TypeBoolean   Type = "boolean"   // true or false
	TypeText      Type = "text"      // a string
	TypeBinary    Type = "binary"    // {"hex":"ff00"}
	TypeDate      Type = "date"      // "2006-01-02"
	TypeTimestamp Type = "timestamp" // "2006-01-02T15:04:05", in no zone
	TypeInstant   Type = "instant"   // "2006-01-02T15:04:05Z"
	TypeJSON      Type = "json"      // any JSON value, embedded
	TypeAny       Type = "any"       // the cells have no one type
)
