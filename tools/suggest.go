package tools

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/search"
	"github.com/rowjson/rowjson/internal/dberror"
)

func notFound(code envelope.Code, noun, name string, names []string) error {
	hint := ""
	if near := nearest(name, names); near != nil {
		hint = didYouMean(quotedAll(near))
	} else if names != nil {
		hint = "There is " + choices(slices.Sorted(slices.Values(names))) + "."
	}
	return fail(code, "%s", dberror.Sentences(noun+" "+quoted(name)+" does not exist", hint))
}

// nearest returns up to three of names that are the closest to the last part of missing. A
// name is close if it differs only by a typing mistake, a plural, a prefix or a suffix.
func nearest(missing string, names []string) (near []string) {
	missing = strings.ToLower(lastPart(missing))
	length := utf8.RuneCountInString(missing)
	slip := min(max(2, length/3), max(1, length-1))
	best, forms := -1, search.Forms(missing)
	for _, name := range names {
		folded := strings.ToLower(name)
		// The difference in length is the distance if one holds the other, and else a lower bound.
		distance := utf8.RuneCountInString(folded) - length
		distance = max(distance, -distance)
		switch {
		case slices.Contains(forms, folded) && folded != missing:
			distance = 1
		case min(length, len(folded)) >= 3 && (strings.Contains(folded, missing) || strings.Contains(missing, folded)):
		default:
			if distance <= slip {
				distance = levenshtein.ComputeDistance(missing, folded)
			}
			if distance > slip {
				continue
			}
		}
		switch {
		case best < 0 || distance < best:
			best, near = distance, []string{name}
		case distance == best && len(near) < 3:
			near = append(near, name)
		}
	}
	return near
}

func didYouMean(names []string) string { return "Did you mean " + strings.Join(names, " or ") + "?" }

func choices(names []string) string { return listOf(quotedAll(names)) }

// mostListed keeps a long list from filling a model's context.
const mostListed = 30

func listOf(items []string) string {
	if len(items) > mostListed {
		return strings.Join(items[:mostListed], ", ") + " and more"
	}
	return strings.Join(items, ", ")
}

// speaksOf reports whether a comment has each word of name, in the singular or the plural.
func speaksOf(comment, name string) bool {
	said, wanted := search.Words(comment), search.Words(name)
	return len(name) > 3 && len(wanted) > 0 && !slices.ContainsFunc(wanted, func(word string) bool {
		return !slices.ContainsFunc(search.Forms(word), func(form string) bool { return slices.Contains(said, form) })
	})
}

// excerpt returns the start of a comment, for a hint.
func excerpt(comment string) string { return fmt.Sprintf("Its comment is %.200q.", comment) }
