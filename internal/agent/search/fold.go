package search

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// plainLetters are those that Unicode does not take apart into a letter and an accent.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe", "þ", "th", "ـ", "")

// fold returns a word without its letter case, its accents and the variants of its
// characters, such as full-width ones.
func fold(word string) string {
	if isASCII(word) {
		return strings.ToLower(word)
	}
	word = strings.Map(func(r rune) rune {
		if isAccent(r) {
			return -1
		}
		return r
	}, norm.NFKD.String(cases.Fold().String(word)))
	return norm.NFC.String(plainLetters.Replace(strings.ToLower(word)))
}

// isAccent reports whether r is a mark that writers often leave out: a diacritic, or a
// vowel point of Hebrew or Arabic. The marks of other scripts are part of the spelling.
func isAccent(r rune) bool { return 0x300 <= r && r <= 0x6ff && unicode.Is(unicode.Mn, r) }

// German is also written with an e in place of each umlaut.
var (
	spellOutUmlauts = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue")
	spelledUmlaut   = regexp.MustCompile(`(a|o|(?:^|[^gq])u)e(.)`) // but not as in guest or value
)

// spellings returns the folded forms of one word of a query.
func spellings(word string) []string {
	const shortest = 5 // so that due does not find du
	folded := fold(word)
	if len(folded) < shortest {
		return []string{folded}
	}
	return []string{folded, spelledUmlaut.ReplaceAllString(folded, "$1$2"), fold(spellOutUmlauts.Replace(strings.ToLower(word)))}
}

// unspaced reports whether r belongs to a script that runs its words together.
func unspaced(r rune) bool {
	// Thai comes first of these scripts in Unicode.
	const thai = 0xe00
	return r >= thai && (r == 'ー' || r == 'ｰ' || r == 'ﾞ' || r == 'ﾟ' || r == 0x3099 || r == 0x309a || // marks that both kana share
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func startsUnspaced(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return unspaced(r)
}

// pairs returns each two neighbouring characters of unspaced text, with their marks.
// Without a dictionary, they are the best stand-in for its words.
func pairs(text string) (found []string) {
	var starts []int
	for i, r := range text {
		if i == 0 || !unicode.IsMark(r) {
			starts = append(starts, i)
		}
	}
	if len(starts) <= 2 {
		return []string{text}
	}
	starts = append(starts, len(text))
	for i := 2; i < len(starts); i++ {
		found = append(found, text[starts[i-2]:starts[i]])
	}
	return found
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}
