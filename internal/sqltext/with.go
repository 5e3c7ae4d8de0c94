package sqltext

import (
	"iter"
	"slices"
)

// CommonTable is one table of a WITH clause.
type CommonTable struct {
	Name int   // the index of its name
	Verb Token // what its body does
}

// CommonTables yields the tables of every WITH clause in a statement, at any depth.
func CommonTables(s Tokens) iter.Seq[CommonTable] {
	return func(yield func(CommonTable) bool) {
		w := withReader{Tokens: s}
		for i, t := range s {
			if !t.Is("WITH") || w.At(i-1).Is(".") {
				continue
			}
			tables, _ := w.clause(i)
			for _, table := range tables {
				if !yield(CommonTable{table.name, w.verb(table.body)}) {
					return
				}
			}
		}
	}
}

// Verb returns the keyword that says what s does: its first, or
// the one after its WITH clause. If a query in parentheses follows that clause,
// it returns the WITH.
func (s Tokens) Verb() Token {
	w := withReader{Tokens: s}
	verb := w.verb(0)
	if !verb.Is("WITH") {
		return verb
	}
	start := slices.Index(s, verb)
	if _, end := w.clause(start); w.At(end).Is("(") {
		return verb
	}
	// The clause is mistyped, or it defines something other than tables.
	for i, t := range TopLevel(s[start:]) {
		named := w.At(start+i-1).Is("WITH", "RECURSIVE", ",")
		called := (t.Is("INSERT") || t.In(RowVerb)) && w.At(start+i+1).Is("(") // a function, such as REPLACE(
		if mayFollowWith(t) && !named && !called {
			return t
		}
	}
	return verb
}

func mayFollowWith(t Token) bool {
	return IsRowVerb(t) || IsQueryVerb(t) && !t.Is("WITH")
}

// withReader reads WITH clauses. It jumps over parentheses, so that reading all
// the clauses of a statement takes linear time however they nest.
type withReader struct {
	Tokens
	after []int // for each opening parenthesis, the index after its partner
}

// tableSpan has the indexes of a common table's name, and of the parenthesis before its body.
type tableSpan struct{ name, body int }

// verb returns the verb of the statement that begins at i.
func (w *withReader) verb(i int) Token {
	for w.At(i).Is("(") {
		i++
	}
	if w.At(i).Is("WITH") {
		if _, end := w.clause(i); mayFollowWith(w.At(end)) {
			return w.At(end)
		}
	}
	return w.At(i)
}

// clause reads the clause whose WITH is at i. It returns the tables and the index
// after them, or -1 if the tokens are not a list of common tables.
func (w *withReader) clause(i int) (tables []tableSpan, end int) {
	if w.At(i + 1).Is("ORDINALITY") { // ends a function in FROM, and other functions may follow
		return nil, -1
	}
	if w.At(i+1).Is("RECURSIVE") && !w.At(i+2).Is("AS", "(") {
		i++
	}
	for {
		name := i + 1
		i = w.skipParentheses(name + 1)
		if w.At(name).Kind == Symbol || !w.At(i).Is("AS") {
			return nil, -1
		}
		body := w.skipWord(w.skipWord(i+1, "NOT"), "MATERIALIZED")
		if !w.At(body).Is("(") {
			return nil, -1
		}
		tables = append(tables, tableSpan{name, body})
		i = w.skipSearchAndCycle(w.skipParentheses(body))
		if !w.At(i).Is(",") {
			return tables, i
		}
	}
}

func (w *withReader) skipSearchAndCycle(i int) int {
	if w.At(i).Is("SEARCH") && w.At(i+3).Is("BY") { // SEARCH DEPTH FIRST BY names SET name
		i = w.skipNames(i+4) + 2
	}
	if !w.At(i).Is("CYCLE") {
		return i
	}
	i = w.skipNames(i + 1)
	if !w.At(i).Is("SET") {
		return i + 1 // RESTRICT
	}
	// SET name [TO value DEFAULT value] USING name
	for i < len(w.Tokens) && !w.At(i).Is("USING", "(") {
		i++
	}
	return i + 2
}

func (w *withReader) skipNames(i int) int {
	for w.At(i + 1).Is(",") {
		i += 2
	}
	return i + 1
}

func (w *withReader) skipWord(i int, word string) int {
	if w.At(i).Is(word) {
		return i + 1
	}
	return i
}

func (w *withReader) skipParentheses(i int) int {
	if !w.At(i).Is("(") {
		return i
	}
	if w.after == nil {
		w.after = make([]int, len(w.Tokens))
		var open []int
		for j, t := range w.Tokens {
			switch {
			case t.Is("("):
				open, w.after[j] = append(open, j), len(w.Tokens)
			case t.Is(")") && len(open) > 0:
				open, w.after[open[len(open)-1]] = open[:len(open)-1], j+1
			}
		}
	}
	return w.after[i]
}
