package advisor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// This file has hints for a statement that has failed. Each returns "" if it does not apply.

// SyntaxHint is for a statement that does not parse, and has another engine's syntax.
func (q *Query) SyntaxHint() string {
	for i := range q.tokens {
		if count := q.topCount(i); count != "" {
			return "There is no TOP. End the query with LIMIT " + shorten(count) + "."
		}
		if name := q.unportableSyntax(i); q.dialect.syntax[name] != "" {
			return inPlaceOf(name, q.dialect.syntax[name])
		}
	}
	return ""
}

func inPlaceOf(wrong, right string) string {
	return fmt.Sprintf("In place of %s, write %s.", wrong, right)
}

const (
	backticks = "`name`"
	typedText = "DATE '...' or TIMESTAMP '...'"
)

// unportableSyntax names the syntax that begins at token i, if only some engines have it.
func (q *Query) unportableSyntax(i int) string {
	t, next := q.tokens[i], q.tokens.At(i+1)
	switch {
	case q.keyword(i, "ILIKE"),
		q.keyword(i, "NULLS") && next.Is("FIRST", "LAST"),
		q.keyword(i, "EXTRACT") && next.Is("("),
		q.keyword(i, "INTERVAL") && (next.Kind == sqltext.String || next.Kind == sqltext.Number):
		return strings.ToUpper(t.Text)
	case q.keyword(i, "FULL") && next.Is("OUTER", "JOIN"):
		return "FULL JOIN"
	case q.keyword(i, "DATE", "TIMESTAMP") && next.Kind == sqltext.String:
		return typedText
	case strings.HasPrefix(q.sql[t.Start:], "::"):
		return "::"
	case t.Is("`"):
		return backticks
	}
	return ""
}

