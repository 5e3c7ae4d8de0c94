package sqltext

import "strings"

// Class says what a word means to one engine. A word may be in several classes.
type Class uint16

// The classes of word. A verb is a word that can begin a statement.
const (
	RowVerb       Class = 1 << iota // changes rows, as INSERT does
	QueryVerb                       // begins a query, as SELECT does
	SchemaVerb                      // changes something else, and never returns rows
	SessionVerb                     // controls a transaction, or leaves something on a connection
	ServerVerb                      // acts on the server or its files
	CodeVerb                        // runs code that its text does not show, as CALL does
	OtherVerb                       // any other verb
	ExplainOption                   // stands between EXPLAIN and its statement
	SessionObject                   // names something that belongs to a connection; it may be quoted
)

// Vocabulary holds the words that an engine adds to those that engines share.
type Vocabulary struct{ classes map[string]Class }

const longestWord = 16

// NewVocabulary takes the words of each class, separated by spaces.
func NewVocabulary(words map[Class]string) *Vocabulary {
	v := &Vocabulary{map[string]Class{}}
	for class, list := range words {
		for word := range strings.FieldsSeq(list) {
			if len(word) > longestWord {
				panic("sqltext: " + word + " is too long for a vocabulary")
			}
			v.classes[strings.ToLower(word)] |= class
		}
	}
	return v
}

func (v *Vocabulary) classOf(kind Kind, text string) Class {
	if v == nil || kind != Word && kind != Name || len(text) > longestWord {
		return 0
	}
	var buffer [longestWord]byte
	lower := buffer[:copy(buffer[:], text)]
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	class := v.classes[string(lower)]
	if kind == Name {
		return class & SessionObject
	}
	return class
}

// In reports whether t is in any of these classes of its dialect's vocabulary.
func (t Token) In(classes Class) bool { return t.class&classes != 0 }
