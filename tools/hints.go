package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent/advisor"
	"github.com/rowjson/rowjson/internal/agent/catalog"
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
// own hint out of failure's summary.
func (c *call) hint(ctx context.Context, failure *envelope.Error, s lexedSQL) string {
	f := failedStatement{query: c.read(s), tokens: s.tokens, failure: failure}
	f.diagnosis, _ = dberror.Diagnose(failure.Err)
	code, summary, missing := failure.Code, failure.Summary, f.diagnosis.Missing
	// If the catalog cannot be read in the call's time, there is no hint.
	fromCatalog := func(find func(context.Context, *browser) string) (hint string) {
		_ = c.source.browse(ctx, func(b *browser) error {
			hint = find(ctx, b)
			return ctx.Err()
		})
		return hint
	}
	fromScope := func(find func(scope) string) string {
		return fromCatalog(func(ctx context.Context, b *browser) string { return find(b.scopeOf(ctx, s.tokens)) })
	}
	switch fromText, misqualified, ambiguous := f.hintFromText(), f.misqualifiedColumn(), ambiguousName(failure); {
	case fromText != "" || len(missing) > maxName:
		return fromText
	case misqualified != "":
		return fromScope(func(sc scope) string {
			hint, _ := sc.columnHint(ctx, misqualified)
			return hint
		})
	case code == envelope.TableNotFound && missing != "":
		if near := nearest(missing, firstDistinct(advisor.CommonTableNames(s.tokens))); near != nil && !slices.Contains(near, lastPart(missing)) {
			return didYouMean(quotedAll(near))
		}
		return fromCatalog(f.missingTableHint)
	case code == envelope.ColumnNotFound && missing != "":
		return fromCatalog(f.missingColumnHint)
	case ambiguous != "":
		return fromScope(func(sc scope) string { return sc.ambiguityHint(ambiguous) })
	case code == envelope.SyntaxError && s.tokens.Has("FROM", "INTO", "UPDATE"):
		return fromCatalog(f.unquotedNameHint)
	case code == envelope.DataError && mayRefuseLabel(summary):
		return fromScope(func(sc scope) string { return f.query.EnumHint(sc.columns(), summary) })
	case code == envelope.PermissionDenied && tableDenied.MatchString(summary) && !c.source.agent.Policy.Writes(s.tokens):
		return fromScope(func(sc scope) string { return sc.readableHint(dberror.Submatch(tableDenied, summary)) })
	}
	return ""
}

// dropFromSummary takes a last sentence off the failure's summary.
func (f failedStatement) dropFromSummary(sentence string) {
	if sentence != "" {
		f.failure.Summary = strings.TrimSuffix(f.failure.Summary, " "+sentence)
	}
}

// hintFromText returns a hint that needs no catalog, or "".
func (f failedStatement) hintFromText() (hint string) {
	switch code, summary := f.failure.Code, f.failure.Summary; {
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
		if hint = f.query.AliasHint(f.diagnosis.Missing); hint != "" {
			f.dropFromSummary(f.diagnosis.Hint) // it names another column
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
