package rows

import (
	"database/sql/driver"

	"github.com/go-sql-driver/mysql"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// The server rounds a FLOAT to six digits unless its query is prepared. So a query is
// prepared until it is known to have no FLOAT, and one that has come rounded is refused.

// mayReturnFloats reports whether the SQL can return rows that hold stored values.
func (s *statement) mayReturnFloats() bool {
	return sqltext.IsQueryVerb(s.verb) || s.verb.Is("CALL") || sqltext.IsRowVerb(s.verb) && s.has("RETURNING")
}

// mostFixedDecimals is the largest D of a FLOAT(M,D). A larger number stands for "any".
const mostFixedDecimals = 30

// isRoundedAsText reports whether a column is a FLOAT without a fixed number of decimals.
func isRoundedAsText(rows driver.Rows, column int, typeName string) bool {
	return typeName == "FLOAT" && decimalsOf(rows, column) > mostFixedDecimals
}

// withoutFloat counts the runs of each query that have shown no FLOAT. After settledRuns
// it is no longer prepared, which saves a round trip. SQL that runs only a few times, as
// in migrations and tests, is the kind whose tables are redefined in between.
var withoutFloat, _ = lru.New[sqlKey, int](4096) // it fails only for a size below 1

const settledRuns = 4

// knownToHaveNoFloat reports whether earlier runs have shown that the SQL needs no preparing.
func (s *statement) knownToHaveNoFloat(config *mysql.Config) bool {
	if config == nil || s.verb.Is("CALL") { // a procedure's columns may differ from one call to the next
		return false
	}
	s.key = keyOf(config, s.SQL)
	runs, _ := withoutFloat.Get(s.key)
	return runs >= settledRuns
}

// noteFloat learns from a result whether the SQL needs preparing.
func (s *statement) noteFloat(hasFloat bool) {
	switch {
	case s.key == 0:
	case hasFloat:
		withoutFloat.Remove(s.key)
	case s.prepared:
		runs, _ := withoutFloat.Peek(s.key)
		withoutFloat.Add(s.key, runs+1)
	}
}

// refuseFloat rejects a result whose FLOAT has come as text.
func (s *statement) refuseFloat(column string) error {
	if s.key != 0 && !s.isScript() {
		return reject(envelope.Conflict, "the column %q is a FLOAT, which the server has rounded to six digits, since this query was sent unprepared. Run it again, or cast the column to DOUBLE.", column)
	}
	return roundedFloat(column, "Cast it to DOUBLE, or send the query alone and with an argument.")
}

func roundedFloat(column, advice string) error {
	return reject(envelope.SQLError, "the column %q is a FLOAT, which the server rounds to six digits unless the query is prepared. %s", column, advice)
}

// CheckResult rejects a FLOAT that has come as text, in a query that was started without Open.
func (Engine) CheckResult(rows driver.Rows) error {
	own := driverRows(rows)
	if typed, ok := own.(driver.RowsColumnTypeDatabaseTypeName); ok && protocolOf(own) == textProtocol {
		for i, name := range own.Columns() {
			if isRoundedAsText(own, i, typed.ColumnTypeDatabaseTypeName(i)) {
				return roundedFloat(name, `Cast it to DOUBLE, or send the query alone through "mysql+json".`)
			}
		}
	}
	return nil
}
