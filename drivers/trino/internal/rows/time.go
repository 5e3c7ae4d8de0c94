package rows

import (
	"database/sql/driver"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rowjson/rowjson/encode"
	"github.com/rowjson/rowjson/internal/scalar"
)

// The encoders in this file take a time.Time or the server's text. They never parse all
// of the text into a time.Time, which would lose its picoseconds and its distant years.

func date(dst []byte, v driver.Value) []byte {
	switch v := v.(type) {
	case time.Time:
		// Where daylight saving skips midnight, the client lands on the evening before.
		return scalar.AppendDate(dst, v.Add(12*time.Hour))
	case string:
		return scalar.AppendText(dst, strings.TrimPrefix(v, "+"))
	}
	return encode.Value(dst, v)
}

func clock(layout string) encode.Func {
	return func(dst []byte, v driver.Value) []byte {
		switch v := v.(type) {
		case time.Time:
			return append(v.AppendFormat(append(dst, '"'), layout), '"')
		case string:
			offset := strings.TrimLeft(v, "0123456789:.")
			return scalar.AppendText(dst, trimFraction(strings.TrimSuffix(v, offset))+offset)
		}
		return encode.Value(dst, v)
	}
}

func timestamp(dst []byte, v driver.Value) []byte {
	if text, ok := v.(string); ok {
		return scalar.AppendText(dst, strings.Replace(trimFraction(strings.TrimPrefix(text, "+")), " ", "T", 1))
	}
	return encode.Timestamp(dst, v)
}

var zonedText = regexp.MustCompile(`^([+-]?\d{4,6})-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)(\.\d+)? (\S+)$`)

// instant writes in zone. It keeps the server's text for a zone that this machine does not know.
func instant(zone *time.Location) encode.Func {
	return func(dst []byte, v driver.Value) []byte {
		t, fraction, ok := parseInstant(v)
		if !ok {
			return encode.Value(dst, v)
		}
		t = t.In(zone)
		if _, offset := t.Zone(); offset%60 != 0 { // RFC 3339 has no seconds in an offset
			t = t.UTC()
		}
		dst = scalar.AppendTimestamp(dst, t)
		dst = append(dst[:len(dst)-len(`"`)], trimFraction(fraction)...)
		return append(t.AppendFormat(dst, "Z07:00"), '"')
	}
}

// parseInstant returns v in its own zone. The fraction of a second in the server's
// text, which may have picoseconds, is returned apart.
func parseInstant(v driver.Value) (t time.Time, fraction string, ok bool) {
	text, isText := v.(string)
	if !isText {
		t, ok = v.(time.Time)
		return t, "", ok
	}
	parts := zonedText.FindStringSubmatch(text)
	if parts == nil {
		return t, "", false
	}
	zone, known := zones.Load(parts[8])
	if !known {
		zone, _ = zones.LoadOrStore(parts[8], zoneNamed(parts[8]))
	}
	if zone.(*time.Location) == nil {
		return t, "", false
	}
	var n [6]int
	for i := range n {
		n[i], _ = strconv.Atoi(parts[i+1]) // the pattern admits only small integers
	}
	return time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], 0, zone.(*time.Location)), parts[7], true
}

// zones maps each name that Trino has sent to its *time.Location.
var zones sync.Map

// zoneNamed takes +05:30 or Asia/Kolkata, and returns nil for neither.
func zoneNamed(name string) *time.Location {
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset)
	}
	zone, _ := time.LoadLocation(name)
	return zone
}

func trimFraction(text string) string {
	if !strings.Contains(text, ".") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
