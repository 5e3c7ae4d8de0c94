package rows

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// conversionJudge tells a conversion that a read has asked for, such as CAST(house AS
// UNSIGNED), from one that the server has made up for a comparison. It warns of both alike.
type conversionJudge struct {
	*statement
	tokens sqltext.Tokens
	reads  bool

	// These are found when they are first needed.
	utc         *bool
	asked       map[target]bool
	compared    []comparison
	textColumns map[string]bool // by name in lower case
}

// target is the kind of value that text is converted to.
type target uint8

const (
	toOther target = iota
	toInteger
	toDecimal
	toDouble
	toDate
	toTime
	toText
)

// targets has the words of CAST, which warnings use too.
var targets = map[string]target{
	"INTEGER": toInteger, "INT": toInteger, "SIGNED": toInteger, "UNSIGNED": toInteger, "YEAR": toDate,
	"DECIMAL": toDecimal, "DOUBLE": toDouble, "FLOAT": toDouble, "REAL": toDouble,
	"DATE": toDate, "DATETIME": toDate, "TIME": toTime, "CHAR": toText, "NCHAR": toText, "VARCHAR": toText, "BINARY": toText,
}

// dateFunctions take text for a date, and give NULL where it is none.
var dateFunctions = strings.Fields(`
	DATE TIMESTAMP STR_TO_DATE DATE_FORMAT DATE_ADD DATE_SUB ADDDATE SUBDATE DATEDIFF TIMESTAMPADD TIMESTAMPDIFF EXTRACT CONVERT_TZ
	YEAR QUARTER MONTH MONTHNAME WEEK WEEKDAY WEEKOFYEAR YEARWEEK DAY DAYNAME DAYOFMONTH DAYOFWEEK DAYOFYEAR LAST_DAY
	TO_DAYS TO_SECONDS UNIX_TIMESTAMP`)

// conversionWarning finds the type and the value, as in "Truncated incorrect DOUBLE value: 'abc'".
// The server's messages may be in another language, but keep the two in this order.
var conversionWarning = regexp.MustCompile(`(?is)\b(INTEGER|DECIMAL|DOUBLE|DATETIME|DATE|TIME|UNIXTIME|CHAR|BINARY)\b[^']*'(.*?)'(?: for (?:column|function) .*)?$`)

// intended reports whether a warning of a wrong value is about something that the SQL has asked for.
func (j *conversionJudge) intended(message string) (bool, error) {
	match := conversionWarning.FindStringSubmatch(message)
	if match == nil {
		return false, nil
	}
	word, value := strings.ToUpper(match[1]), match[2]
	to := targets[word]
	switch {
	case to == toDate && instantInUTC.MatchString(value): // the server drops the zone
		if utc, err := j.inUTC(); utc || err != nil {
			return utc, err
		}
		return j.reads && j.tokens.Has("STR_TO_DATE"), nil
	case !j.reads:
		return false, nil
	case word == "UNIXTIME": // the result is NULL
		return true, nil
	case to == toInteger && wholeNumber.MatchString(value), to != toInteger && to != toDate && to != toText && wellFormed.MatchString(value):
		return false, nil // the value was out of range, and the nearest one has taken its place
	}
	if j.asked == nil {
		j.asked, j.compared = askedFor(j.tokens), comparisons(j.tokens, j.Args)
	}
	// No comparison converts what is stored to an integer or to shorter text, so a view has asked for it.
	inView := (to == toInteger || to == toText) && !j.mentions(value)
	if !j.asked[to] && !inView {
		return false, nil
	}
	misread, err := j.explainedByComparison(to, value)
	return !misread, err
}

func (j *conversionJudge) inUTC() (bool, error) {
	if j.utc != nil {
		return *j.utc, nil
	}
	if j.countsFoundRows() {
		return cursor.State[connection](j.Driver).utc, nil
	}
	utc, err := sessionIsUTC(j.ctx, j.Driver)
	j.utc = &utc
	return utc, err
}

