package envelope

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/rowjson/rowjson/internal/recordkey"
)

// Decode returns one T, which must be a struct, for each of r's rows. Check
// [Envelope.Err] first: a failed document may hold only some of the rows.
//
// A column goes to the field of the same JSON name, by the rules of encoding/json.
// A repeated column is named as in a record: id, id_2. Columns without a field are
// skipped, and fields without a column stay zero.
//
// Nothing is rounded. A cell that does not fit is an error, which names its column
// and its row, counted from 1.
//
//	Field                     Cell
//	integer                   a whole number, or a string of its digits
//	float                     a number or decimal that keeps every digit; "NaN", "Infinity", "-Infinity"
//	bool                      true, false, 1 or 0
//	string                    a string, a number's digits, or the bytes of {"hex":...}
//	[]byte                    {"hex":...}, or a string's bytes
//	time.Time                 a date, timestamp or instant; UTC if it has no zone
//	encoding.TextUnmarshaler  a string or a number, such as a decimal
//	json.Unmarshaler          any other cell, as it is
//	slice                     an array, each element by these rules
//	struct, map               JSON, or a string that holds JSON, by encoding/json
//	any                       any cell, with numbers as json.Number
//	pointer, sql.Null         NULL, or what the type within takes
//
// NULL also fits a slice, a map and an interface.
func Decode[T any](r Result) ([]T, error) {
	plan, err := planRows(reflect.TypeFor[T](), r.Columns)
	if err != nil {
		return nil, err
	}
	list := make([]T, len(r.Rows))
	for i, row := range r.Rows {
		if len(row) != len(plan) {
			return nil, plan.wrongWidth(i + 1)
		}
		dst := reflect.ValueOf(&list[i]).Elem()
		for j, cell := range row {
			if err := plan[j].set(dst, cell, i+1); err != nil {
				return nil, err
			}
		}
	}
	return list, nil
}

// rowPlan says where each column's cells go.
type rowPlan []columnPlan

type columnPlan struct {
	key    string
	quoted string // key as a record spells it
	field  []int  // as for FieldByIndex, and nil if the column has no field
	decode cellDecoder
}

func planRows(t reflect.Type, columns []string) (rowPlan, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("envelope: rows decode into a struct, and %v is not one", t)
	}
	fields, keys := fieldsOf(t), recordkey.For(columns)
	plan := make(rowPlan, len(keys))
	for i, key := range keys {
		quoted, _ := jsontext.AppendQuote(nil, key) // which fails only on invalid UTF-8, and keys have none
		plan[i].key, plan[i].quoted = key, string(quoted)
	}
	// Exact names go first, so that a column "ID" does not take the field of "id".
	matched := false
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for i, key := range keys {
			j := slices.IndexFunc(fields, func(f field) bool { return same(f.name, key) })
			if j < 0 || plan[i].field != nil {
				continue
			}
			if fields[j].ambiguous {
				return nil, fmt.Errorf("envelope: column %q matches several fields of %v", key, t)
			}
			if !settable(t, fields[j].index) {
				return nil, fmt.Errorf("envelope: column %q matches a field of %v that cannot be set, as an embedded type is not exported", key, t)
			}
			plan[i].field, plan[i].decode = fields[j].index, decoderFor(t.FieldByIndex(fields[j].index).Type)
			fields, matched = slices.Delete(fields, j, j+1), true
		}
	}
	if !matched && len(columns) > 0 {
		return nil, fmt.Errorf("envelope: no exported field of %v has the JSON name of one of the columns %q", t, columns)
	}
	return plan, nil
}

// set stores cell, which is from the n'th row, in its field of row.
func (c *columnPlan) set(row reflect.Value, cell []byte, n int) error {
	if c.field == nil {
		return nil
	}
	dst := row
	for _, i := range c.field {
		if dst.Kind() == reflect.Pointer { // to an embedded struct
			if dst.IsNil() {
				dst.Set(reflect.New(dst.Type().Elem()))
			}
			dst = dst.Elem()
		}
		dst = dst.Field(i)
	}
	if err := c.decode(dst, cell); err != nil {
		return fmt.Errorf("envelope: row %d, column %q: %.60s does not fit %v: %w", n, c.key, cell, dst.Type(), err)
	}
	return nil
}

func (p rowPlan) wrongWidth(n int) error {
	return fmt.Errorf("envelope: row %d does not have one cell for each of the %d columns", n, len(p))
}
