package sqlite

import "github.com/rowjson/rowjson/internal/sqltext"

var syntax = sqltext.Dialect{
	Backticks: true, Brackets: true, SkipsByteOrderMarks: true, NamedParameters: true, Bodies: sqltext.TriggerBodies,
	Vocabulary: vocabulary,
}
