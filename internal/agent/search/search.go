// Package search ranks tables by how well their names, columns and comments match
// the words of a query. Its memory grows with the number of tables, and not with
// that of their columns.
package search

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// maxWords is how many different words a query may have.
const maxWords = 32

// termSet has a bit for each term of a query.
type termSet uint64

// maxTerms is higher than maxWords, as unspaced text has a term for nearly each character.
const maxTerms = 64

// Place is where a table matched.
type Place uint8

// The places, each a bit.
const (
	TableName Place = 1 << iota
	TableComment
	SchemaName
	SchemaComment
	columnName
	columnComment
)

func (p Place) weight() float32 {
	switch p {
	case TableName:
		return 1
	case columnName:
		return 0.8
	case TableComment:
		return 0.7
	case columnComment:
		return 0.6
	}
	return 0.35
}

// Match is a table that has some of a query's words.
type Match struct {
	Table *catalog.Table
	// Places has the bit of each place other than a column that matched.
	Places Place
	// Columns are the few that matched best, in that order once ranked.
	Columns []Column

	weights []float32 // of each term's best match
	terms   termSet   // that match at all
	named   termSet   // terms that are a word of the table's name or a column's
	inName  termSet   // terms that are a word of the table's name
	whole   termSet   // terms in such a name whose other words are all terms too
	// nameIsTerms says that the table's name has no other word.
	nameIsTerms bool
	score       float64
}

// Column is a column that matched. Comment is set only if it matched too.
type Column struct {
	Name, Type, Comment string

	terms  termSet
	weight float32
}

// Ranking gathers the matches of one query.
type Ranking struct {
	terms   []term
	tables  map[catalog.TableName]*catalog.Table
	matches map[*catalog.Table]*Match
	// names holds how names matched, since the same column names come up again and again.
	names map[string]textMatch
}

// New returns a ranking of tables, which has matched their own names and those of
// their schemas. It fails on a query that has too many words.
func New(query string, schemas []catalog.Schema, tables []*catalog.Table) (*Ranking, error) {
	terms, err := parseQuery(query)
	if err != nil {
		return nil, err
	}
	r := &Ranking{terms: terms, tables: make(map[catalog.TableName]*catalog.Table, len(tables)), matches: map[*catalog.Table]*Match{}, names: map[string]textMatch{}}
	ofSchema := map[string][2]textMatch{}
	for _, s := range schemas {
		ofSchema[s.Name] = [2]textMatch{r.matchText(s.Name, true), r.matchText(s.Comment, false)}
	}
	for _, t := range tables {
		r.tables[catalog.TableName{Schema: t.Schema, Name: t.Name}] = t
		r.record(t, TableName, r.matchText(t.Name, true))
		r.record(t, SchemaName, ofSchema[t.Schema][0])
		r.record(t, SchemaComment, ofSchema[t.Schema][1])
	}
	return r, nil
}

// parseQuery returns the different terms of query. It leaves out fillers, unless there is nothing else.
func parseQuery(query string) (terms []term, _ error) {
	words := split(query)
	if telling := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return slices.Contains(fillers, fold(w)) }); len(telling) > 0 {
		words = telling
	}
	spaced := 0
	for _, word := range words {
		for _, t := range termsOf(word) {
			key := fold(word)
			if t.unspaced {
				key = t.stem
			}
			if slices.ContainsFunc(terms, func(old term) bool { return slices.Contains(old.forms, key) }) {
				continue
			}
			if terms = append(terms, t); !t.unspaced {
				spaced++
			}
		}
	}
	switch {
	case spaced > maxWords:
		return nil, fmt.Errorf("has %d different words, and the limit is %d", spaced, maxWords)
	case len(terms) > maxTerms:
		return nil, fmt.Errorf("has %d different words and pairs of characters, and the limit is %d", len(terms), maxTerms)
	}
	return terms, nil
}

// HasWords reports whether the query has anything to look for.
func (r *Ranking) HasWords() bool { return len(r.terms) > 0 }

// Fragments returns the filter for [catalog.Reader.Search] that loses no match.
func (r *Ranking) Fragments() []string {
	var forms []string
	for _, t := range r.terms {
		forms = append(forms, t.forms...)
	}
	return fragmentsOf(forms)
}

// Add matches a column or a table's comment. It ignores a table that New was not given.
func (r *Ranking) Add(e catalog.Entry) {
	t := r.tables[catalog.TableName{Schema: e.Schema, Name: e.Table}]
	if t == nil {
		return
	}
	comment := r.matchText(e.Comment, false)
	if e.Column == "" {
		r.record(t, TableComment, comment)
		return
	}
	name := r.matchName(e.Column)
	if name.terms|comment.terms == 0 {
		return
	}
	c := Column{Name: e.Column, Type: e.Type, terms: name.terms | comment.terms}
	c.weight = max(r.record(t, columnName, name), r.record(t, columnComment, comment))
	if comment.terms&^name.terms != 0 {
		c.Comment = excerpt(e.Comment)
	}
	r.matches[t].keep(c)
}

// textMatch is how one name or comment matches the query.
type textMatch struct {
	qualities []float32 // for each term, or nil if none matches
	terms     termSet   // those that match at all
	exact     termSet   // those that match a whole word
	share     float32   // of the text's words that match
}

func (r *Ranking) matchName(name string) textMatch {
	const mostRemembered = 1 << 14
	m, known := r.names[name]
	if !known {
		m = r.matchText(name, true)
		if len(r.names) < mostRemembered {
			r.names[name] = m
		}
	}
	return m
}

