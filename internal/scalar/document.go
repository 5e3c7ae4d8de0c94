package scalar

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// AppendDocument appends s, which is itself JSON, as a string. It is quicker than
// [AppendText] where every few bytes are a quote. As encoding/json does, it replaces
// what is not UTF-8, and escapes U+2028 and U+2029, at which some readers end a line.
func AppendDocument(dst []byte, s string) []byte {
	dst = append(slices.Grow(dst, len(s)+len(s)/4), '"')
	for len(s) > 0 {
		if len(s) >= 8 {
			// All eight bytes are stored, and only those before a special one are kept.
			w := wordAt(s, 0)
			plain := bits.TrailingZeros64(special(w)&highBits) / 8
			dst, s = binary.LittleEndian.AppendUint64(dst, w)[:len(dst)+plain], s[plain:]
			if plain == 8 {
				continue
			}
		}
		size := 1
		switch c := s[0]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c < ' ':
			dst = hex.AppendEncode(append(dst, `\u00`...), []byte{c})
		case c < utf8.RuneSelf:
			dst = append(dst, c)
		default:
			dst, size = appendRune(dst, s)
		}
		s = s[size:]
	}
	return append(dst, '"')
}

// appendRune appends the first character of s, and returns how many bytes of s it took.
func appendRune(dst []byte, s string) (_ []byte, size int) {
	switch r, size := utf8.DecodeRuneInString(s); r {
	case '\u2028':
		return append(dst, `\u2028`...), size
	case '\u2029':
		return append(dst, `\u2029`...), size
	default:
		return utf8.AppendRune(dst, r), size
	}
}
