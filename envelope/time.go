package envelope

import (
	"bytes"
	"reflect"
	"strconv"
	"time"
)

func decodeTime(dst reflect.Value, cell []byte) error {
	text, _ := textOf(cell) // any other cell fails to parse
	t := dst.Addr().Interface().(*time.Time)
	// Most instants are RFC 3339 already, and too short to have digits that would be rounded.
	if bytes.HasSuffix(text, []byte("Z")) && len(text) <= len("2006-01-02T15:04:05.999999999Z") && t.UnmarshalText(text) == nil {
		return nil
	}
	return parseTime(t, text)
}

// parseTime completes text to RFC 3339, for package time to parse.
func parseTime(t *time.Time, text []byte) error {
	if len(text) < len(time.DateOnly) {
		return errNotTime
	}
	// RFC 3339 has only the years 0 to 9999. The calendar repeats every 400 years, so
	// the time is parsed in the matching year from 2000 to 2399, and then moved to its own.
	yearEnd := 1 + bytes.IndexByte(text[1:], '-')
	year, err := strconv.ParseInt(string(text[:yearEnd]), 10, 32)
	if err != nil || yearEnd < len("2006") {
		return errNotTime
	}
	standIn := 2000 + (year%400+400)%400
	var room [48]byte
	full := append(strconv.AppendInt(room[:0], standIn, 10), text[yearEnd:]...)

	const day = len(time.DateOnly)
	switch {
	case len(full) < day:
		return errNotTime
	case len(full) == day:
		full = append(full, "T00:00:00Z"...)
	case !bytes.ContainsAny(full[day:], "Z+-"):
		full = append(full, 'Z')
	}
	if full[day] == ' ' { // as SQLite's date functions write it
		full[day] = 'T'
	}
	if isFinerThanNanoseconds(full) {
		return errRounded
	}
	if t.UnmarshalText(full) != nil {
		return errNotTime
	}
	*t = t.UTC()
	if year != standIn {
		*t = t.AddDate(int(year-standIn), 0, 0)
	}
	return nil
}

// isFinerThanNanoseconds reports whether a time's fraction has a digit other than 0 after its ninth.
func isFinerThanNanoseconds(text []byte) bool {
	_, fraction, _ := bytes.Cut(text, []byte("."))
	zone := bytes.TrimLeft(fraction, "0123456789")
	return len(bytes.TrimRight(fraction[:len(fraction)-len(zone)], "0")) > 9
}
