package rows

import (
	"context"
	"database/sql/driver"
	"strconv"
	"strings"

	"github.com/rowjson/rowjson/drivers/sqlite/internal/capi"
	"github.com/rowjson/rowjson/internal/cursor"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/drivercall"
	"github.com/rowjson/rowjson/internal/engine"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// SQLite reports a connection's latest count and latest rowid, whichever statement they
// belong to. Resetting the rowid would tell, but the application's SQL can read it.

// write is what a statement's text says about its counts.
type write struct {
	changesRows, inserts bool
	mayUpdate            bool // it is an upsert with DO UPDATE
	table                tableName
}

// writeOf describes the last statement of sql that does not just commit.
func writeOf(sql string) (w write) {
	for tokens := range Syntax.Statements(sql) {
		s := sqltext.Tokens(tokens)
		verb := s.Verb()
		if verb.Is("COMMIT", "END") {
			continue
		}
		w = write{changesRows: s.ChangesRows(), inserts: verb.Is("INSERT", "REPLACE")}
		for i, t := range sqltext.TopLevel(s) {
			if t.Is("INTO") {
				w.table = tableAt(s, i+1)
			}
			w.mayUpdate = w.mayUpdate || t.Is("DO") && s.At(i+1).Is("UPDATE")
		}
	}
	return w
}

// own drops what cannot be w's from the counts that the driver reports.
func (w write) own(o document.Outcome) document.Outcome {
	if !w.changesRows {
		o.RowsAffected = 0
	}
	if !w.inserts || o.RowsAffected == 0 {
		o.LastInsertID = 0
	}
	return o
}

// Recount is for a statement that [Run] has not run, so an upsert's id cannot be trusted.
func (Engine) Recount(query string, o document.Outcome, try func(sql string) error) document.Outcome {
	w := writeOf(query)
	if o = w.own(o); o.LastInsertID != 0 && (w.mayUpdate || try != nil && lacksRowid(w.table, try)) {
		o.LastInsertID = 0
	}
	return o
}

// Run runs s without any check, and returns the counts that are its own.
func Run(ctx context.Context, s cursor.Statement) (driver.Result, error) {
	w := writeOf(s.SQL)
	var before int64
	known, reinserted := false, func() bool { return false }
	if conn, ok := capi.ConnOf(s.Driver); ok && w.inserts {
		before, known = conn.LastRowid(), true
		if w.mayUpdate {
			watch := conn.WatchInsert(w.table.name, before)
			defer watch.Close()
			reinserted = watch.Seen
		}
	} else if w.mayUpdate {
		row, err := drivercall.QueryText(ctx, beneathMiddleware(s.Conn), "SELECT last_insert_rowid()")
		if err == nil && len(row) == 1 {
			before, err = strconv.ParseInt(row[0][0], 10, 64)
			known = err == nil
		}
	}
	result, err := s.Exec(ctx)
	if err != nil {
		return nil, err
	}
	o := w.own(engine.Outcome(engine.Standard, s.SQL, result))
	try := func(sql string) error { return compile(context.WithoutCancel(ctx), s.Conn, sql) }
	switch {
	case o.LastInsertID == 0, known && o.LastInsertID != before, reinserted():
	case w.mayUpdate, lacksRowid(w.table, try):
		o.LastInsertID = 0
	}
	return engine.Outcomes{o}, nil
}

func lacksRowid(table tableName, try func(sql string) error) bool {
	_, message, _ := ResultCode(try("EXPLAIN SELECT _rowid_ FROM " + table.String()))
	return strings.HasPrefix(message, "no such column")
}
