package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"net/netip"
	"strconv"

	"github.com/rowjson/rowjson/internal/scalar"
)

// These write the server's own text for a value in the binary format, because the
// server takes several times as long to write it. None of it needs escaping.

func binaryUUID(dst, src []byte) []byte {
	if len(src) != 16 {
		return scalar.AppendHex(dst, src)
	}
	dst = append(dst, `"00000000-0000-0000-0000-000000000000"`...)
	text := (*[37]byte)(dst[len(dst)-37:])
	hex.Encode(text[0:8], src[0:4])
	hex.Encode(text[9:13], src[4:6])
	hex.Encode(text[14:18], src[6:8])
	hex.Encode(text[19:23], src[8:10])
	hex.Encode(text[24:36], src[10:16])
	return dst
}

// binaryAddress reads a family, a prefix length, whether it is a cidr, and then the
// address after its length. An inet leaves out a prefix that is the whole address.
func binaryAddress(dst, src []byte) []byte {
	const header = 4
	if len(src) != header+4 && len(src) != header+16 {
		return scalar.AppendHex(dst, src)
	}
	prefix, isCIDR, raw := int(src[1]), src[2] != 0, src[header:]
	address, _ := netip.AddrFromSlice(raw)
	dst = append(dst, '"')
	// The server also writes the old IPv4-compatible addresses with dots.
	if len(raw) == 16 && [12]byte(raw) == [12]byte{} && raw[12]|raw[13] != 0 {
		dst, address = append(dst, "::"...), netip.AddrFrom4([4]byte(raw[12:]))
	}
	dst = address.AppendTo(dst)
	if isCIDR || prefix != 8*len(raw) {
		dst = scalar.AppendInt(append(dst, '/'), int64(prefix))
	}
	return append(dst, '"')
}

// binaryInterval reads microseconds, days and months, and writes them in the
// IntervalStyle "postgres": 1 year -2 mons +3 days 04:05:06.5.
func binaryInterval(dst, src []byte) []byte {
	if len(src) != 16 {
		return scalar.AppendHex(dst, src)
	}
	micros, days, months := int64(binary.BigEndian.Uint64(src)), int32At(src[8:]), int32At(src[12:])
	if days == months && (micros == math.MaxInt64 && days == math.MaxInt32 || micros == math.MinInt64 && days == math.MinInt32) {
		return appendInfinity(dst, days < 0)
	}
	dst = append(dst, '"')
	start, afterNegative := len(dst), false
	for i, n := range [...]int32{months / 12, months % 12, days} {
		if n == 0 {
			continue
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		dst = append(scalar.AppendInt(dst, int64(n)), intervalUnits[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
		dst, afterNegative = append(dst, ' '), n < 0
	}
	switch {
	case micros < 0:
		dst = appendClock(append(dst, '-'), -uint64(micros))
	case micros > 0 && afterNegative:
		dst = appendClock(append(dst, '+'), uint64(micros))
	case micros > 0 || len(dst) == start:
		dst = appendClock(dst, uint64(micros))
	default:
		dst = dst[:len(dst)-1]
	}
	return append(dst, '"')
}

var intervalUnits = [...]string{" year", " mon", " day"}

func binaryClock(dst, src []byte) []byte {
	if len(src) != 8 {
		return scalar.AppendHex(dst, src)
	}
	return append(appendClock(append(dst, '"'), binary.BigEndian.Uint64(src)), '"')
}

// appendClock writes 04:05:06.5, with as many digits as the hours need.
func appendClock(dst []byte, micros uint64) []byte {
	seconds, fraction := micros/1e6, micros%1e6
	if hours := seconds / 3600; hours < 100 {
		dst = appendPair(dst, hours)
	} else {
		dst = strconv.AppendUint(dst, hours, 10)
	}
	dst = appendPair(append(appendPair(append(dst, ':'), seconds/60%60), ':'), seconds%60)
	if fraction == 0 {
		return dst
	}
	dst = appendPair(appendPair(appendPair(append(dst, '.'), fraction/1e4), fraction/100%100), fraction%100)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendPair(dst []byte, n uint64) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }
