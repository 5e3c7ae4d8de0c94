package scalar

import (
	"encoding/binary"
	"encoding/hex"

	"github.com/goccy/go-json/jsontext"
)

// AppendText appends s as a string, or as [AppendHex] does if it is not UTF-8.
func AppendText[T []byte | string](dst []byte, s T) []byte {
	// Most cells are short and need no escape. Copying one in pieces that overlap,
	// and checking those, beats jsontext.AppendQuote: see BenchmarkText.
	if n := len(s); 0 < n && n <= 32 && n+2 <= cap(dst)-len(dst) {
		quoted := dst[len(dst) : len(dst)+n+2]
		quoted[0], quoted[n+1] = '"', '"'
		var found uint64
		switch text := quoted[1 : n+1]; {
		case n >= 8:
			i, j, k := min(8, n-8), max(n-16, 0), n-8
			a, b, c, d := wordAt(s, 0), wordAt(s, i), wordAt(s, j), wordAt(s, k)
			binary.LittleEndian.PutUint64(text, a)
			binary.LittleEndian.PutUint64(text[i:i+8], b)
			binary.LittleEndian.PutUint64(text[j:j+8], c)
			binary.LittleEndian.PutUint64(text[k:k+8], d)
			found = special(a) | special(b) | special(c) | special(d)
		case n >= 4:
			a, b := halfAt(s, 0), halfAt(s, n-4)
			binary.LittleEndian.PutUint32(text, a)
			binary.LittleEndian.PutUint32(text[n-4:], b)
			found = special(uint64(a) | uint64(b)<<32)
		default:
			a, b, c := s[0], s[n/2], s[n-1]
			text[0], text[n/2], text[n-1] = a, b, c
			found = special(uint64(a)|uint64(b)<<8|uint64(c)<<16) & 0xffffff
		}
		if found&highBits == 0 {
			return dst[:len(dst)+n+2]
		}
	}
	out, err := jsontext.AppendQuote(dst, s)
	if err != nil {
		return AppendHex(out[:len(dst)], []byte(s))
	}
	return out
}

// AppendHex appends b as {"hex":"ff00"}.
func AppendHex(dst, b []byte) []byte {
	dst = append(dst, `{"hex":"`...)
	dst = hex.AppendEncode(dst, b)
	return append(dst, `"}`...)
}
