// Package advisor tells a model when an answer that succeeded may not be what it meant,
// and how to mend some statements that failed.
//
// [Read] finds the SELECT blocks of a statement. [Query.Doubts] looks at them and at the
// answer, without asking the database. Each [Doubt] is then confirmed by the catalog or
// by a probe, or else dropped. SQL that is not understood gives no doubt.
package advisor

import (
	"context"
	"encoding/json"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// Database is as much of a database as the caller may see. Advice is optional, so no
// method says why it has failed.
type Database interface {
	// Describe returns the table that a reference names, or nil unless there is just one.
	Describe(ctx context.Context, r sqltext.Reference) *catalog.Table
	// Select runs a probe.
	Select(ctx context.Context, query string) (rows [][]json.RawMessage, ok bool)
	// IsSecret reports whether a column's values must not be offered.
	IsSecret(table, column string) bool
	// SQLName returns a name with the quotes that it needs, if any.
	SQLName(name string) string
}

// Doubt is one reason to think that an answer is not what was meant.
type Doubt struct {
	// Key, if set, identifies the doubt across calls, so that one which has been cleared
	// need not be checked again.
	Key string
	// Check returns the advice, or "" if it is not confirmed. cleared says that the
	// catalog rules the doubt out, whatever the data.
	Check func(ctx context.Context, db Database) (advice string, cleared bool)
}

// maxDoubts bounds the probes of each kind for one answer.
const maxDoubts = 4

// Doubts returns what is worth checking, with the likeliest mistakes first.
func (q *Query) Doubts(a Answer) []Doubt {
	var doubts []Doubt
	for _, kind := range []func(Answer) []Doubt{q.geometryDoubts, q.quoteDoubts, q.literalDoubts, q.orderDoubts, q.divisionDoubts, q.joinDoubts} {
		found := kind(a)
		doubts = append(doubts, found[:min(len(found), maxDoubts)]...)
	}
	return doubts
}

// certain is a doubt that the answer itself confirms.
func certain(advice string) Doubt {
	return Doubt{Check: func(context.Context, Database) (string, bool) { return advice, false }}
}
