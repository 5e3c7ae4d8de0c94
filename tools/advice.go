package tools

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rowjson/rowjson/internal/agent/advisor"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

const (
	// adviceTime bounds how long an answer waits for advice. Probes get four fifths of
	// it, so that one which is too slow has time to stop.
	adviceTime = 250 * time.Millisecond
	maxAdvice  = 3 // pieces, for one answer
)

// adviceState is what a source keeps for giving advice.
type adviceState struct {
	timeLimit time.Duration
	// cleared has the doubts that the catalog has ruled out, each with the time that it expires.
	// So a right join or sort costs its round trips only once. A stale entry only withholds advice.
	cleared *lru.Cache[doubtKey, time.Time]
}

type doubtKey struct{ role, doubt string }

func newAdviceState() *adviceState {
	cleared, _ := lru.New[doubtKey, time.Time](512) // the size is positive
	return &adviceState{adviceTime, cleared}
}

// advise ends the summary of a query that has succeeded with what may be wrong with its
// answer. It never fails the call. A named query gets none, since its caller cannot mend
// it, and may not be meant to see other values.
func (c *call) advise(ctx context.Context, s lexedSQL) {
	if c.def.source != "" || c.args.file != "" || !s.tokens.IsQuery() || c.source.agent.Policy.Writes(s.tokens) {
		return
	}
	rows, _, _ := c.doc.Counts()
	answer := advisor.Answer{Rows: rows, Columns: c.doc.Preview.Columns, First: firstRow(c.doc.Preview.Rows)}
	doubts := slices.DeleteFunc(c.read(s).Doubts(answer), c.source.isCleared)
	if len(doubts) == 0 {
		return
	}
	deadline, _ := ctx.Deadline()
	limit := min(c.source.advice.timeLimit, time.Until(deadline)/2)
	giveUp := time.After(limit)
	ctx, cancel := context.WithTimeout(ctx, limit*4/5)
	defer cancel()
	// On a dead link, a probe takes seconds to stop. The answer does not wait for that.
	found := make(chan string, len(doubts))
	go c.source.confirm(ctx, &callersView{source: c.source, lexedSQL: s}, doubts, found)
	for {
		select {
		case sentence, more := <-found:
			if !more {
				return
			}
			c.addNote(dberror.Redact(sentence))
		case <-giveUp:
			return
		}
	}
}

// read returns the caller's statement as the advisor understands it.
func (c *call) read(s lexedSQL) *advisor.Query {
	return advisor.Read(c.args.sql, s.tokens, s.syntax, engine.Name(c.source.engine))
}

func firstRow[Row ~[]json.RawMessage](rows []Row) Row {
	if len(rows) == 0 {
		return nil
	}
	return rows[0]
}

func (s *source) isCleared(d advisor.Doubt) bool {
	expires, ok := s.advice.cleared.Get(doubtKey{s.caller.role, d.Key})
	return ok && time.Now().Before(expires)
}

// confirm sends the advice for each doubt that holds, and closes found.
func (s *source) confirm(ctx context.Context, db *callersView, doubts []advisor.Doubt, found chan<- string) {
	const longestKey = 2048
	defer close(found)
	defer func() { _ = recover() }() // a driver's panic must not take the answer with it
	var given []string
	for _, d := range doubts {
		switch sentence, cleared := d.Check(ctx, db); {
		case sentence != "" && len(given) < maxAdvice && !slices.Contains(given, sentence):
			given = append(given, sentence)
			found <- sentence
		case cleared && !db.failed && d.Key != "" && len(d.Key) <= longestKey:
			s.advice.cleared.Add(doubtKey{s.caller.role, d.Key}, time.Now().Add(cacheLifetime))
		}
	}
}

// callersView is the [advisor.Database] of one statement. It sees what the caller would.
type callersView struct {
	source *source
	lexedSQL

	uses   []tableUse // the statement's tables
	read   bool       // the catalog has been asked for them
	failed bool       // and could not tell
}

// Describe reads all the statement's tables when it is first called.
func (v *callersView) Describe(ctx context.Context, r sqltext.Reference) (found *catalog.Table) {
	if !v.read {
		v.read = true
		v.failed = ctx.Err() != nil || v.source.browse(ctx, func(b *browser) error {
			v.uses = b.scopeOf(ctx, v.tokens).uses
			return ctx.Err()
		}) != nil
	}
	for _, u := range v.uses {
		if u.label.Start == r.Label.Start {
			if found != nil {
				return nil
			}
			found = u.Table
		}
	}
	return found
}

func (v *callersView) Select(ctx context.Context, query string) ([][]json.RawMessage, bool) {
	if ctx.Err() != nil {
		return nil, false
	}
	rows, _, err := v.source.selectRows(ctx, query)
	return rows, err == nil
}

func (*callersView) IsSecret(table, column string) bool { return mayHoldSecret(table, column) }

func (v *callersView) SQLName(name string) string { return v.source.agent.SQLName(v.syntax, name) }
