package scalar

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"time"
)

// AppendDate appends t's date as "2006-01-02", with ISO years: 44 BC is -0043.
func AppendDate(dst []byte, t time.Time) []byte {
	seconds := onOwnClock(t)
	if seconds >= fourDigitYears {
		return t.AppendFormat(dst, `"2006-01-02"`)
	}
	first, second := dateWords(seconds / secondsPerDay)
	return append(binary.LittleEndian.AppendUint64(dst, first), byte(second), byte(second>>8), byte(second>>16), '"')
}

// AppendTimestamp appends what t's own clock shows, with no zone.
func AppendTimestamp(dst []byte, t time.Time) []byte {
	_, offset := t.Zone()
	return AppendUnixTime(dst, t.Unix()+int64(offset), t.Nanosecond(), false)
}

// AppendInstant appends t in UTC, with a Z.
func AppendInstant(dst []byte, t time.Time) []byte {
	return AppendUnixTime(dst, t.Unix(), t.Nanosecond(), true)
}

// AppendUnixTime appends the time that is so many seconds and nanoseconds from 1970,
// as [AppendInstant] does or else as [AppendTimestamp]. nanos is below 10^9.
func AppendUnixTime(dst []byte, unix int64, nanos int, instant bool) []byte {
	switch seconds := uint64(unix - yearZero); {
	case seconds >= fourDigitYears && instant:
		return time.Unix(unix, int64(nanos)).UTC().AppendFormat(dst, `"2006-01-02T15:04:05.999999999Z"`)
	case seconds >= fourDigitYears:
		return time.Unix(unix, int64(nanos)).UTC().AppendFormat(dst, `"2006-01-02T15:04:05.999999999"`)
	case instant:
		return append(appendDayAndClock(dst, seconds, uint64(nanos)), 'Z', '"')
	default:
		return append(appendDayAndClock(dst, seconds, uint64(nanos)), '"')
	}
}

// AppendTimestampText appends "2006-01-02 15:04:05.000" as [AppendTimestamp]
// would, keeping dates that no calendar has. Other text stays as it is.
func AppendTimestampText[T []byte | string](dst []byte, s T) []byte {
	const shape = "0000-00-00 00:00:00.000000000000"
	const separator, seconds = len("0000-00-00"), len("0000-00-00 00:00:00")
	end := len(s)
	if end < seconds || end > len(shape) {
		return AppendText(dst, s)
	}
	third := min(16, end-8)
	if misfit(wordAt(s, 0), wordAt(shape, 0))|misfit(wordAt(s, 8), wordAt(shape, 8))|
		misfit(wordAt(s, third), wordAt(shape, third))|misfit(wordAt(s, end-8), wordAt(shape, end-8)) != 0 {
		return AppendText(dst, s)
	}
	for end > seconds && (s[end-1] == '0' || s[end-1] == '.') {
		end--
	}
	start := len(dst) + 1
	dst = append(append(append(dst, '"'), s[:end]...), '"')
	dst[start+separator] = 'T'
	return dst
}

// misfit is 0 if w has a digit wherever shape has a '0', and its other bytes elsewhere.
func misfit(w, shape uint64) uint64 {
	const lowBits = ^uint64(highBits)
	separators := ((shape ^ zeroChars) + lowBits) & highBits >> 7 * 0xff
	w ^= shape // a digit becomes its value, and a separator 0
	return w&separators | (w|(w+(0x80-10)*everyByte))&highBits
}

// What follows stands in for Time.AppendFormat, which reads its layout anew for
// every value: see BenchmarkTimestamp. It counts from the start of the year 0.
const (
	secondsPerDay   = 86400
	daysPer400Years = 146_097
	yearZero        = -719_528 * secondsPerDay             // in Unix time
	fourDigitYears  = 25 * daysPer400Years * secondsPerDay // an earlier time wraps around to beyond this
)

func onOwnClock(t time.Time) uint64 {
	_, offset := t.Zone()
	return uint64(t.Unix() + int64(offset) - yearZero)
}

// dateWords returns `"2006-01` and `-02`.
func dateWords(days uint64) (first, second uint64) {
	// These years begin in March, 400 years early, so that a leap day is the last of
	// its year. Counting quarter days makes all centuries and years equally long.
	const januaryAndFebruary, marchToDecember = 60, 306
	quarters := 4*(uint32(days)+daysPer400Years-januaryAndFebruary) + 3
	century, ofCentury := quarters/daysPer400Years, quarters%daysPer400Years|3
	year, ofYear := ofCentury/1461, ofCentury%1461/4
	// A month is 65536/2141 days on average, so the high half counts months.
	scaled := 2141*ofYear + 197_913
	month, day := scaled>>16, scaled&0xffff/2141+1
	nextYear := (marchToDecember - 1 - ofYear) >> 31
	y := 100*century + year + nextYear - 400
	w := splitPairs(uint64(y/100)|uint64(y%100)<<16|uint64(month-12*nextYear)<<32|uint64(day)<<48) | zeroChars // 20060102
	return '"' | w&0xffffffff<<8 | '-'<<40 | w>>32<<48, '-' | w>>48<<8
}

// appendDayAndClock opens a string.
func appendDayAndClock(dst []byte, seconds, nanos uint64) []byte {
	first, second := dateWords(seconds / secondsPerDay)
	clock := uint32(seconds % secondsPerDay)
	w := splitPairs(uint64(clock/3600)|uint64(clock/60%60)<<16|uint64(clock%60)<<32) | zeroChars // 15040500
	start := len(dst)
	dst = slices.Grow(dst, 32)
	out := (*[32]byte)(dst[start : start+32])
	binary.LittleEndian.PutUint64(out[:], first)
	binary.LittleEndian.PutUint32(out[8:], uint32(second)|'T'<<24)
	binary.LittleEndian.PutUint64(out[12:], w&0xffff|':'<<16|w>>16&0xffff<<24|':'<<40|w>>32<<48)
	const whole = len(`"2006-01-02T15:04:05`)
	if nanos == 0 {
		return dst[:start+whole]
	}
	digits := eightDigits(nanos / 10)
	out[whole] = '.'
	binary.LittleEndian.PutUint64(out[whole+1:], digits|zeroChars)
	if last := byte(nanos % 10); last != 0 {
		out[whole+9] = '0' + last
		return dst[:start+whole+10]
	}
	return dst[:start+whole+9-bits.LeadingZeros64(digits)/8]
}
