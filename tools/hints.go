package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/advisor"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// failedStatement is a caller's statement that the server has refused.
type failedStatement struct {
	query     *advisor.Query
	tokens    sqltext.Tokens
	failure   *envelope.Error
	diagnosis dberror.Diagnosis
}

// hint returns what a failed statement may have meant, or "". It may take the database's
// own hint out of failure's summary. If the catalog cannot be read in the call's time,
// there is no hint.
func (c *call) hint(ctx context.Context, failure *envelope.Error, s statement) (hint string) {
	f := failedStatement{query: c.read(s), tokens: s.tokens, failure: failure}
	f.diagnosis, _ = dberror.Diagnose(failure.Err)
	if hint := f.hintFromText(); hint != "" || len(f.diagnosis.Missing) > maxName {
		return hint
	}
	if find := f.catalogHint(ctx, c.source.agent.Policy); find != nil {
		_ = c.source.browse(ctx, func(b *browser) error {
			hint = find(b)
			return ctx.Err()
		})
	}
	return hint
}

// dropFromSummary takes a last sentence off the failure's summary.
func (f failedStatement) dropFromSummary(sentence string) {
	if sentence != "" {
		f.failure.Summary = strings.TrimSuffix(f.failure.Summary, " "+sentence)
	}
}

// hintFromText returns a hint that needs no catalog, or "".
func (f failedStatement) hintFromText() (hint string) {
	code, summary, missing := f.failure.Code, f.failure.Summary, f.diagnosis.Missing
	switch {
	case code == envelope.SyntaxError:
		return f.query.SyntaxHint()
	case code == envelope.FunctionNotFound:
		return f.query.FunctionHint(summary)
	case code == envelope.DataError && strings.Contains(summary, "Truncated incorrect"):
		return f.query.PipesHint()
	case code == envelope.SQLError && strings.Contains(summary, "must appear in the GROUP BY clause"):
		// The server may have read an alias as the column of the same name.
		return f.query.AliasHint(lastPart(dberror.Submatch(nameInMessage, summary)))
	case code == envelope.ColumnNotFound:
		if hint = f.query.AliasHint(missing); hint != "" {
			f.dropFromSummary(f.diagnosis.Hint) // it names another column
		}
	case code == envelope.TableNotFound && missing != "" && len(missing) <= maxName && f.misqualifiedColumn() == "":
		if near := nearest(missing, firstDistinct(advisor.CommonTableNames(f.tokens))); near != nil && !slices.Contains(near, lastPart(missing)) {
			return didYouMean(quotedAll(near))
		}
	}
	return hint
}

// misqualifiedColumn returns x.city if the table that was not found is only the x of such a column.
func (f failedStatement) misqualifiedColumn() string {
	if f.failure.Code != envelope.TableNotFound || f.diagnosis.Hint != "" {
		return ""
	}
	return columnQualifiedBy(f.tokens, cmp.Or(f.diagnosis.Missing, dberror.Submatch(nameInMessage, f.failure.Summary)))
}

// catalogHint returns a function that finds a hint in the catalog, or nil if the catalog could not help.
func (f failedStatement) catalogHint(ctx context.Context, policy guard.Policy) func(*browser) string {
	code, summary, missing := f.failure.Code, f.failure.Summary, f.diagnosis.Missing
	switch misqualified, ambiguous := f.misqualifiedColumn(), ambiguousName(f.failure); {
	case misqualified != "":
		return func(b *browser) string {
			hint, _ := b.scopeOf(ctx, f.tokens).columnHint(ctx, misqualified)
			return hint
		}
	case code == envelope.TableNotFound && missing != "":
		return func(b *browser) string { return f.missingTableHint(ctx, b) }
	case code == envelope.ColumnNotFound && missing != "":
		return func(b *browser) string { return f.missingColumnHint(ctx, b) }
	case ambiguous != "":
		return func(b *browser) string { return b.scopeOf(ctx, f.tokens).ambiguityHint(ambiguous) }
	case code == envelope.SyntaxError && f.tokens.Has("FROM", "INTO", "UPDATE"):
		return func(b *browser) string { return f.unquotedNameHint(ctx, b) }
	case code == envelope.DataError && mayRefuseLabel(summary):
		return func(b *browser) string { return f.query.EnumHint(b.scopeOf(ctx, f.tokens).columns(), summary) }
	case code == envelope.PermissionDenied && tableDenied.MatchString(summary) && !policy.Writes(f.tokens):
		return func(b *browser) string {
			return b.scopeOf(ctx, f.tokens).readableHint(dberror.Submatch(tableDenied, summary))
		}
	}
	return nil
}

// unquotedNameHint is for a table or a column of the statement whose name needs quotes.
func (f failedStatement) unquotedNameHint(ctx context.Context, b *browser) string {
	if b.index(ctx, "", "") == nil {
		if hint := f.query.UnquotedNameHint(catalog.NamesOf(b.indexed), f.failure.Summary); hint != "" {
			return hint
		}
	}
	return f.query.UnquotedNameHint(b.scopeOf(ctx, f.tokens).columnNames(), f.failure.Summary)
}

// mayRefuseLabel reports whether a message may be about an enum. MySQL's says that it would cut the value.
func mayRefuseLabel(message string) bool {
	message = strings.ToLower(message)
	return strings.Contains(message, "enum") || strings.Contains(message, "truncated for column")
}

func (f failedStatement) missingColumnHint(ctx context.Context, b *browser) string {
	const singleQuotes = "Write text in single quotes"
	sc, missing := b.scopeOf(ctx, f.tokens), f.diagnosis.Missing
	names := sc.columnNames()
	var hint, suggested string
	switch unquoted, asText := f.query.UnquotedNameHint(names, ""), f.query.QuotedTextHint(missing); {
	case unquoted != "": // missing is the start of a longer name
		hint = unquoted
	case asText != "" && nearest(missing, names) == nil:
		hint = asText
	default:
		hint, suggested = sc.columnHint(ctx, missing)
		hint = dberror.Sentences(asText, hint)
	}
	// SQLite's failure always advises single quotes. Our hint does so only where text may be meant.
	if strings.HasPrefix(hint, singleQuotes) || suggested != "" {
		f.dropFromSummary(singleQuotes + ".")
	}
	// The database's own hint may name a hidden column, or say no more than ours.
	if b.hidden != nil || suggested != "" && strings.Contains(f.diagnosis.Hint, suggested) {
		f.dropFromSummary(f.diagnosis.Hint)
	}
	return hint
}

// missingTableHint looks in the database that the missing name begins with, or else in the connection's own.
func (f failedStatement) missingTableHint(ctx context.Context, b *browser) string {
	missing := f.diagnosis.Missing
	databases, err := b.databasesIn(ctx, []string{missing})
	if err != nil || b.index(ctx, cmp.Or(databases...), "", missing) != nil {
		return ""
	}
	return cmp.Or(f.query.UnquotedNameHint(catalog.NamesOf(b.indexed), ""), b.suggestTables(missing), lookAround)
}
