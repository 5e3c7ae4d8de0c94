package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/agent/guard"
	"github.com/rowjson/rowjson/internal/document"
)

// maxSelectedBytes bounds the rows of a query that the tools read for themselves.
const maxSelectedBytes = 16 << 20

// maxSelectList is the fewest entries that any engine allows in a select list.
const maxSelectList = 1600

// firstRows returns a query for the expressions in list, or for every column if there are none.
func (b *browser) firstRows(t *catalog.Table, list []string, limit int) string {
	return fmt.Sprintf("SELECT %s FROM %s LIMIT %d", cmp.Or(strings.Join(list, ", "), "*"), b.catalog.Reference(b.database, t), limit)
}

// selectRows runs a query that the tools have written, in a transaction of its own. It is
// held to all that the caller's SQL would be: the guard, the role and what is hidden.
func (s *source) selectRows(ctx context.Context, query string) (rows [][]json.RawMessage, w warnings, err error) {
	var doc document.Writer
	doc.Hold(document.Options{MaxBytes: maxSelectedBytes})
	doc.Preview = &document.Preview{MaxRows: math.MaxInt}
	_, err = s.transact(ctx, false, func(tx *transaction) error {
		statement, err := guard.Parse(tx.Syntax(), query)
		if err != nil {
			return err
		}
		if err := cmp.Or(s.agent.Policy.CheckRead(statement, ""), s.checkCallerSQL(statement)); err != nil {
			return err
		}
		tx.sent = statement
		if err := tx.copyRows(ctx, &doc, query); err != nil {
			return err
		}
		w, err = tx.warnings(ctx)
		return err
	})
	if err != nil {
		return nil, w, err
	}
	return doc.Preview.Rows, w, nil
}
