package advisor

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"github.com/rowjson/rowjson/internal/sqltext"
)

const (
	maxSuggested = 3
	maxListed    = 25
)

// didYouMean returns a question that names the values nearest to wanted, or "".
func (q *Query) didYouMean(wanted string, values []string) string {
	if len(wanted) > maxShown {
		return ""
	}
	var near []string
	best, words := unrelated, plainWords(wanted)
	for _, value := range values {
		switch d := distance(words, plainWords(value)); {
		case d < best:
			best, near = d, []string{value}
		case d == best && d != unrelated:
			near = append(near, value)
		}
	}
	if near == nil {
		return ""
	}
	slices.Sort(near)
	return "Did you mean " + q.literals(near[:min(len(near), maxSuggested)], " or ") + "?"
}

// listValues returns a sentence with all of values, or "" unless they are few.
func (q *Query) listValues(values []string) string {
	if len(values) == 0 || len(values) > maxListed {
		return ""
	}
	return "The values are " + q.literals(slices.Sorted(slices.Values(values)), ", ") + "."
}

func (q *Query) literals(values []string, separator string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		if q.syntax.BackslashEscapes {
			value = strings.ReplaceAll(value, `\`, `\\`)
		}
		quoted[i] = sqltext.Quote(value, "'")
	}
	return strings.Join(quoted, separator)
}

// unquote returns a string's text well enough to compare it with others. It leaves backslashes alone.
func unquote(t sqltext.Token) string {
	start := strings.IndexAny(t.Text, `'"`)
	if start < 0 || start >= len(t.Text)-1 {
		return t.Text
	}
	quote := t.Text[start : start+1]
	return strings.ReplaceAll(t.Text[start+1:len(t.Text)-1], quote+quote, quote)
}

// plainWords returns the words of text in lower case, without accents.
func plainWords(text string) []string {
	return strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return ' '
	}, norm.NFD.String(text)))
}

// The distances between two texts, nearest first. A slip, or typing mistake, adds the number of its edits.
const (
	respelt     = 0 // they differ in letter case, accents or punctuation
	abbreviated = 1
	slip        = 2
	partial     = 1000 // one holds the other
	unrelated   = 1001
)

func distance(aWords, bWords []string) int {
	a, b := strings.Join(aWords, ""), strings.Join(bWords, "")
	if len(a) > len(b) {
		a, b, bWords = b, a, aWords
	}
	length := utf8.RuneCountInString(a)
	allowed := min(4, max(1, length/4))
	switch {
	case a == "":
		return unrelated
	case a == b:
		return respelt
	case abbreviates(a, bWords):
		return abbreviated
	case length > 2 && utf8.RuneCountInString(b)-length <= allowed && strings.ContainsFunc(a, unicode.IsLetter):
		// One wrong digit makes another number or date, and is no slip.
		edits := levenshtein.ComputeDistance(a, b)
		if edits == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
			edits = 1 // two letters have changed places
		}
		if edits <= allowed {
			return slip + edits
		}
	}
	if len(a) >= 4 && strings.Contains(b, a) || (len(a) >= 3 || len(a) == 2 && len(b) == 3) && strings.HasPrefix(b, a) || length >= 2 && slices.Contains(bWords, a) {
		return partial
	}
	return unrelated
}

// abbreviates reports whether short is the initials of words. It may have one letter more,
// as USA does for United States.
func abbreviates(short string, words []string) bool {
	var initials []rune
	for _, word := range words {
		if first, _ := utf8.DecodeRuneInString(word); unicode.IsLetter(first) && word != "of" && word != "and" && word != "the" {
			initials = append(initials, first)
		}
	}
	return len(initials) > 1 && strings.HasPrefix(short, string(initials)) && utf8.RuneCountInString(short) <= len(initials)+1
}
