package tools

import (
	"context"
	"strings"

	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
)

// warnings are what the server had to say about a statement that has succeeded.
type warnings struct {
	messages []string // the first few
	count    int
}

func (tx *transaction) warnings(ctx context.Context) (w warnings, err error) {
	err = tx.watched(ctx, func(ctx context.Context) (err error) {
		w.messages, w.count, err = tx.Warnings(ctx)
		return err
	})
	return w, err
}

// String returns sentences for a summary, or "" if there are no warnings.
func (w warnings) String() string {
	const shown, longest = 3, 300
	if w.count == 0 {
		return ""
	}
	messages := mapped(first(w.messages, shown), func(message string) string {
		if len(message) > longest {
			message = strings.ToValidUTF8(message[:longest], "") + "..."
		}
		return dberror.Redact(message)
	})
	joint := ": "
	if w.count > len(messages) {
		joint = ", beginning with: "
	}
	return document.Count(w.count, "warning") + joint + dberror.Sentences(messages...)
}
