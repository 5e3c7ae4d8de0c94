package rows

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Some text is misread with no warning from the statement's run. MariaDB looks '1abc' up
// as 1 in an index that is not unique. MySQL reads '2024-01-01x' as that day, and says so
// only while it prepares a literal, and never for an argument. So a statement that compares
// such text is checked before it runs.

// isMalformed reports whether text begins as a number or a date does, and is neither. The
// server takes all other text for 0, and of that only true and false are likely mistakes.
func isMalformed(text string) bool {
	if rest := strings.TrimLeft(text, " +-."); rest != "" && rest[0]-'0' <= 9 {
		return !wellFormed.MatchString(text)
	}
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// hasMalformedText looks at the arguments and the literals. It allocates nothing.
func (s *statement) hasMalformedText() bool {
	for _, arg := range s.Args {
		if text, ok := arg.Value.(string); ok && isMalformed(text) {
			return true
		}
	}
	if strings.ContainsAny(s.SQL, `'"`) {
		for t := range s.Syntax.Tokens(s.SQL) {
			if t.Kind == sqltext.String && isMalformed(unquote(t)) {
				return true
			}
		}
	}
	return false
}

// checkOperands refuses a comparison whose text the server would misread. preparedUnseen
// says that somebody else has prepared the statement, and the warnings from then are gone.
func (s *statement) checkOperands(preparedUnseen bool) error {
	if !sqltext.IsQueryVerb(s.verb) && !sqltext.IsRowVerb(s.verb) || !s.hasMalformedText() {
		return nil
	}
	tokens, server := s.tokens(), cursor.State[Server](s.Driver)
	if ignoresErrors(tokens) {
		return nil
	}
	if s.Stmt != nil && !server.MariaDB {
		if err := s.checkPrepared(); err != nil {
			return err
		}
	}
	suspects := slices.DeleteFunc(comparisons(tokens, s.Args), func(c comparison) bool {
		switch {
		case !isMalformed(c.text), server.utc && instantInUTC.MatchString(c.text):
			return true
		case server.MariaDB:
			return !c.lookup
		}
		return !c.operand.Is("?") && !preparedUnseen || !startsAsDate.MatchString(c.text) || instantOffset.MatchString(c.text)
	})
	if len(suspects) == 0 {
		return nil
	}
	return s.checkSuspects(suspects, server.MariaDB)
}

// warningsOfPrepare returns the warnings of the statement that has just been prepared.
func (s *statement) warningsOfPrepare() ([]Warning, error) {
	if preparedCleanly(s.Driver) {
		return nil, nil
	}
	warnings, err := readWarnings(s.ctx, s.Driver, 0)
	return warnings.Listed, err
}

// checkPrepared judges the warnings that MySQL has raised about literals while it prepared the statement.
func (s *statement) checkPrepared() error {
	listed, err := s.warningsOfPrepare()
	// A statement that the program has prepared earlier finds another's warnings here.
	listed = slices.DeleteFunc(listed, func(w Warning) bool {
		match := conversionWarning.FindStringSubmatch(w.Message)
		return match == nil || !strings.Contains(s.SQL, match[2])
	})
	if err != nil || len(listed) == 0 {
		return err
	}
	failure, err := s.judge(Warnings{Listed: listed, Count: len(listed)})
	if failure != nil {
		return failure
	}
	return err
}

// comparedWithText remembers the trial statements that have shown only comparisons with text.
var comparedWithText, _ = lru.New[sqlKey, struct{}](4096) // it fails only for a size below 1

// checkSuspects learns what the suspects are compared with. It prepares a trial statement,
// which never runs, in which each is replaced by a stand-in that the server has to complain of.
func (s *statement) checkSuspects(suspects []comparison, mariaDB bool) error {
	standIn := "'" + malformedDate + "'"
	if mariaDB {
		standIn = "POINT(0, 0)" // MariaDB compares a point with text, but refuses it a number or a date
	}
	var trial strings.Builder
	copied := 0
	for _, o := range suspects {
		trial.WriteString(s.SQL[copied:o.operand.Start] + " " + standIn + " ")
		copied = o.operand.End
	}
	trial.WriteString(s.SQL[copied:])
	config := configOf(s.Driver)
	if config != nil && comparedWithText.Contains(keyOf(config, trial.String())) {
		return nil
	}
	to, err := s.prepareTrial(trial.String(), mariaDB)
	switch {
	case err != nil:
		return err
	case to == toText && config != nil:
		comparedWithText.Add(keyOf(config, trial.String()), struct{}{})
	case to == toDate:
		// A zone is harmless if it is the session's, which may have changed since it was last asked.
		utc, err := sessionIsUTC(s.ctx, s.Driver)
		if err != nil {
			return err
		}
		return misread("a date", slices.DeleteFunc(suspects, func(o comparison) bool {
			return !startsAsDate.MatchString(o.text) || utc && instantInUTC.MatchString(o.text)
		}))
	case to == toDouble:
		return misread("a number", suspects)
	}
	return nil
}

const (
	malformedDate     = "2000-01-01x"
	illegalComparison = 4078 // MariaDB's, which names both types
)

var (
	numberType = regexp.MustCompile(`\b((tiny|small|medium|big)?int|decimal|float|double|year|boolean)\b`)
	dateType   = regexp.MustCompile(`\b(date|datetime|timestamp)\b`)
)

// prepareTrial returns toDouble if a stand-in is compared with a number, toDate if with a date,
// toText if with neither, and 0 if the trial does not tell.
func (s *statement) prepareTrial(trial string, mariaDB bool) (target, error) {
	stmt, err := drivercall.Prepare(s.ctx, s.Driver, trial)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && IsRefusal(err) {
		switch illegal := mariaDB && refusal.Number == illegalComparison; {
		case illegal && numberType.MatchString(refusal.Message):
			return toDouble, nil
		case illegal && dateType.MatchString(refusal.Message), !mariaDB && diagnoseServer(refusal).Code == envelope.DataError && strings.Contains(refusal.Message, malformedDate):
			return toDate, nil
		case illegal: // a type such as UUID, which reads its own text strictly
			return toText, nil
		}
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer stmt.Close()
	if mariaDB {
		return toText, nil
	}
	warnings, err := s.warningsOfPrepare()
	if slices.ContainsFunc(warnings, func(w Warning) bool { return strings.Contains(w.Message, malformedDate) }) {
		return toDate, err
	}
	return toText, err
}

func misread(kind string, suspects []comparison) error {
	if len(suspects) == 0 {
		return nil
	}
	var values []string
	for _, o := range suspects[:min(3, len(suspects))] {
		values = append(values, fmt.Sprintf("'%.60s'", o.text))
	}
	summary := fmt.Sprintf("the server would misread %s, which is compared with %s.", strings.Join(values, " or "), kind)
	return dberror.New(envelope.DataError, dberror.Sentences(summary, misreadAdvice), nil)
}
