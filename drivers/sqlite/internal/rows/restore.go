package rows

import (
	"database/sql/driver"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/scalar"
	"github.com/rowjson/rowjson/internal/wrap"
)

// ColumnOf gives a column whose cells the driver may convert an encoder that undoes that.
func (e Engine) ColumnOf(rows driver.Rows, i int) (cursor.Column, bool) {
	_, restored := rows.(*storedRows)
	own, ok := wrap.RowsBeneath(rows).(driver.RowsColumnTypeDatabaseTypeName)
	if restored || !ok || len(own.Columns()) != len(rows.Columns()) {
		return cursor.Column{}, false
	}
	c, from := e.Column(own.ColumnTypeDatabaseTypeName(i)), Modernc
	switch own.(type) {
	case ncrucesRows:
		from = Ncruces
	case mattnRows:
		from = Mattn
	}
	// ncruces makes times of text in any column, and the others only in these.
	if from != Ncruces && !isDated(c.Type) && c.DatabaseType != "" && !strings.EqualFold(c.DatabaseType, "BOOLEAN") {
		return c, false
	}
	stored := storedCells(own)
	if stored == nil && from != Mattn {
		return c, false
	}
	if stored == nil {
		c.Check, stored = refuseConverted, func(int) driver.Value { return nil }
	}
	c.Encode = (&restorer{stored: stored, index: i, declared: c.Type, from: from}).encode
	return c, true
}

func isDated(t envelope.Type) bool { return t == envelope.TypeDate || t == envelope.TypeTimestamp }

func refuseConverted(v driver.Value) error {
	if isConverted(v) {
		return errors.New("has a cell that this version of " + Mattn + " converts, and may spoil: upgrade the driver, or select +column")
	}
	return nil
}

// restorer encodes one column's stored cells, given the values that the driver has made of
// them. A value that is not made of the stored cell is middleware's, and is kept.
type restorer struct {
	stored   storedCell
	index    int
	declared envelope.Type
	from     string // the driver's import path
	dates    dateParser
}

func (r *restorer) encode(dst []byte, v driver.Value) []byte {
	switch v := v.(type) {
	case bool:
		if n, ok := r.stored(r.index).(int64); ok && v == (n > 0) {
			return scalar.AppendInt(dst, n)
		}
	case time.Time:
		return r.encodeTime(dst, v)
	case string:
		if r.from == Modernc || !isDated(r.declared) { // the others leave some of modernc's forms of a date as text
			break
		}
		if t, zoned, ok := r.dates.parse([]byte(v)); ok {
			return r.appendTime(dst, t, zoned)
		}
	}
	return appendCell(dst, v)
}

func (r *restorer) encodeTime(dst []byte, t time.Time) []byte {
	switch stored := r.stored(r.index).(type) {
	case string:
		return r.encodeParsedText(dst, stored, t)
	case int64:
		if r.from == Modernc { // it makes a time of a number only if the application has asked for that
			return r.appendTime(dst, t, true)
		}
		if standsFor(float64(stored), t) {
			return scalar.AppendInt(dst, stored)
		}
	case float64:
		if standsFor(stored, t) {
			return scalar.AppendFloat(dst, stored, 64)
		}
	}
	return r.appendTime(dst, t, false)
}

// encodeParsedText is for a cell that holds text, and has come as the time t.
func (r *restorer) encodeParsedText(dst []byte, text string, t time.Time) []byte {
	parsed, zoned, isDate := r.dates.parse([]byte(text))
	unparsed := r.from == Mattn && t.IsZero() // mattn gives the zero time for text that it cannot parse
	if isDate && unparsed {
		t = parsed
	}
	switch {
	case isDate && !parsed.Equal(t) && !parsed.Equal(clockOf(t)): // middleware has replaced it
	case isDate && (r.from != Ncruces || isDated(r.declared)):
		return r.appendTime(dst, t, zoned)
	case r.from == Ncruces, unparsed: // ncruces parses more forms than we do, and in any column
		return scalar.AppendText(dst, text)
	}
	return r.appendTime(dst, t, false)
}

func (r *restorer) appendTime(dst []byte, t time.Time, zoned bool) []byte {
	return appendTime(dst, t, zoned, r.declared == envelope.TypeDate)
}

// clockOf returns the time in UTC at which a clock shows what it does at t in t's zone.
func clockOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// standsFor reports whether n stands for t as a Julian day, or as Unix time in any unit. A
// driver's arithmetic can overflow, so a number that is too large for those stands for any time.
func standsFor(n float64, t time.Time) bool {
	const secondsPerDay, julianDayOf1970, mostMilliseconds = 86400, 2440587.5, math.MaxInt64 / 1e6
	seconds := float64(t.Unix())
	return math.Abs(n) > mostMilliseconds || slices.ContainsFunc([]float64{n, n / 1e3, n / 1e6, n / 1e9, (n - julianDayOf1970) * secondsPerDay},
		func(s float64) bool { return math.Abs(s-seconds) < 2 })
}
