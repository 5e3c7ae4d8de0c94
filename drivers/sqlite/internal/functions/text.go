package functions

import (
	"bytes"
	"encoding/hex"
	"unicode/utf8"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
)

func instr(c capi.Call) {
	switch {
	case c.IsBlob(0) && c.IsBlob(1):
		if haystack, ok := c.Blob(0); ok {
			if needle, ok := c.Blob(1); ok {
				c.ReturnInt(bytes.Index(haystack, needle) + 1)
			}
		}
	case c.IsBlob(0) || c.IsBlob(1):
		c.OnCopies(instrText)
	default:
		instrText(c)
	}
}

// instrText counts characters, and finds nothing that begins within one.
func instrText(c capi.Call) {
	haystack, needle, ok := twoTexts(c)
	if !ok {
		return
	}
	at := bytes.Index(haystack, needle)
	if at < 0 || at > 0 && !utf8.RuneStart(needle[0]) {
		c.ReturnInt(0)
		return
	}
	position := 1
	for i := 1; i <= at; i++ {
		if utf8.RuneStart(haystack[i]) {
			position++
		}
	}
	c.ReturnInt(position)
}

func replace(c capi.Call) {
	text, old, ok := twoTexts(c)
	if !ok {
		return
	}
	if len(old) == 0 || old[0] == 0 {
		returnCopy(c, text)
		return
	}
	replacement, ok := c.Text(2)
	if !ok {
		return
	}
	size := int64(len(text)) + int64(bytes.Count(text, old))*int64(len(replacement)-len(old))
	c.ReturnText(size, func(dst []byte) []byte {
		for {
			before, after, found := bytes.Cut(text, old)
			if dst = append(dst, before...); !found {
				return dst
			}
			dst, text = append(dst, replacement...), after
		}
	})
}

func returnCopy(c capi.Call, text []byte) {
	c.ReturnText(int64(len(text)), func(dst []byte) []byte { return append(dst, text...) })
}

func trim(c capi.Call)  { trimEnds(c, bytes.CutPrefix, bytes.CutSuffix) }
func ltrim(c capi.Call) { trimEnds(c, bytes.CutPrefix) }
func rtrim(c capi.Call) { trimEnds(c, bytes.CutSuffix) }

func trimEnds(c capi.Call, ends ...func(text, character []byte) ([]byte, bool)) {
	text, set, ok := twoTexts(c)
	if !ok {
		return
	}
	set = untilNUL(set)
	for _, cut := range ends {
		for rest := set; len(rest) > 0; {
			n := characterLength(rest)
			shorter, found := cut(text, rest[:n])
			switch {
			case !found:
				rest = rest[n:]
			case c.Interrupted():
				return
			default:
				text, rest = shorter, set
			}
		}
	}
	returnCopy(c, text)
}

// characterLength returns the bytes in text's first character as SQLite counts them, without validating UTF-8.
func characterLength(text []byte) int {
	n := 1
	for text[0] >= 0xc0 && n < len(text) && !utf8.RuneStart(text[n]) {
		n++
	}
	return n
}

// unhex allows the characters of its second argument between pairs of digits.
func unhex(c capi.Call) {
	digits, ignored, ok := twoTexts(c)
	if !ok {
		return
	}
	digits = untilNUL(digits)
	c.ReturnBlob(int64(len(digits)/2), func(dst []byte) []byte {
		for len(digits) > 0 {
			n := characterLength(digits)
			if bytes.IndexByte([]byte("0123456789abcdefABCDEF"), digits[0]) >= 0 {
				var b [1]byte
				if _, err := hex.Decode(b[:], digits[:min(2, len(digits))]); err != nil {
					return nil
				}
				dst, n = append(dst, b[0]), 2
			} else if !bytes.Contains(ignored, digits[:n]) || c.Interrupted() {
				return nil
			}
			digits = digits[n:]
		}
		return dst
	})
}
