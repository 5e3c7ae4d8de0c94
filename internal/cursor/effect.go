package cursor

import "github.com/rowjson/rowjson/internal/sqltext"

// effect is what SQL may do besides returning rows, as far as its text shows.
type effect struct {
	writes         bool
	besideRows     bool // it writes more than the rows that it returns can show
	opaque         bool // it can write, although its text names no change
	callsFunctions bool
	script         bool
	commits        bool // it has a COMMIT of its own
	inSteps        bool // a script or a procedure, parts of which may commit
}

func effectOf(syntax sqltext.Dialect, sql string) (e effect) {
	statements := 0
	for s := range syntax.Statements(sql) {
		statements++
		e.besideRows = e.besideRows || s.WritesBesideItsRows()
		e.writes = e.writes || e.besideRows || s.ChangesRows() || !s.ReturnsRows()
		e.opaque = e.opaque || s.ActsOnSessionOrServer()
		e.callsFunctions = e.callsFunctions || s.Calls() != nil
		e.inSteps = e.inSteps || s.RunsCode()
		e.commits = e.commits || s.Verb().Is("COMMIT", "END")
	}
	e.script = statements > 1
	e.inSteps = e.inSteps || e.writes && e.script
	return e
}

// MayWrite reports whether the text of sql shows that it may change the database.
func MayWrite(syntax sqltext.Dialect, sql string) bool {
	e := effectOf(syntax, sql)
	return e.writes || e.inSteps
}
