package rows

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// conversionJudge tells a conversion that a read has asked for, such as CAST(house AS
// UNSIGNED), from one that the server has made up for a comparison. The server warns of both alike.
type conversionJudge struct {
	*statement
	own   *query
	reads bool
	// mayAsk is false if a query of ours would change what the program's FOUND_ROWS() gives.
	mayAsk bool

	askedZone bool     // the session's zone has been asked for since the statement ran
	views     []*query // nil until they are needed
}

// target is a kind of value that text is converted to, or a set of such kinds.
type target uint8

const (
	toInteger target = 1 << iota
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
		return j.reads && j.own.tokens.Has("STR_TO_DATE"), nil
	case !j.reads:
		return false, nil
	case word == "UNIXTIME": // the result is NULL
		return true, nil
	case to == toInteger && wholeNumber.MatchString(value), to&(toDecimal|toDouble|toTime) != 0 && wellFormed.MatchString(value):
		return false, nil // the value was out of range, and the nearest one has taken its place
	case j.own.asked&to != 0:
		return j.onlyAskedFor(to, value, j.own)
	case j.mentions(value):
		return false, nil
	case to == toInteger, to == toText: // no comparison converts a stored value to these, so a view has asked for it
		return j.onlyAskedFor(to, value, j.own)
	case !j.mayAsk:
		return false, nil
	}
	if j.views == nil {
		var err error
		if j.views, err = viewsBehind(j.ctx, j.Driver, j.own); err != nil {
			return false, err
		}
	}
	if !slices.ContainsFunc(j.views, func(view *query) bool { return view.asked&to != 0 }) {
		return false, nil
	}
	return j.onlyAskedFor(to, value, append(j.views, j.own)...)
}

func (j *conversionJudge) inUTC() (bool, error) {
	if j.askedZone || !j.mayAsk {
		return cursor.State[Server](j.Driver).utc, nil
	}
	j.askedZone = true
	return sessionIsUTC(j.ctx, j.Driver)
}

// mentions reports whether value is one of the statement's arguments or literals.
func (j *conversionJudge) mentions(value string) bool {
	for _, arg := range j.Args {
		if text, ok := textOf(arg.Value); ok && isWarnedOf(text, value) {
			return true
		}
	}
	return slices.ContainsFunc(j.own.tokens, func(t sqltext.Token) bool { return t.Kind == sqltext.String && isWarnedOf(unquote(t), value) })
}

// isWarnedOf reports whether text is the value in a warning, which may have only its start.
func isWarnedOf(text, value string) bool {
	const cutFrom = 32
	return text == value || len(value) >= cutFrom && strings.HasPrefix(text, strings.TrimSuffix(value, "..."))
}

// onlyAskedFor reports whether no comparison in queries can have converted value too. That
// would be one of this very text with something that is not text, or of a number with a column of text.
func (j *conversionJudge) onlyAskedFor(to target, value string, queries ...*query) (bool, error) {
	for _, q := range queries {
		for _, c := range q.compared {
			if c.isText && !isWarnedOf(c.text, value) || !c.isText && (c.column == "" || to == toDate || to == toTime) {
				continue
			}
			if !j.mayAsk {
				return false, nil
			}
			if err := q.readColumns(j.ctx, j.Driver); err != nil || q.holdsText(c.column) != c.isText {
				return false, err
			}
		}
	}
	return true, nil
}

// dateFunctions take text for a date, and give NULL where it is none.
var dateFunctions = strings.Fields(`
	DATE TIMESTAMP DATE_FORMAT DATE_ADD DATE_SUB ADDDATE SUBDATE DATEDIFF TIMESTAMPADD TIMESTAMPDIFF CONVERT_TZ
	YEAR QUARTER MONTH MONTHNAME WEEK WEEKDAY WEEKOFYEAR YEARWEEK DAY DAYNAME DAYOFMONTH DAYOFWEEK DAYOFYEAR LAST_DAY
	TO_DAYS TO_SECONDS UNIX_TIMESTAMP`)

// askedFor returns the conversions that s spells out.
func askedFor(s sqltext.Tokens) (asked target) {
	var functions []sqltext.Token // the word before each parenthesis that is not closed yet
	var closed sqltext.Token      // that of the parenthesis that was closed last
	for i, t := range s {
		switch called := s.At(i + 1).Is("("); {
		case t.Is("("):
			functions = append(functions, s.At(i-1))
		case t.Is(")") && len(functions) > 0:
			closed, functions = functions[len(functions)-1], functions[:len(functions)-1]
		case called && t.Is("STR_TO_DATE", "EXTRACT"):
			asked |= toDate | toTime
		case called && t.Is(dateFunctions...), t.Is("INTERVAL"):
			asked |= toDate
		case called && t.Is("TIME", "HOUR", "MINUTE", "SECOND", "TIME_FORMAT", "TIME_TO_SEC"):
			asked |= toTime
		case t.Is("AS", ",") && len(functions) > 0 && functions[len(functions)-1].Is("CAST", "CONVERT"):
			asked |= targets[strings.ToUpper(s.At(i+1).Text)]
		case s.At(i-1).Is(")") && closed.Is("COUNT", "SUM", "AVG"): // count(*) * 1.0 is an idiom too, but converts no text
		case t.Is("+", "*") && (isNeutral(t, s.At(i-1)) || isNeutral(t, s.At(i+1))):
			asked |= toDouble
		}
	}
	return asked
}

// isNeutral recognises the numbers in "house + 0" and "house * 1".
func isNeutral(operator, t sqltext.Token) bool {
	whole, fraction, _ := strings.Cut(t.Text, ".")
	return t.Kind == sqltext.Number && strings.Trim(fraction, "0") == "" && (operator.Is("+") && whole == "0" || operator.Is("*") && whole == "1")
}
