package tools

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"log/slog"
	"strings"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/dberror"
)

// audit logs what was asked and how it ended, and never a row or a summary,
// which may quote one.
func (c *call) audit(ctx context.Context, failure *envelope.Error, size int, elapsed time.Duration) {
	if c.box.Logger == nil {
		return
	}
	attrs := []slog.Attr{slog.String("tool", c.def.name)}
	if c.callerName != "" {
		attrs = append(attrs, slog.String("caller", c.callerName))
	}
	if c.source != nil {
		if c.source.caller.role != "" {
			attrs = append(attrs, slog.String("role", c.source.caller.role))
		}
		attrs = append(attrs, slog.String("datasource", c.source.Name))
		if c.args.sql != "" {
			attrs = append(attrs, slog.String("sql", c.maskedSQL()))
		}
		if len(c.args.given) > 0 {
			attrs = append(attrs, slog.String("arguments", c.loggedArguments()))
		}
		if c.args.file != "" {
			attrs = append(attrs, slog.String("file", c.args.file))
		}
		if tables := strings.Join(c.args.tables, ", ") + c.args.table; tables != "" {
			attrs = append(attrs, slog.String("tables", tables))
		}
	}
	attrs = append(attrs, slog.Bool("success", failure == nil))
	if failure != nil {
		attrs = append(attrs, slog.String("errorCode", string(failure.Code)))
	}
	rows, affected, counted := c.doc.Counts()
	attrs = append(attrs, slog.Int("rows", max(rows, c.exportedRows)))
	if counted {
		attrs = append(attrs, slog.Int64("rowsAffected", affected))
	}
	c.box.Logger.LogAttrs(ctx, slog.LevelInfo, "tool call", append(attrs, slog.Int("bytes", size), slog.Duration("duration", elapsed))...)
}

// loggedArguments returns the arguments of a named query as a JSON object, with secrets masked.
func (c *call) loggedArguments() string {
	secret := c.bindsSecret()
	arguments := map[string]driver.Value{}
	for i, value := range c.args.given {
		switch value.(type) {
		case nil, bool, int64, float64:
			if mentionsSecret(c.def.parameters[i].name) {
				value = mask
			}
		default:
			if secret {
				value = mask
			}
		}
		arguments[c.def.parameters[i].name] = value
	}
	text, _ := json.Marshal(arguments) // they came from JSON
	return dberror.Abridge(string(text))
}