func (r *Ranking) matchText(text string, isName bool) (m textMatch) {
	words := Words(text)
	for j, word := range words {
		var best float32
		for i, t := range r.terms {
			quality := t.match(word, isName)
			if j > 0 && t.matchPair(words[j-1], word) || j+1 < len(words) && t.matchPair(word, words[j+1]) {
				quality = sameWord
			}
			if quality == 0 {
				continue
			}
			if m.qualities == nil {
				m.qualities = make([]float32, len(r.terms))
			}
			m.qualities[i], best = max(m.qualities[i], quality), max(best, quality)
			m.terms |= 1 << i
			if quality == sameWord {
				m.exact |= 1 << i
			}
		}
		m.share += best
	}
	m.share /= float32(max(1, len(words)))
	return m
}

// record notes that some text of t matched, and returns the weight of its best term.
func (r *Ranking) record(t *catalog.Table, place Place, text textMatch) (best float32) {
	if text.terms == 0 {
		return 0
	}
	m := r.matches[t]
	if m == nil {
		m = &Match{Table: t, weights: make([]float32, len(r.terms))}
		r.matches[t] = m
	}
	// The table customer is a better match for that word than customer_note_archive.
	weight := place.weight() * (0.75 + 0.25*text.share)
	for i, quality := range text.qualities {
		m.weights[i], best = max(m.weights[i], weight*quality), max(best, weight*quality)
	}
	m.terms |= text.terms
	m.Places |= place &^ (columnName | columnComment)
	if place == TableName {
		m.inName, m.nameIsTerms = text.exact, text.share == 1
	}
	if place == TableName || place == columnName {
		m.named |= text.exact
		if text.share == 1 {
			m.whole |= text.exact
		}
	}
	return best
}

// keep adds c to m's columns. If there are then too many, it drops the weakest of
// those whose terms another column has too.
func (m *Match) keep(c Column) {
	const most = 5
	if i := slices.IndexFunc(m.Columns, func(old Column) bool { return old.Name == c.Name }); i >= 0 {
		old := m.Columns[i] // an engine may give a column's name and its comment apart
		m.Columns[i] = Column{c.Name, c.Type, cmp.Or(c.Comment, old.Comment), c.terms | old.terms, max(c.weight, old.weight)}
		return
	}
	m.Columns = append(m.Columns, c)
	if len(m.Columns) <= most {
		return
	}
	slices.SortFunc(m.Columns, func(a, b Column) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.Name, b.Name)) })
	var seen termSet
	drop := -1
	for i, c := range m.Columns {
		if c.terms&^seen == 0 {
			drop = i
		}
		seen |= c.terms
	}
	if drop >= 0 {
		m.Columns = slices.Delete(m.Columns, drop, drop+1)
	}
}

func excerpt(comment string) string {
	const most = 80
	if runes := []rune(comment); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return comment
}

// Rank returns every match, best first, and how many of them are clearly the best.
// More words and rarer words make a better match.
func (r *Ranking) Rank() (matches []*Match, best int) {
	counts := make([]int, len(r.terms)) // of the tables that have each term
	for _, m := range r.matches {
		matches = append(matches, m)
		for i, weight := range m.weights {
			if weight > 0 {
				counts[i]++
			}
		}
	}
	if matches == nil {
		return nil, 0
	}
	rarity := make([]float64, len(counts))
	for i, count := range counts {
		rarity[i] = math.Log(1 + float64(len(r.tables))/float64(max(1, count)))
	}
	for _, m := range matches {
		m.rate(rarity)
	}
	slices.SortFunc(matches, func(a, b *Match) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.Table.Schema, b.Table.Schema), cmp.Compare(a.Table.Name, b.Table.Name))
	})
	return promoteBest(matches, counts)
}

// Sought returns the tables of best that the query most likely asks for. If it has several
// words, those are the tables whose names have them all. If there is none such, it returns all of best.
func (r *Ranking) Sought(best []*Match) []*catalog.Table {
	var all, named []*catalog.Table
	for _, m := range best {
		all = append(all, m.Table)
		if len(r.terms) > 1 && bits.OnesCount64(uint64(m.inName)) == len(r.terms) {
			named = append(named, m.Table)
		}
	}
	if named != nil {
		return named
	}
	return all
}

func (m *Match) rate(rarity []float64) {
	for i, weight := range m.weights {
		m.score += float64(weight) * rarity[i]
	}
	worth := func(c Column) (sum float64) {
		for i := range rarity {
			if c.terms&(1<<i) != 0 {
				sum += rarity[i] * float64(c.weight)
			}
		}
		return sum
	}
	slices.SortFunc(m.Columns, func(a, b Column) int { return cmp.Or(cmp.Compare(worth(b), worth(a)), cmp.Compare(a.Name, b.Name)) })
}

// promoteBest moves the clearly best of the sorted matches to the front, and counts them.
//
// A match is among them if it scores nearly as well as the first. But a query's words often
// belong to different tables, as in "customer phone". So we also take a table that is named by
// those words alone, one that has a rare word in a name, and the best table for each word
// that no better table has.
func promoteBest(matches []*Match, counts []int) (_ []*Match, best int) {
	const nearly, rare, most = 0.6, 8, 8
	fewest := slices.Min(slices.DeleteFunc(slices.Clone(counts), func(n int) bool { return n == 0 }))
	var rareTerms, rarestTerms termSet
	for i, count := range counts {
		if count <= rare {
			rareTerms |= 1 << i
		}
		if count == fewest {
			rarestTerms |= 1 << i
		}
	}
	var front, back []*Match
	var covered termSet
	for _, m := range matches {
		hasRareName := (m.whole|m.named&rarestTerms)&rareTerms != 0
		if len(front) < most && (m.score >= nearly*matches[0].score || m.nameIsTerms || hasRareName || m.terms&^covered != 0) {
			front, covered = append(front, m), covered|m.terms
		} else {
			back = append(back, m)
		}
	}
	return append(front, back...), len(front)
}