// mentions reports whether value is one of the statement's arguments or literals.
func (j *conversionJudge) mentions(value string) bool {
	for _, arg := range j.Args {
		if text, ok := textOf(arg.Value); ok && isQuoted(text, value) {
			return true
		}
	}
	return slices.ContainsFunc(j.tokens, func(t sqltext.Token) bool { return t.Kind == sqltext.String && isQuoted(unquote(t), value) })
}

// isQuoted reports whether a warning's value is text, of which it may have only the start.
func isQuoted(text, value string) bool {
	const cutFrom = 32
	return text == value || len(value) >= cutFrom && strings.HasPrefix(text, strings.TrimSuffix(value, "..."))
}

// explainedByComparison reports whether a comparison has converted value, beside any
// conversion that was asked for: of that very text with something that is not text, or of
// a number with a column of text.
func (j *conversionJudge) explainedByComparison(to target, value string) (bool, error) {
	for _, c := range j.compared {
		if c.isText && !isQuoted(c.text, value) || !c.isText && (c.column == "" || to == toDate || to == toTime) {
			continue
		}
		holdsText, err := j.holdsText(c.column)
		if err != nil || holdsText != c.isText {
			return true, err
		}
	}
	return false, nil
}

var textType = regexp.MustCompile(`^((var)?(char|binary)|\w*(text|blob))\b`)

// holdsText reports whether each of the statement's tables that has such a column has text in it.
func (j *conversionJudge) holdsText(column string) (bool, error) {
	if j.textColumns == nil {
		j.textColumns = map[string]bool{}
		for _, table := range j.tokens.References() {
			parts := make([]string, len(table.Parts))
			for i, part := range table.Parts {
				parts[i] = Syntax.QuoteName(part)
			}
			columns, err := drivercall.QueryText(j.ctx, j.Driver, "SHOW COLUMNS FROM "+strings.Join(parts, "."))
			if err != nil && !IsRefusal(err) { // the name may be a common table's
				return false, err
			}
			for _, c := range columns {
				name := strings.ToLower(c[0])
				soFar, seen := j.textColumns[name]
				j.textColumns[name] = textType.MatchString(c[1]) && (soFar || !seen)
			}
		}
	}
	return j.textColumns[strings.ToLower(column)], nil
}

// askedFor returns the conversions that s spells out.
func askedFor(s sqltext.Tokens) map[target]bool {
	asked := map[target]bool{}
	var functions []sqltext.Token // the word before each parenthesis that is not closed yet
	var closed sqltext.Token      // that of the parenthesis that was closed last
	for i, t := range s {
		switch {
		case t.Is("("):
			functions = append(functions, s.At(i-1))
		case t.Is(")") && len(functions) > 0:
			closed, functions = functions[len(functions)-1], functions[:len(functions)-1]
		case t.Is(dateFunctions...) && s.At(i+1).Is("("), t.Is("INTERVAL"):
			asked[toDate] = true
			asked[toTime] = asked[toTime] || t.Is("STR_TO_DATE", "EXTRACT")
		case t.Is("TIME", "HOUR", "MINUTE", "SECOND", "TIME_FORMAT", "TIME_TO_SEC") && s.At(i+1).Is("("):
			asked[toTime] = true
		case t.Is("AS", ",") && len(functions) > 0 && functions[len(functions)-1].Is("CAST", "CONVERT"):
			asked[targets[strings.ToUpper(s.At(i+1).Text)]] = true
		case t.Is("+", "*") && (isNeutral(t, s.At(i-1)) || isNeutral(t, s.At(i+1))):
			// count(*) * 1.0 is an idiom too, but converts no text.
			asked[toDouble] = asked[toDouble] || !s.At(i-1).Is(")") || !closed.Is("COUNT", "SUM", "AVG")
		}
	}
	return asked
}

// isNeutral recognises the numbers in "house + 0" and "house * 1".
func isNeutral(operator, t sqltext.Token) bool {
	whole, fraction, _ := strings.Cut(t.Text, ".")
	return t.Kind == sqltext.Number && strings.Trim(fraction, "0") == "" && (operator.Is("+") && whole == "0" || operator.Is("*") && whole == "1")
}
