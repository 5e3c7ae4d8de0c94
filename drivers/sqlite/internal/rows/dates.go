package rows

import (
	"bytes"
	"strings"
	"time"
)

// dateParser reads the text of a date column as modernc does.
type dateParser struct {
	zone *time.Location // the connection's _timezone, or nil

	// The zone of the latest odd offset is kept. Package time keeps those of whole hours.
	offset     int
	offsetZone *time.Location
}

// goLayout is that of time.Time.String, in which modernc stores a time by default.
const goLayout = "2006-01-02 15:04:05.999999999 -0700 MST"

// sqliteLayouts are the forms of https://sqlite.org/lang_datefunc.html that modernc parses.
var sqliteLayouts = []string{
	time.DateTime + "-07:00", "2006-01-02T15:04:05-07:00", time.DateTime, "2006-01-02T15:04:05",
	"2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly,
}

// parse returns a time that gives the same JSON as the driver's would. zoned says that the
// text itself names a zone or an offset.
func (p *dateParser) parse(text []byte) (_ time.Time, zoned, ok bool) {
	if len(text) < len(time.DateOnly) {
		return time.Time{}, false, false
	}
	if t, zoned, ok := p.parseUsual(text); ok {
		return p.inZone(t), zoned, true
	}
	return p.parseAny(string(text))
}

// parseAny returns exactly the time that the driver would, with its location.
func (p *dateParser) parseAny(text string) (_ time.Time, zoned, ok bool) {
	withoutClockReading, _, _ := strings.Cut(text, "m=")
	if t, err := time.Parse(goLayout, strings.TrimSpace(withoutClockReading)); err == nil {
		return p.inZone(t), true, true
	}
	text, isUTC := strings.CutSuffix(text, "Z")
	for _, layout := range sqliteLayouts {
		t, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if p.zone != nil && !isUTC {
			t, _ = time.ParseInLocation(layout, text, p.zone) // it has just been parsed
		}
		return p.inZone(t), isUTC || strings.HasSuffix(layout, "-07:00"), true
	}
	return time.Time{}, false, false
}

func (p *dateParser) inZone(t time.Time) time.Time {
	if p.zone == nil {
		return t
	}
	return t.In(p.zone)
}

// parseUsual reads, without allocating, the forms in which programs store times. It
// leaves anything that is in doubt to parseAny.
func (p *dateParser) parseUsual(s []byte) (_ time.Time, zoned, ok bool) {
	century, year, month, day := twoDigits(s, 0), twoDigits(s, 2), twoDigits(s, 5), twoDigits(s, 8)
	if s[4] != '-' || s[7] != '-' || century|year < 0 || month < 1 || month > 12 || day < 1 {
		return time.Time{}, false, false
	}
	year += 100 * century
	if day > 28 && day > time.Date(year, time.Month(month)+1, 0, 0, 0, 0, 0, time.UTC).Day() {
		return time.Time{}, false, false
	}
	var hour, minute, second, nanos int
	rest := s[len(time.DateOnly):]
	if len(rest) > 0 {
		if len(rest) < len(" 15:04:05") || rest[0] != ' ' && rest[0] != 'T' || rest[3] != ':' || rest[6] != ':' {
			return time.Time{}, false, false
		}
		hour, minute, second = twoDigits(rest, 1), twoDigits(rest, 4), twoDigits(rest, 7)
		if hour|minute|second < 0 || hour > 23 || minute > 59 || second > 59 {
			return time.Time{}, false, false
		}
		nanos, rest = cutFraction(rest[len(" 15:04:05"):])
	}
	var zone *time.Location
	switch {
	case len(rest) == 0 && p.zone != nil:
		zone = p.zone
	case len(rest) == 0, string(rest) == "Z":
		zone = time.UTC
	case len(rest) == len("-07:00") && rest[3] == ':':
		zone = p.fixedZone(rest[0], twoDigits(rest, 1), twoDigits(rest, 4))
	case s[len(time.DateOnly)] == ' ':
		zone = p.goZone(rest)
	}
	if zone == nil {
		return time.Time{}, false, false
	}
	return time.Date(year, time.Month(month), day, hour, minute, second, nanos, zone), len(rest) > 0, true
}

// goZone reads the end of goLayout, such as " +0100 CET m=+0.1", or returns nil.
func (p *dateParser) goZone(s []byte) *time.Location {
	const nameAt = len(" -0700 ")
	if len(s) <= nameAt || s[0] != ' ' || s[nameAt-1] != ' ' {
		return nil
	}
	name, _, _ := bytes.Cut(s[nameAt:], []byte(" m="))
	for _, c := range name {
		if c < 'A' || c > 'Z' {
			return nil
		}
	}
	switch {
	case string(s[:nameAt]) == " +0000 " && string(name) == "UTC":
		return time.UTC
	case len(name) < 3, string(name[:3]) == "UTC":
		return nil
	case len(name) == 3, len(name) == 4 && name[3] == 'T' && string(name) != "GMTT":
		return p.fixedZone(s[1], twoDigits(s, 2), twoDigits(s, 4))
	}
	return nil
}

// fixedZone returns nil for what is no offset.
func (p *dateParser) fixedZone(sign byte, hours, minutes int) *time.Location {
	if sign != '+' && sign != '-' || hours|minutes < 0 || hours > 23 || minutes > 59 {
		return nil
	}
	offset := (hours*60 + minutes) * 60
	if sign == '-' {
		offset = -offset
	}
	if minutes == 0 {
		return time.FixedZone("", offset)
	}
	if offset != p.offset {
		p.offset, p.offsetZone = offset, time.FixedZone("", offset)
	}
	return p.offsetZone
}

// cutFraction reads a point and up to nine digits, if s begins with them.
func cutFraction(s []byte) (nanos int, rest []byte) {
	if len(s) < 2 || s[0] != '.' || s[1]-'0' > 9 {
		return 0, s
	}
	rest = s[1:]
	for unit := int(time.Second / 10); unit > 0 && len(rest) > 0 && rest[0]-'0' <= 9; unit /= 10 {
		nanos, rest = nanos+int(rest[0]-'0')*unit, rest[1:]
	}
	return nanos, rest
}

// twoDigits returns the number at s[i:i+2], or -1.
func twoDigits(s []byte, i int) int {
	tens, ones := s[i]-'0', s[i+1]-'0'
	if tens > 9 || ones > 9 {
		return -1
	}
	return int(tens)*10 + int(ones)
}
