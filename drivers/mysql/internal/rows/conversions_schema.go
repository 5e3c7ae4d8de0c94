package rows

import (
	"context"
	"database/sql/driver"
	"regexp"
	"strings"

	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// query is what a [conversionJudge] knows of the caller's statement, or of a view behind it.
type query struct {
	tokens   sqltext.Tokens
	asked    target
	compared []comparison
	// textColumns says, by name in lower case, whether each of the query's tables that has
	// such a column has text in it. It is nil until readColumns is called.
	textColumns map[string]bool
}

var textType = regexp.MustCompile(`^((var)?(char|binary)|\w*(text|blob))\b`)

func (q *query) readColumns(ctx context.Context, conn driver.Conn) error {
	if q.textColumns != nil {
		return nil
	}
	q.textColumns = map[string]bool{}
	for _, table := range q.tokens.References() {
		for i, part := range table.Parts {
			table.Parts[i] = Syntax.QuoteName(part)
		}
		columns, err := drivercall.QueryText(ctx, conn, "SHOW COLUMNS FROM "+strings.Join(table.Parts, "."))
		if err != nil && !IsRefusal(err) { // the name may be a common table's
			return err
		}
		for _, c := range columns {
			name := strings.ToLower(c[0])
			soFar, seen := q.textColumns[name]
			q.textColumns[name] = textType.MatchString(c[1]) && (soFar || !seen)
		}
	}
	return nil
}

func (q *query) holdsText(column string) bool { return q.textColumns[strings.ToLower(column)] }

const viewQuery = "SELECT view_definition FROM information_schema.views WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? LIMIT 1"

// viewsBehind returns the views that q reads, at any depth, as far as the account may see
// their definitions. The result is not nil.
func viewsBehind(ctx context.Context, conn driver.Conn, q *query) ([]*query, error) {
	views, seen := []*query{}, map[[2]string]bool{}
	for pending := q.tokens.References(); len(pending) > 0; pending = pending[1:] {
		parts := append([]string{""}, pending[0].Parts...)
		name := [2]string(parts[len(parts)-2:])
		if seen[name] {
			continue
		}
		seen[name] = true
		found, err := drivercall.QueryText(ctx, conn, viewQuery, name[0], name[1])
		if err != nil && !IsRefusal(err) {
			return nil, err
		}
		for _, row := range found {
			view, err := readView(ctx, conn, row[0])
			if err != nil {
				return nil, err
			}
			views, pending = append(views, view), append(pending, view.tokens.References()...)
		}
	}
	return views, nil
}

// readView counts only the conversions that a view applies to a column of text. Its
// YEAR(born) of a real date must not excuse a mistake in the statement that reads it.
func readView(ctx context.Context, conn driver.Conn, definition string) (*query, error) {
	s := Syntax.Lex(definition)
	view := &query{tokens: s, compared: comparisons(s, nil)}
	err := view.readColumns(ctx, conn)
	for i, t := range s {
		if t.Kind != sqltext.Name || !view.holdsText(t.Text) {
			continue
		}
		start := i
		for s.At(start - 1).Is(".") {
			start -= 2
		}
		// As the server prints a view, two tokens on each side show "year(c", "cast(c as date" and "c + 0".
		view.asked |= askedFor(s[max(0, start-2):min(len(s), i+3)])
	}
	return view, err
}
