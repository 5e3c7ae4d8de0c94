package sqltext

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"
)

// CheckUTF8 looks for the signs of a file that was saved in another encoding: a byte that
// is not UTF-8, or a control character for which refused is true. It describes the first
// one, and returns its line.
func CheckUTF8(text string, refused func(rune) bool) (line int, err error) {
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(r)):
			return lineAt(text, i), fmt.Errorf("the byte 0x%02X is not UTF-8: save the file as UTF-8", text[i])
		case refused(r):
			return lineAt(text, i), fmt.Errorf("the control character %U is not allowed: remove it, or save the file as UTF-8", r)
		}
	}
	return 0, nil
}

// CheckText refuses SQL that a server would not read as its author sees it in an editor.
// The error names the line.
func (d Dialect) CheckText(sql string) error {
	if line, err := CheckUTF8(sql, func(r rune) bool { return r == 0 }); err != nil {
		return fmt.Errorf("line %d of the SQL: %w", line, err)
	}
	return d.checkLineEnds(sql)
}

// CheckNothingSkipped is [Dialect.CheckText] for a program's SQL, whose strings may hold
// any bytes but NUL.
func (d Dialect) CheckNothingSkipped(sql string) error {
	if strings.IndexByte(sql, 0) >= 0 {
		return d.CheckText(sql)
	}
	return d.checkLineEnds(sql)
}

// checkLineEnds refuses a line comment that ends in a lone carriage return, where the
// server would take the next line for a part of the comment.
func (d Dialect) checkLineEnds(sql string) error {
	if d.ReturnEndsLine || strings.Count(sql, "\r") == strings.Count(sql, "\r\n") {
		return nil
	}
	next, stop := iter.Pull(d.Tokens(sql))
	defer stop()
	d.ReturnEndsLine = true
	for meant := range d.Tokens(sql) {
		if read, _ := next(); read != meant {
			comment := strings.LastIndexByte(sql[:meant.Start], '\r')
			return fmt.Errorf("line %d of the SQL has a comment that ends in a lone CR, so the database would skip the next line too: end lines with LF or CRLF", lineAt(sql, max(comment, 0)))
		}
	}
	return nil
}

// lineAt counts lines as an editor does, for which a lone CR ends one too.
func lineAt(text string, offset int) int {
	before := text[:offset]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}
