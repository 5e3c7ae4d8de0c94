package main

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// This is what a Go programmer writes to turn any query into JSON without
// rowjson. Scan targets are reused, and conversions are picked once a column.

// columnar is the document of the contenders that write arrays.
type columnar struct {
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
}

// A scanner reads rows into values that any JSON encoder takes.
type scanner struct {
	*sql.Rows
	columns         []string
	values, targets []any
	convert         []conversion // nil where the driver's value will do
	err             error
}

type conversion func(any) (any, error)

func (d *database) scan(query string) (*scanner, error) {
	rows, err := d.bare.QueryContext(background, query) //nolint:rowserrcheck // scanner.Err checks it
	if err != nil {
		return nil, err
	}
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	s := &scanner{Rows: rows, columns: make([]string, len(types)), convert: make([]conversion, len(types))}
	s.values, s.targets = scanTargets(len(types))
	for i, t := range types {
		s.columns[i], s.convert[i] = t.Name(), conversionOf(d.engine, t.DatabaseTypeName())
	}
	return s, nil
}

func scanTargets(n int) (values, targets []any) {
	values, targets = make([]any, n), make([]any, n)
	for i := range values {
		targets[i] = &values[i]
	}
	return values, targets
}

// next leaves the next row in s.values.
func (s *scanner) next() bool {
	if !s.Next() {
		return false
	}
	s.err = s.Scan(s.targets...)
	for i, convert := range s.convert {
		if s.err == nil && convert != nil && s.values[i] != nil {
			s.values[i], s.err = convert(s.values[i])
		}
	}
	return s.err == nil
}

func (s *scanner) Err() error {
	if s.err != nil {
		return s.err
	}
	return s.Rows.Err()
}

// conversionOf keeps text from becoming base64, and JSON and arrays from becoming strings.
func conversionOf(engine, typeName string) conversion {
	switch {
	case engine != duckdbEngine && engine != sqliteEngine && (typeName == "JSON" || typeName == "JSONB"):
		return func(v any) (any, error) { return json.RawMessage(v.([]byte)), nil }
	case typeName == "_INT8":
		return parseArray[int64](pgtype.Int8ArrayOID)
	case typeName == "_TEXT":
		return parseArray[string](pgtype.TextArrayOID)
	case engine == duckdbEngine && strings.HasPrefix(typeName, "DECIMAL"):
		return func(v any) (any, error) { return v.(fmt.Stringer).String(), nil }
	case engine == mysqlEngine:
		return func(v any) (any, error) {
			if b, ok := v.([]byte); ok {
				return string(b), nil
			}
			return v, nil
		}
	}
	return nil
}

var pgTypes = pgtype.NewMap()

func parseArray[T any](oid uint32) conversion {
	plan := pgTypes.PlanScan(oid, pgtype.TextFormatCode, new([]T))
	return func(v any) (any, error) {
		var elements []T
		err := plan.Scan([]byte(v.(string)), &elements)
		return elements, err
	}
}

func (d *database) encodeMaps(e encoder, query string) error {
	s, err := d.scan(query)
	if err != nil {
		return err
	}
	defer s.Close()
	var records []map[string]any
	for s.next() {
		records = append(records, record(s.columns, s.values))
	}
	if err := s.Err(); err != nil {
		return err
	}
	return e.Encode(records)
}

func record(columns []string, values []any) map[string]any {
	m := make(map[string]any, len(columns))
	for i, name := range columns {
		m[name] = values[i]
	}
	return m
}

func (d *database) encodeArrays(e encoder, query string) error {
	s, err := d.scan(query)
	if err != nil {
		return err
	}
	defer s.Close()
	result := columnar{Columns: s.columns}
	for s.next() {
		result.Rows = append(result.Rows, slices.Clone(s.values))
	}
	if err := s.Err(); err != nil {
		return err
	}
	return e.Encode(&result)
}

// streamBuffer is kept from one query to the next, as a pool would keep it.
var streamBuffer = bufio.NewWriterSize(nil, 32<<10)

// streamRows leaves the errors of writing to Flush, which reports the first.
func (d *database) streamRows(w io.Writer, query string) error {
	s, err := d.scan(query)
	if err != nil {
		return err
	}
	defer s.Close()
	out := streamBuffer
	out.Reset(w)
	e := newGoccy(out)
	_, _ = out.WriteString(`{"columns":`)
	_ = e.Encode(&s.columns)
	_, _ = out.WriteString(`,"rows":[`)
	for separator := ""; s.next(); separator = "," {
		_, _ = out.WriteString(separator)
		if err := e.Encode(&s.values); err != nil {
			return err
		}
	}
	if err := s.Err(); err != nil {
		return err
	}
	_, _ = out.WriteString("]}")
	return out.Flush()
}

// encodeValues goes around database/sql.
func encodeValues(e encoder, conn *pgx.Conn, query string) error {
	rows, err := conn.Query(background, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	var result columnar
	var uuids []int
	for i, field := range rows.FieldDescriptions() {
		result.Columns = append(result.Columns, field.Name)
		if field.DataTypeOID == pgtype.UUIDOID {
			uuids = append(uuids, i)
		}
	}
	for rows.Next() {
		values, err := rows.Values()
		if err != nil {
			return err
		}
		for _, i := range uuids {
			if b, ok := values[i].([16]byte); ok {
				values[i] = pgtype.UUID{Bytes: b, Valid: true}.String()
			}
		}
		result.Rows = append(result.Rows, values)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return e.Encode(&result)
}
