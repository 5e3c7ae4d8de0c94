package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"slices"

	"github.com/bytedance/sonic"
	goccy "github.com/goccy/go-json"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/drivers/postgres"
	"github.com/rowjson/rowjson/envelope"
)

// The names of the contenders on a query.
const (
	floor = "floor"

	ours       = "query"
	oursNative = "native"
	records    = "records"
	unwrapped  = "unwrapped"
	capture    = "capture"

	handBinary   = "hand-binary"
	handText     = "hand-text"
	handScan     = "hand-scan"
	collectGoccy = "collect-goccy"
	collectStd   = "collect"
	pgxValues    = "values"
	structsGoccy = "structs-goccy"
	structsStd   = "structs"
	structsSonic = "structs-sonic"
	streamGoccy  = "stream"
	arraysGoccy  = "goccy"
	arraysSonic  = "sonic"
	arraysStd    = "arrays"
	mapsStd      = "maps"
	serverSide   = "server"
)

// isRival reports whether the named contender makes JSON without rowjson.
func isRival(name string) bool {
	return !slices.Contains([]string{floor, ours, oursNative, records, unwrapped, capture}, name)
}

// onNativePgx reports whether the named rival goes around database/sql.
func onNativePgx(name string) bool {
	return slices.Contains([]string{handBinary, handText, collectGoccy, collectStd, pgxValues}, name)
}

type encoder interface{ Encode(v any) error }

// None of these escapes HTML, as rowjson does not.

func newStd(w io.Writer) encoder {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	return e
}

func newGoccy(w io.Writer) encoder {
	e := goccy.NewEncoder(w)
	e.SetEscapeHTML(false)
	return e
}

func newSonic(w io.Writer) encoder { return sonic.ConfigDefault.NewEncoder(w) }

var asRecords = rowjson.Options{RowFormat: envelope.Records}

// contendersOn returns every way to turn a query for the columns of s into JSON.
func (d *database) contendersOn(s shape, query string) []contender {
	all := d.contenders(s.names(), query, structsOf(s, d.engine))
	if d.native != nil && s.name == events.name { // nobody parses arrays by hand from text that pgx can decode
		return slices.DeleteFunc(all, func(c contender) bool { return c.name == handScan })
	}
	return all
}

// contenders leaves out those with structs if typed is nil.
func (d *database) contenders(columns []string, query string, typed *structs) (all []contender) {
	add := func(applies bool, name, title string, run func(io.Writer) error) {
		if applies {
			all = append(all, contender{name, title, run})
		}
	}
	withRecords, _ := rowjson.New(asRecords) // these options are valid
	aggregate, pgx, hand := d.aggregateOf(columns, query), d.native != nil, new(handMade)

	add(true, floor, "Floor: read the rows, do nothing", func(io.Writer) error { return d.skipRows(query) })
	add(true, ours, "rowjson Query", func(w io.Writer) error { return rowjson.Query(background, w, d.wrapped, query) })
	add(pgx, oursNative, "rowjson on native pgx", func(w io.Writer) error { return postgres.Query(background, w, d.native, query) })
	add(true, records, "rowjson Query, records", func(w io.Writer) error { return withRecords.Query(background, w, d.wrapped, query) })
	add(true, unwrapped, "rowjson Query, unwrapped", func(w io.Writer) error { return rowjson.Query(background, w, d.bare, query) })
	add(true, capture, "rowjson Capture of a Scan loop", func(w io.Writer) error {
		return rowjson.Capture(background, w, func(ctx context.Context) error { return scanRows(ctx, d.wrapped, query) })
	})

	add(pgx, handBinary, "Hand-made loop, pgx RawValues", func(w io.Writer) error { return hand.rawValues(w, d.native, query, inBinary) })
	add(pgx, handText, "Hand-made loop, pgx RawValues as text", func(w io.Writer) error { return hand.rawValues(w, d.native, query, inText) })
	add(true, handScan, "Hand-made loop, sql.RawBytes", func(w io.Writer) error { return hand.rawBytes(w, d, query) })
	add(pgx && typed != nil, collectGoccy, "pgx CollectRows, goccy", func(w io.Writer) error { return typed.collect(newGoccy(w), d.native, query) })
	add(pgx && typed != nil, collectStd, "pgx CollectRows, encoding/json", func(w io.Writer) error { return typed.collect(newStd(w), d.native, query) })
	add(pgx && typed == nil, pgxValues, "pgx Values, goccy", func(w io.Writer) error { return encodeValues(newGoccy(w), d.native, query) })
	add(typed != nil, structsGoccy, "Structs, goccy", func(w io.Writer) error { return typed.scan(newGoccy(w), d, query) })
	add(typed != nil, structsStd, "Structs, encoding/json", func(w io.Writer) error { return typed.scan(newStd(w), d, query) })
	add(true, streamGoccy, "Streaming loop, goccy", func(w io.Writer) error { return d.streamRows(w, query) })
	add(true, arraysGoccy, "Arrays, goccy", func(w io.Writer) error { return d.encodeArrays(newGoccy(w), query) })
	add(true, arraysSonic, "Arrays, sonic", func(w io.Writer) error { return d.encodeArrays(newSonic(w), query) })
	add(true, mapsStd, "Maps, encoding/json", func(w io.Writer) error { return d.encodeMaps(newStd(w), query) })
	add(true, serverSide, "The database's "+d.aggregator, func(w io.Writer) error { return copyCell(w, d.bare, aggregate) })
	return all
}

// skipRows reads the rows in the cheapest way that the driver has.
func (d *database) skipRows(query string) error {
	if d.native != nil {
		rows, _ := d.native.Query(background, query) // Err has the error
		for rows.Next() {
		}
		return rows.Err()
	}
	rows, err := d.bare.QueryContext(background, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
	}
	return rows.Err()
}

// scanRows stands for an application, which scans every row.
func scanRows(ctx context.Context, db *sql.DB, query string) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	_, targets := scanTargets(len(columns))
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
	}
	return rows.Err()
}

// copyCell writes the one cell of the result, straight from the driver's buffer.
func copyCell(w io.Writer, db *sql.DB, query string) error {
	rows, err := db.QueryContext(background, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var cell sql.RawBytes
		if err := rows.Scan(&cell); err != nil {
			return err
		}
		if _, err := w.Write(cell); err != nil {
			return err
		}
	}
	return rows.Err()
}
