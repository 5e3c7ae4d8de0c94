package agent

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

var shortType = regexp.MustCompile(`^(smallint|integer|bigint|real|double precision|numeric|boolean|uuid|date|time|timestamp|interval)([( ][^\[]*)?$`)

// In these templates @ stands for the column. COALESCE gives a domain's base type.
var (
	isBinary   = qualifyBuiltIns("pg_typeof(COALESCE(@, NULL)) = 'pg_catalog.bytea'::regtype")
	sizeOfAny  = "CASE WHEN " + isBinary + qualifyBuiltIns(" THEN octet_length(@::text::bytea) ELSE octet_length(@::text) END")
	sizeOfBlob = qualifyBuiltIns("octet_length(@)") // which does not fetch the value
	isOver     = qualifyBuiltIns(" > %d")
	stubOfCell = qualifyBuiltIns("concat(%s, CASE WHEN NOT (%s) THEN concat(':', left(@::text, %d)) END)")
)

// Shorten leaves alone the types whose values are never long.
func (catalogReader) Shorten(c catalog.Column, maxBytes, startLength int) (value, stub string) {
	if shortType.MatchString(c.Type) {
		return "", ""
	}
	size := sizeOfAny
	if c.Type == "bytea" {
		size = sizeOfBlob
	}
	isLong := size + fmt.Sprintf(isOver, maxBytes)
	withName := strings.NewReplacer("@", rows.Syntax.QuoteName(c.Name)).Replace
	return withName("CASE WHEN " + isLong + " THEN NULL ELSE @ END"),
		withName("CASE WHEN " + isLong + " THEN " + fmt.Sprintf(stubOfCell, size, isBinary, startLength) + " END")
}
