package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// A dialect is what differs from one engine to another.
type dialect struct {
	engine, driver string
	types          map[kind]string
	version        string // a query for the product's name and version
	setup          string // a statement for the start of a connection, or ""
	// aggregate is the query for the server's own JSON. Its operands are the
	// quoted columns and a query. aggregator is the function that it calls.
	aggregate, aggregator string
	quote                 string // what surrounds an identifier
	param                 func(n int) string
	store                 func(k kind, v any) any // a drawn value as an argument of INSERT
	fill                  func(*database, shape) error
}

var dialects = map[string]*dialect{
	postgresEngine: {
		engine: postgresEngine, driver: "pgx",
		types: map[kind]string{
			timestamp: "timestamptz", uuid: "uuid", jsonObject: "jsonb", jsonText: "json", intArray: "bigint[]", textArray: "text[]",
			interval: "interval", inet: "inet", wideDecimal: "numeric(38,10)", blob: "bytea",
		},
		version:   "SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)",
		aggregate: "SELECT json_agg(whole_row) FROM (%[2]s) whole_row", aggregator: "json_agg", quote: `"`,
		param: func(n int) string { return "$" + strconv.Itoa(n) },
		store: func(_ kind, v any) any { return v },
		fill:  insertRows,
	},
	mysqlEngine: {
		engine: mysqlEngine, driver: "mysql",
		types: map[kind]string{
			timestamp: "datetime(6)", uuid: "char(36)", jsonObject: "json", intArray: "json", textArray: "json",
		},
		version:   "SELECT CONCAT(IF(VERSION() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '), SUBSTRING_INDEX(VERSION(), '-', 1))",
		setup:     "SET SESSION group_concat_max_len = 1073741824", // MariaDB cuts JSON_ARRAYAGG there
		aggregate: "SELECT JSON_ARRAYAGG(JSON_ARRAY(%s)) FROM (%s) t", aggregator: "JSON_ARRAYAGG", quote: "`",
		param: questionMark, store: storeAsText, fill: insertRows,
	},
	sqliteEngine: {
		engine: sqliteEngine, driver: "sqlite",
		types: map[kind]string{
			bigint: "integer", decimal: "text", timestamp: "datetime", uuid: "text", jsonObject: "text", intArray: "text", textArray: "text",
		},
		version:   "SELECT 'SQLite ' || sqlite_version()",
		aggregate: "SELECT json_group_array(json_array(%s)) FROM (%s)", aggregator: "json_group_array", quote: `"`,
		param: questionMark, store: storeAsText, fill: insertRows,
	},
	duckdbEngine: {
		engine: duckdbEngine, driver: "duckdb",
		types:     map[kind]string{timestamp: "timestamp"},
		version:   "SELECT 'DuckDB ' || ltrim(version(), 'v')",
		aggregate: "SELECT json_group_array(json_array(%s))::varchar FROM (%s)", aggregator: "json_group_array", quote: `"`,
		param: questionMark, store: storeAsText, fill: copyRows,
	},
}

var standardTypes = map[kind]string{
	bigint: "bigint", integer: "integer", varchar: "varchar(200)", text: "text", decimal: "decimal(12,2)",
	double: "double precision", boolean: "boolean", date: "date",
}

func questionMark(int) string { return "?" }

// aggregateOf returns the query in which the server makes the JSON of query itself.
func (d *dialect) aggregateOf(columns []string, query string) string {
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = d.quote + strings.ReplaceAll(name, d.quote, d.quote+d.quote) + d.quote
	}
	return fmt.Sprintf(d.aggregate, strings.Join(quoted, ", "), query+"\n") // the query may end in a comment
}

func storeAsText(k kind, v any) any {
	switch t, ok := v.(time.Time); {
	case ok && k == date:
		return t.Format(time.DateOnly)
	case ok:
		return t.Format(time.DateTime + ".000000")
	case k.nested():
		encoded, _ := json.Marshal(v) // drawn values always encode
		return string(encoded)
	}
	return v
}

// copyRows loads DuckDB from a CSV file, as it is slow to insert parameters.
func copyRows(d *database, s shape) error {
	file, err := os.CreateTemp("", "rowjson-bench-*.csv")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	w := csv.NewWriter(file)
	for id := 1; id <= s.rows; id++ {
		cells := make([]string, len(s.columns)) // an empty one is NULL
		for i, v := range s.row(id) {
			if v != nil {
				cells[i] = fmt.Sprint(d.store(s.columns[i].kind, v))
			}
		}
		_ = w.Write(cells) // Error has the first failure
	}
	w.Flush()
	if err := errors.Join(w.Error(), file.Close()); err != nil {
		return err
	}
	_, err = d.bare.Exec(fmt.Sprintf(`COPY %s FROM '%s' (AUTO_DETECT false, HEADER false)`, s.name, strings.ReplaceAll(file.Name(), "'", "''")))
	return err
}
