package mysql

import "github.com/rowjson/rowjson/internal/sqltext"

// syntax is that of the default sql_mode. Brackets quote a name only in MariaDB's MSSQL mode.
var syntax = sqltext.Dialect{
	BackslashEscapes: true, DoubleQuotedStrings: true, Backticks: true, DoubledBrackets: true, HashComments: true, ExecutableComments: true,
	Vocabulary: vocabulary,
}
