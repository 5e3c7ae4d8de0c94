package rows

import (
	"context"
	"database/sql/driver"
	"strconv"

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
	for s := range Syntax.Statements(sql) {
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

// own returns the counts that the driver reports, without those that must be an earlier statement's.
func (w write) own(o document.Outcome) document.Outcome {
	if !w.changesRows {
		o.RowsAffected = 0
	}
	if !w.inserts || o.RowsAffected == 0 {
		o.LastInsertID = 0
	}
	return o
}

// withoutDoubtfulID drops the id of an upsert, which may have updated instead, and of an insert
// into a table without rowids. try, unless it is nil, compiles a query.
func (w write) withoutDoubtfulID(o document.Outcome, try func(sql string) error) document.Outcome {
	if o.LastInsertID == 0 {
		return o
	}
	doubtful := w.mayUpdate
	if !doubtful && try != nil {
		_, doubtful = missingColumn(try("EXPLAIN SELECT _rowid_ FROM " + w.table.String()))
	}
	if doubtful {
		o.LastInsertID = 0
	}
	return o
}

// Recount is for a statement that [Run] has not run, so the rowid from before it is not known.
func (Engine) Recount(query string, o document.Outcome, try func(sql string) error) document.Outcome {
	w := writeOf(query)
	return w.withoutDoubtfulID(w.own(o), try)
}

// Run runs s without any check, and returns the counts that are its own.
func Run(ctx context.Context, s cursor.Statement) (driver.Result, error) {
	w := writeOf(s.SQL)
	var before int64 // the latest rowid, if known
	var known, reinserted bool
	if conn, ok := capi.ConnOf(s.Driver); ok && w.inserts {
		before, known = conn.LastRowid(), true
		if w.mayUpdate { // an upsert may insert that same rowid, as into another table
			defer conn.WatchInsert(w.table.name, before, &reinserted)()
		}
	} else if w.mayUpdate {
		before, known = askLastRowid(ctx, s.Conn)
	}
	result, err := s.Exec(ctx)
	if err != nil {
		return nil, err
	}
	o := w.own(engine.Outcome(engine.Standard, s.SQL, result))
	if surelyInserted := reinserted || known && o.LastInsertID != before; !surelyInserted {
		o = w.withoutDoubtfulID(o, func(sql string) error { return compile(context.WithoutCancel(ctx), s.Conn, sql) })
	}
	return engine.Outcomes{o}, nil
}

func askLastRowid(ctx context.Context, conn cursor.Conn) (id int64, ok bool) {
	answer, err := drivercall.QueryText(ctx, beneathMiddleware(conn), "SELECT last_insert_rowid()")
	if err != nil || len(answer) != 1 {
		return 0, false
	}
	id, err = strconv.ParseInt(answer[0][0], 10, 64)
	return id, err == nil
}
