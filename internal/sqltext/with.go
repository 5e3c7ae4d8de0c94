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
func CommonTables(tokens []Token) iter.Seq[CommonTable] {
	return func(yield func(CommonTable) bool) {
		w := withReader{tokens: tokens}
		for i, t := range tokens {
			if !t.Is("WITH") || w.at(i-1).Is(".") {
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

// MainVerb returns the keyword that says what a statement does: its first, or
// the one after its WITH clause. If a query in parentheses follows that clause,
// it returns the WITH.
func MainVerb(tokens []Token) Token {
	w := withReader{tokens: tokens}
	verb := w.verb(0)
	if !verb.Is("WITH") {
		return verb
	}
	start := slices.Index(tokens, verb)
	if _, end := w.clause(start); w.at(end).Is("(") {
		return verb
	}
	// The clause is mistyped, or it defines something other than tables.
	for i, t := range TopLevel(tokens[start:]) {
		named := w.at(start+i-1).Is("WITH", "RECURSIVE", ",")
		called := (t.Is("INSERT") || t.In(RowVerb)) && w.at(start+i+1).Is("(")
		if mayFollowWith(t) && !named && !called {
			return t
		}
	}
	return verb
}

func mayFollowWith(t Token) bool {
	return t.In(QueryVerb|RowVerb) || t.Is("SELECT", "VALUES", "TABLE", "INSERT", "UPDATE", "DELETE", "MERGE")
}

// withReader reads WITH clauses. It jumps over parentheses, so that reading all
// the clauses of a statement takes linear time however they nest.
type withReader struct {
	tokens []Token
	after  []int // for each opening parenthesis, the index after its partner
}

type tableSpan struct{ name, body int }

func (w *withReader) at(i int) Token {
	if i < 0 || i >= len(w.tokens) {
		return Token{}
	}
	return w.tokens[i]
}

// verb returns the verb of the statement that begins at i.
func (w *withReader) verb(i int) Token {
	for w.at(i).Is("(") {
		i++
	}
	if w.at(i).Is("WITH") {
		if _, end := w.clause(i); mayFollowWith(w.at(end)) {
			return w.at(end)
		}
	}
	return w.at(i)
}

// clause reads the clause whose WITH is at i. It returns the tables and the index
// after them, or -1 if the tokens are not a list of common tables.
func (w *withReader) clause(i int) (tables []tableSpan, end int) {
	if w.at(i + 1).Is("ORDINALITY") { // ends a function in FROM, and other functions may follow
		return nil, -1
	}
	if w.at(i+1).Is("RECURSIVE") && !w.at(i+2).Is("AS", "(") {
		i++
	}
	for {
		name := i + 1
		i = w.skipParentheses(name + 1)
		if w.at(name).Kind == Symbol || !w.at(i).Is("AS") {
			return nil, -1
		}
		body := w.skipWord(w.skipWord(i+1, "NOT"), "MATERIALIZED")
		if !w.at(body).Is("(") {
			return nil, -1
		}
		tables = append(tables, tableSpan{name, body})
		i = w.skipSearchAndCycle(w.skipParentheses(body))
		if !w.at(i).Is(",") {
			return tables, i
		}
	}
}

func (w *withReader) skipSearchAndCycle(i int) int {
	if w.at(i).Is("SEARCH") && w.at(i+3).Is("BY") { // SEARCH DEPTH FIRST BY names SET name
		i = w.skipNames(i+4) + 2
	}
	if !w.at(i).Is("CYCLE") {
		return i
	}
	i = w.skipNames(i + 1)
	if !w.at(i).Is("SET") {
		return i + 1 // RESTRICT
	}
	// SET name [TO value DEFAULT value] USING name
	for i < len(w.tokens) && !w.at(i).Is("USING", "(") {
		i++
	}
	return i + 2
}

func (w *withReader) skipNames(i int) int {
	for w.at(i + 1).Is(",") {
		i += 2
	}
	return i + 1
}

func (w *withReader) skipWord(i int, word string) int {
	if w.at(i).Is(word) {
		return i + 1
	}
	return i
}

func (w *withReader) skipParentheses(i int) int {
	if !w.at(i).Is("(") {
		return i
	}
	if w.after == nil {
		w.after = make([]int, len(w.tokens))
		var open []int
		for j, t := range w.tokens {
			switch {
			case t.Is("("):
				open, w.after[j] = append(open, j), len(w.tokens)
			case t.Is(")") && len(open) > 0:
				open, w.after[open[len(open)-1]] = open[:len(open)-1], j+1
			}
		}
	}
	return w.after[i]
}
