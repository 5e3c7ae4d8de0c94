package mysql

import "github.com/rowjson/rowjson/internal/sqltext"

// syntax is that of the default sql_mode.
var syntax = sqltext.Dialect{BackslashEscapes: true, DoubleQuotedStrings: true, Backticks: true, HashComments: true, ExecutableComments: true}
