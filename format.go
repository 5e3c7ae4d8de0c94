package rowjson

// Format is the shape of a whole document. Cells follow the same rules in each.
//
// Only the envelope holds a verdict. In another format a failed call writes nothing,
// unless a part has already been sent. The output then does not parse: an array stays
// open, NDJSON ends with "{", and CSV with an unclosed quote. These formats hold one
// result, so a second statement that returns rows fails the call. [Exec] writes nothing.
type Format string

// The formats.
const (
	// Envelope is the default: any number of results, and the verdict.
	Envelope Format = "envelope"
	// Array is [{"id":1},{"id":2}].
	Array Format = "array"
	// Object is {"id":1}. No row is NOT_FOUND, and a second one RESULT_TOO_LARGE.
	Object Format = "object"
	// NDJSON is one row on each line.
	NDJSON Format = "ndjson"
	// CSV is for people and spreadsheets. It has a byte order mark and CRLF line ends,
	// and puts ' before text that a spreadsheet would run as a formula.
	CSV Format = "csv"
	// RawCSV is for programs. It has LF line ends, and changes no value. As with PostgreSQL's
	// COPY, a NULL in a result of one column is a blank line, which some readers skip.
	RawCSV Format = "raw-csv"
)
