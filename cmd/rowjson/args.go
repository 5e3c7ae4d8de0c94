package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// connectionString matches a URL or a user:password@ string, also after NAME= or -flag=,
	// and not a Windows path.
	connectionString = regexp.MustCompile(`^\s*['"]?[-\pL\pN_.+%=]*:(?:[-\w]+:)?(?://|(?:[^/\\].*)?@)`)
	// sqlComment matches what begins with -- and yet is no flag.
	sqlComment = regexp.MustCompile(`^--(?:[^=]*\s|.*\n)`)
)

// prepare readies the arguments for cobra, which would quote a misplaced URL in
// its error, and take SQL that begins with a comment for a flag.
func prepare(args []string) ([]string, error) {
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return args, nil
	}
	kept, last := []string{}, []string{}
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "--db=") || i > 0 && args[i-1] == "--db":
			kept = append(kept, arg)
		case connectionString.MatchString(arg):
			return nil, fmt.Errorf("argument %d looks like a URL, and only --db takes one", i+1)
		case sqlComment.MatchString(arg) && !slices.Contains(args, "--"):
			last = append(last, arg)
		default:
			kept = append(kept, arg)
		}
	}
	if len(last) == 0 {
		return kept, nil
	}
	return slices.Concat(kept, []string{"--"}, last), nil
}

// takes accepts from least to most arguments. Its error describes them with the words in what.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("%s takes %s, and was given %d (see %s --help)", cmd.Name(), what, len(args), cmd.CommandPath())
		}
		return nil
	}
}

// input returns arg or, for -, standard input, where a byte order mark may
// announce UTF-8 or UTF-16.
func input(arg string) (string, error) {
	if arg != "-" {
		return strings.TrimPrefix(arg, "\uFEFF"), nil
	}
	text, err := io.ReadAll(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
	return string(text), failed(err)
}
