package sqlite

import "github.com/rowjson/rowjson/internal/sqltext"

var syntax = sqltext.Dialect{Backticks: true, Brackets: true, Bodies: sqltext.TriggerBodies}
