package document

import (
	"strconv"
	"strings"

	"github.com/rowjson/rowjson/internal/scalar"
)

// tally counts what a document holds, for its summary.
type tally struct {
	results    int
	rows       int
	statements int // the results that are an Outcome, and not rows
	affected   int64
	counted    bool // some statement had a row count
	// omitsUnchanged is [Outcome.OmitsUnchanged] of any statement.
	omitsUnchanged bool
	// Note, if set, ends the summary of a successful document.
	Note string
}

// Outcome is what a statement that returns no rows reports.
type Outcome struct {
	RowsAffected int64
	Counted      bool  // RowsAffected is known
	LastInsertID int64 // 0 for none
	// OmitsUnchanged says that RowsAffected leaves out the rows that the statement
	// found and set to the values that they had, as MySQL's count does by default.
	OmitsUnchanged bool
}

// Statement adds a result for a statement that returns no rows.
func (d *Writer) Statement(o Outcome) {
	d.Begin(Header{})
	d.EndStatement(o)
}

// IsStatement reports whether the open result has neither columns nor rows, which
// is how a driver answers a write that was sent as a query.
func (d *Writer) IsStatement() bool { return len(d.columns) == 0 && d.rows == d.rowsBefore }

// EndStatement closes the open result as that of a statement without rows.
func (d *Writer) EndStatement(o Outcome) {
	var members []byte
	if o.Counted {
		members = strconv.AppendInt(append(members, `,"rowsAffected":`...), o.RowsAffected, 10)
		d.affected, d.counted = d.affected+o.RowsAffected, true
	}
	if o.LastInsertID != 0 {
		members = scalar.AppendInt(append(members, `,"lastInsertId":`...), o.LastInsertID)
	}
	d.End(members)
	d.omitsUnchanged = d.omitsUnchanged || o.OmitsUnchanged
	d.statements++
}

// FoundNothing reports whether the document's queries have returned no row, and any other
// statements have failed MinRowsAffected with a count of 0.
func (d *Writer) FoundNothing() bool {
	return d.rows == 0 && (d.statements == 0 || d.MinRowsAffected > 0 && d.counted && d.affected == 0)
}

// Counts returns how many rows the document holds, and how many its statements have
// changed. counted says whether the driver has reported the latter.
func (t *tally) Counts() (rows int, affected int64, counted bool) {
	return t.rows, t.affected, t.counted
}

// Summary counts the document's rows, in words.
func (t *tally) Summary() string {
	if t.Note != "" {
		return t.counts() + ". " + t.Note
	}
	return t.counts()
}

func (t *tally) counts() string {
	if t.results == 1 && t.statements == 0 {
		if t.rows == 1 { // the commonest, which need not be allocated
			return "1 row"
		}
		return Count(t.rows, "row")
	}
	var parts []string
	if t.results != 1 {
		parts = append(parts, Count(t.results, "result"))
	}
	if t.results > t.statements {
		parts = append(parts, Count(t.rows, "row"))
	}
	if t.counted {
		parts = append(parts, Count(t.affected, "row")+" affected")
	}
	if parts == nil {
		return "done"
	}
	return strings.Join(parts, ", ")
}

// Count returns "1 row" or "2 rows".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun + "s"
}
