package trino

import "github.com/rowjson/rowjson/internal/sqltext"

var syntax = sqltext.Dialect{
	DollarQuotes: true, ReturnEndsLine: true, InlineRoutines: true,
	Vocabulary: vocabulary,
}
