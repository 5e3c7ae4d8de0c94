package rows

import (
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/cursor"
)

// formatChoice says which types are asked for in binary, besides those that always are.
type formatChoice struct{ intervals, arrays bool }

var resultFormats = map[formatChoice]pgx.QueryResultFormatsByOID{{false, false}: {}, {false, true}: {}, {true, false}: {}, {true, true}: {}}

// askForBinary is called for each type that has a binary codec.
func askForBinary(oid, array uint32) {
	for choice, formats := range resultFormats {
		if oid == pgtype.IntervalOID && !choice.intervals {
			continue
		}
		formats[oid] = pgx.BinaryFormatCode
		if choice.arrays {
			formats[array] = pgx.BinaryFormatCode
		}
	}
}

// formatsFor asks for binary values wherever a codec reads them. An interval is the
// server's text, and we can write only its default style. A program's own encoder
// may be given any column, and gets an array as the server's text.
func formatsFor(conn *pgx.Conn, hasRules bool) pgx.QueryResultFormatsByOID {
	return resultFormats[formatChoice{intervals: conn.PgConn().ParameterStatus("IntervalStyle") == "postgres", arrays: !hasRules}]
}

func canReadBinary(oid uint32) bool {
	switch oid {
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.NameOID, pgtype.JSONOID: // their binary format is their text
		return true
	}
	return codecOf(oid).binary != nil
}

// refuseStaleFormats fails a result that has a column in binary which we cannot read.
// Under cache_describe, pgx picks the formats for the types that the columns used to have.
func refuseStaleFormats(sql string, result pgx.Rows) error {
	for _, f := range result.FieldDescriptions() {
		if f.Format != pgx.BinaryFormatCode || canReadBinary(f.DataTypeOID) {
			continue
		}
		summary := fmt.Sprintf("the type of the column %q has changed since pgx described the query. Run it again.", f.Name)
		if Syntax.Verb(sql).Is("FETCH") {
			summary = fmt.Sprintf("the column %q cannot be read in binary. Declare the cursor without BINARY.", f.Name)
		}
		// Rows that fail make pgx forget their description, and these fail for want of destinations.
		_ = result.Scan()
		return cursor.Rejection{Failure: &envelope.Error{Code: envelope.SQLError, Summary: summary}}
	}
	return nil
}