// FunctionHint is for a message that names another engine's function.
func (q *Query) FunctionHint(message string) string {
	named := strings.FieldsFunc(message, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	for i, t := range q.tokens {
		if !q.tokens.At(i+1).Is("(") || !t.Is(named...) {
			continue
		}
		for names, instead := range q.dialect.functions {
			if t.Is(strings.Fields(names)...) {
				return inPlaceOf(t.Text, instead)
			}
		}
	}
	return ""
}

// PipesHint is for text that was misread as a number, in a statement that has ||.
func (q *Query) PipesHint() string {
	for i, t := range q.tokens {
		if q.dialect.pipesMeanOr && t.Is("|") && q.tokens.At(i+1).Is("|") {
			return "|| means OR here. To join text, write CONCAT(a, b)."
		}
	}
	return ""
}

// topCount returns the number of a SELECT TOP 3 or TOP (3) whose TOP is token i, or "".
func (q *Query) topCount(i int) string {
	count := q.tokens.At(i + 1)
	if count.Is("(") {
		count = q.tokens.At(i + 2)
	}
	if !q.tokens[i].Is("TOP") || !q.tokens.At(i-1).Is("SELECT", "DISTINCT") || count.Kind != sqltext.Number {
		return ""
	}
	return count.Text
}

// QuotedTextHint is for a missing column that stands in double quotes where a value would.
func (q *Query) QuotedTextHint(missing string) string {
	for i, t := range q.tokens {
		if t.Kind != sqltext.Name || q.sql[t.Start] != '"' || !strings.EqualFold(t.Text, missing) || q.tokens.At(i+1).Is(".") {
			continue
		}
		before := q.tokens.At(i - 1)
		inList := before.Is("(", ",") && q.tokens.At(q.enclosing[i]-1).Is("IN", "VALUES") && !q.tokens.At(q.enclosing[i]+1).Is("SELECT")
		if inList || before.Is("=", "<", ">", "|", "LIKE", "ILIKE", "THEN", "ELSE", "BETWEEN") {
			return "Write text in single quotes: " + q.literals([]string{t.Text}, "") + "."
		}
	}
	return ""
}

// AliasHint is for a column that is missing or not grouped, and is an alias of the block that uses it.
func (q *Query) AliasHint(missing string) string {
	for i, t := range q.tokens {
		b := q.owner[i]
		if b == nil || !t.IsName() || !strings.EqualFold(t.Text, missing) || q.tokens.At(i-1).Is(".") || q.withinAggregate(b, i) {
			continue
		}
		for _, it := range q.items(b) {
			defined := span{it.expression.start, it.expression.end + 2}
			c, isColumn := q.columnIn(it.expression)
			isAlias := it.alias == t.Text || t.Kind == sqltext.Word && strings.EqualFold(it.alias, t.Text)
			if !isAlias || isColumn && strings.EqualFold(c.name, missing) {
				continue
			}
			hint := fmt.Sprintf("The alias %s cannot be used there. Repeat its expression", shorten(t.Text))
			switch {
			case b.where.has(i) && q.tokens[it.expression.start:it.expression.end].Has("OVER"):
				return fmt.Sprintf("The alias %s cannot be used there. Put the query in a subquery, and filter outside it.", shorten(t.Text))
			case b.where.has(i) && q.hasAggregate(it.expression):
				return hint + ", in HAVING: " + q.shown(it.expression) + "."
			case b.where.has(i), b.having.has(i), b.list.has(i) && i >= defined.end && !q.tokens[i-1].Is("AS"):
				return hint + ": " + q.shown(it.expression) + "."
			}
		}
	}
	return ""
}

// UnquotedNameHint is for a statement that has one of names without the quotes that it needs,
// as in FROM Order Details. A name of one word counts only if it is a keyword, and message quotes
// it or the word after it.
func (q *Query) UnquotedNameHint(names []string, message string) string {
	const longest = 6 // tokens
	byText := map[string]string{}
	for _, name := range names {
		byText[strings.ToLower(name)] = name
	}
	pointsAt := func(i int) bool {
		return strings.Contains(message, `"`+q.tokens.At(i).Text+`"`) || strings.Contains(message, `'`+q.tokens.At(i).Text)
	}
	for i, t := range q.tokens {
		if t.Kind != sqltext.Word && t.Kind != sqltext.Number || !q.tokens.At(i-1).Is("FROM", "JOIN", "INTO", "UPDATE", "SET", ",", ".", "(", "=", "*") && !q.keyword(i-1, operandStarts...) {
			continue
		}
		for end := min(i+longest, len(q.tokens)); end > i; end-- {
			written := strings.ToLower(q.text(span{i, end}))
			isKeyword := sqltext.IsReserved(written) && !q.tokens.At(end).Is("BY") && (pointsAt(i) || pointsAt(end))
			if name, ok := byText[written]; ok && (end > i+1 || isKeyword) {
				return "Quote the name: " + q.quoteName(name) + "."
			}
		}
	}
	return ""
}

// EnumHint is for a message that refuses a value for one of columns, by its type or its name.
func (q *Query) EnumHint(columns []catalog.Column, message string) string {
	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(` :".`, r) })
	for _, c := range columns {
		labels := enumLabels(cmp.Or(c.Detail, c.Type))
		typeName := strings.Trim(c.Type[strings.LastIndex(c.Type, ".")+1:], `"[]`)
		ofType := slices.Contains(words, typeName)
		if labels == nil || !ofType && !strings.Contains(message, "'"+c.Name+"'") {
			continue
		}
		for _, t := range q.tokens {
			text := unquote(t)
			if t.Kind != sqltext.String || slices.Contains(labels, text) || ofType && !strings.Contains(message, `"`+text+`"`) {
				continue
			}
			if question := q.didYouMean(text, labels); question != "" {
				return question
			}
		}
		return q.listValues(labels)
	}
	return ""
}

// enumLabels reads enum('a','b').
func enumLabels(definition string) (labels []string) {
	if !strings.HasPrefix(strings.ToLower(definition), "enum(") {
		return nil
	}
	for t := range (sqltext.Dialect{}).Tokens(definition) {
		if t.Kind == sqltext.String {
			labels = append(labels, unquote(t))
		}
	}
	return labels
}
