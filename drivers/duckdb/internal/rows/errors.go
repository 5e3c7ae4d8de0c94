package rows

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

var codes = dberror.Index(map[envelope.Code][]duckdb.ErrorType{
	envelope.SyntaxError:         {duckdb.ErrorTypeParser, duckdb.ErrorTypeSyntax},
	envelope.ConstraintViolation: {duckdb.ErrorTypeConstraint},
	envelope.PermissionDenied:    {duckdb.ErrorTypePermission},
	envelope.Canceled:            {duckdb.ErrorTypeInterrupt},
	envelope.InvalidArgument:     {duckdb.ErrorTypeParameterNotResolved, duckdb.ErrorTypeParameterNotAllowed},
	envelope.ConnectionFailed:    {duckdb.ErrorTypeConnection, duckdb.ErrorTypeFatal},
	envelope.DataError: {
		duckdb.ErrorTypeOutOfRange, duckdb.ErrorTypeConversion, duckdb.ErrorTypeDecimal, duckdb.ErrorTypeDivideByZero,
		duckdb.ErrorTypeInvalidInput, duckdb.ErrorTypeObjectSize, duckdb.ErrorTypeSequence,
	},
})

// messages tell apart the errors that share a type. A group captures the missing name.
var messages = []struct {
	of      duckdb.ErrorType
	pattern *regexp.Regexp
	code    envelope.Code
}{
	{duckdb.ErrorTypeCatalog, regexp.MustCompile(`^(?:Table|View) with name (?:"(.+)" does not exist because|(.+) does not exist!)`), envelope.TableNotFound},
	{duckdb.ErrorTypeCatalog, regexp.MustCompile(`^Schema with name .+ does not exist`), envelope.SchemaNotFound},
	{duckdb.ErrorTypeCatalog, regexp.MustCompile(`^Catalog with name .+ does not exist`), envelope.DatabaseNotFound},
	{duckdb.ErrorTypeCatalog, regexp.MustCompile(`^[\w ]+ Function with name .+ (?:does not exist|is not in the catalog)`), envelope.FunctionNotFound},
	{duckdb.ErrorTypeBinder, regexp.MustCompile(`^Catalog ".+" does not exist`), envelope.DatabaseNotFound},
	{duckdb.ErrorTypeBinder, regexp.MustCompile(`^Referenced table ".+" not found`), envelope.TableNotFound},
	{duckdb.ErrorTypeBinder, regexp.MustCompile(`^Referenced (?:column "(.+)" (?:was )?not found|(?:update )?column (.+) not found)`), envelope.ColumnNotFound},
	{duckdb.ErrorTypeBinder, regexp.MustCompile(`^.+ does not have a column (?:named|with name) "(.+)"`), envelope.ColumnNotFound},
	{duckdb.ErrorTypeBinder, regexp.MustCompile(`^Column "(.+)" (?:does not exist on \w+ side of join|in \w+ list not found)|^Could not find key ".+" in struct`), envelope.ColumnNotFound},
	{duckdb.ErrorTypeBinder, regexp.MustCompile(`^No function matches the given name|^Macro .+ does not support the supplied arguments`), envelope.FunctionNotFound},
	{duckdb.ErrorTypeTransaction, regexp.MustCompile(`launched in read-only mode`), envelope.ReadOnlyViolation},
	{duckdb.ErrorTypeTransaction, regexp.MustCompile(`^Failed to commit: .*(?:constraint violation|(?i:violates) .*constraint)`), envelope.ConstraintViolation},
	{duckdb.ErrorTypeTransaction, regexp.MustCompile(`(?i)conflict|another transaction`), envelope.Conflict},
	{duckdb.ErrorTypeInvalidInput, regexp.MustCompile(`^Cannot execute statement of type .+ read-only mode`), envelope.ReadOnlyViolation},
	{duckdb.ErrorTypeInvalidInput, regexp.MustCompile(`^Cannot change configuration option .+ locked`), envelope.PermissionDenied},
	{duckdb.ErrorTypeInvalidInput, regexp.MustCompile(`^Values were not provided for|^Parameter argument/count mismatch`), envelope.InvalidArgument},
	{duckdb.ErrorTypeInvalidInput, regexp.MustCompile(`^Attempting to execute an unsuccessful or closed`), envelope.SQLError},
}

var (
	typeLabel = regexp.MustCompile(`^(?:[\w ]+ )?Error: `)
	// excerpt is the line of SQL that ends a message, over a caret.
	excerpt = regexp.MustCompile(`\n\nLINE \d+: .*\n *\^$`)
	// candidates begins the end of a message that lists what may have been meant.
	candidates = regexp.MustCompile(`\n\s*(?:Candidate|Did you mean)`)
)

// driverMessages are the errors that the driver gives only as text, or that it
// gives before DuckDB's own.
var driverMessages = []struct {
	pattern *regexp.Regexp
	code    envelope.Code
}{
	{regexp.MustCompile(`could not connect to database`), envelope.ConnectionFailed},
	{regexp.MustCompile(`^incorrect argument count for command|could not bind parameter`), envelope.InvalidArgument},
}

func diagnose(err error) (dberror.Diagnosis, bool) {
	e, own := errors.AsType[*duckdb.Error](err)
	for _, m := range driverMessages {
		// The words count only where the driver wrote them, since a message may quote any value.
		if at := m.pattern.FindStringIndex(err.Error()); at != nil && (own && !m.pattern.MatchString(e.Msg) || !own && at[0] == 0) {
			return dberror.Diagnosis{Code: m.code, Message: sentences(err.Error()[at[0]:]), Guessed: !own}, true
		}
	}
	if !own {
		return dberror.Diagnosis{}, false
	}
	message := excerpt.ReplaceAllString(typeLabel.ReplaceAllString(e.Msg, ""), "")
	d := dberror.Diagnosis{Code: cmp.Or(codes[e.Type], envelope.SQLError)}
	for _, m := range messages {
		if m.of == e.Type && m.pattern.MatchString(message) {
			d.Code, d.Missing = m.code, dberror.Submatch(m.pattern, message)
			break
		}
	}
	if at := candidates.FindStringIndex(message); at != nil && (e.Type == duckdb.ErrorTypeBinder || e.Type == duckdb.ErrorTypeCatalog) {
		message, d.Hint = message[:at[0]], hint(message[at[0]:])
	}
	if d.Code == envelope.TableNotFound && d.Missing != "" {
		d.Hint = "" // DuckDB suggests the nearest table however unlike it is, even a system table
	}
	d.Message = dberror.Sentences(sentences(message), d.Hint)
	return d, true
}

// hint puts a list of candidates on one line. A function can have hundreds.
func hint(list string) string {
	const most = 6
	lines := nonEmptyLines(strings.Replace(list, ": : ", ": ", 1))
	if len(lines) > 1+most {
		lines = append(lines[:1+most], "...")
	}
	return strings.TrimSpace(lines[0] + " " + strings.Join(lines[1:], "; "))
}

// sentences puts a message on one line.
func sentences(message string) string {
	var parts []string
	for _, line := range nonEmptyLines(message) {
		if line != "^" {
			parts = append(parts, strings.TrimSuffix(line, "!"))
		}
	}
	return dberror.Sentences(parts...)
}

func nonEmptyLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
