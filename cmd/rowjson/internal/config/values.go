package config

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowjson/rowjson/cmd/rowjson/internal/source"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/connect"
	"github.com/rowjson/rowjson/internal/dberror"
)

// These parsers serve both the file and the flags. Their errors do not quote the
// value, which may be a misplaced secret.

// The values of the keys and flags that take one of a few words.
var (
	RowFormats = Choice[envelope.RowFormat]{envelope.Compact, envelope.Records}
	LogFormats = Choice[string]{"text", "json"}
)

// Choice is the words that a setting may have.
type Choice[T ~string] []T

// Words returns them as strings.
func (c Choice[T]) Words() (words []string) {
	for _, word := range c {
		words = append(words, string(word))
	}
	return words
}

// Parse reads one of the words.
func (c Choice[T]) Parse(s string) (T, error) {
	switch {
	case slices.Contains(c, T(s)):
		return T(s), nil
	case len(c) == 2:
		return "", fmt.Errorf("must be %s or %s", c[0], c[1])
	}
	return "", errors.New("must be one of " + strings.Join(c.Words(), ", "))
}

// AtLeast returns a parser of whole numbers from least up.
func AtLeast(least int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < least {
			return 0, fmt.Errorf("must be a whole number, %d or more", least)
		}
		return n, nil
	}
}

// ParseTimeout reads a positive duration.
func ParseTimeout(s string) (time.Duration, error) {
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return 0, errors.New("must be a positive duration with its unit, such as 30s or 2m")
	}
	return d, nil
}

// ParseAddress reads an address to listen on.
func ParseAddress(s string) (string, error) {
	_, port, err := net.SplitHostPort(s)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", errors.New("must be HOST:PORT, such as 127.0.0.1:8080")
	}
	return s, nil
}

// ParseFolder reads a folder's path, which may begin with ~.
func ParseFolder(s string) (string, error) {
	if s == "" {
		return "", errEmpty
	}
	return connect.ExpandHome(s)
}

var errEmpty = errors.New("must not be empty")

func nonEmpty(s string) (string, error) {
	if s == "" {
		return "", errEmpty
	}
	return s, nil
}

func parseBool(s string) (bool, error) {
	b, err := strconv.ParseBool(s)
	if err != nil {
		return false, errors.New("must be true or false")
	}
	return b, nil
}

// parseProse takes text that a model will read, so it masks any password in it.
func parseProse(text string) (string, error) { return dberror.Redact(text), nil }

func parseName(name string) (string, error) {
	if source.CheckName(name) != nil {
		return "", errors.New("a name is made of letters, digits and _ . -")
	}
	return name, nil
}

// checked makes a parser of a check.
func checked(check func(string) error) func(string) (string, error) {
	return func(text string) (string, error) { return text, check(text) }
}
