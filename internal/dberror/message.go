package dberror

import (
	"fmt"
	"regexp"
	"strings"
)

// Submatch returns the first group of re that matches in message, or "".
func Submatch(re *regexp.Regexp, message string) string {
	for i, group := range re.FindStringSubmatch(message) {
		if i > 0 && group != "" {
			return group
		}
	}
	return ""
}

// Abridge takes the middle out of a message that quotes a huge value.
func Abridge(message string) string {
	const kept = 1 << 10 // at each end
	if len(message) <= 4*kept {
		return message
	}
	return fmt.Sprintf("%s [%d bytes left out] %s", message[:kept], len(message)-2*kept, message[len(message)-kept:])
}

// Sentences joins the parts of a message that are not empty.
func Sentences(parts ...string) (text string) {
	for _, next := range parts {
		switch {
		case text == "" || next == "":
			text += next
		case strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?"):
			text += " " + next
		default:
			text += ". " + next
		}
	}
	return text
}
