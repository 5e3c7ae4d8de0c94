package postgres

import "github.com/rowjson/rowjson/internal/sqltext"

var syntax = sqltext.Dialect{
	EscapeStrings: true, UnicodeNames: true, DollarQuotes: true, NestedComments: true, ReturnEndsLine: true, Bodies: sqltext.AtomicBodies,
	Vocabulary: vocabulary,
}
