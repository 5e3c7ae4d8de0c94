package envelope

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"
	"unicode/utf8"
)

// cellDecoder stores cell, one JSON value, in dst, which is addressable and zero.
// cell may be a reader's buffer, so none of it is kept.
type cellDecoder func(dst reflect.Value, cell []byte) error

var (
	errNull  = errors.New("NULL needs a pointer or a sql.Null")
	errEmpty = errors.New("the cell is empty")
)

// decoderFor chooses how cells are stored in a t.
func decoderFor(t reflect.Type) cellDecoder {
	onValue, onNull := valueDecoder(t), nullDecoder(t)
	return func(dst reflect.Value, cell []byte) error {
		switch string(cell) {
		case "":
			return errEmpty
		case "null":
			return onNull(dst, cell)
		}
		return onValue(dst, cell)
	}
}

// nullDecoder refuses NULL for a type that could not tell it from zero.
func nullDecoder(t reflect.Type) cellDecoder {
	nullable := false
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		nullable = true
	case reflect.Struct: // sql.Null, and the many types that follow it
		_, nullable = t.FieldByName("Valid")
	}
	switch {
	case !nullable:
		return func(reflect.Value, []byte) error { return errNull }
	case implements[json.Unmarshaler](t):
		return decodeUnmarshaler
	}
	return func(reflect.Value, []byte) error { return nil }
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func valueDecoder(t reflect.Type) cellDecoder {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return decodeTime
	case t.PkgPath() == "database/sql" && t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid":
		value := decoderFor(t.Field(0).Type)
		return func(dst reflect.Value, cell []byte) error {
			dst.Field(1).SetBool(true)
			return value(dst.Field(0), cell)
		}
	}
	other, takesJSON := kindDecoder(t), implements[json.Unmarshaler](t)
	if takesJSON {
		other = decodeUnmarshaler
	}
	if !implements[encoding.TextUnmarshaler](t) {
		return other
	}
	// A string goes to UnmarshalText first: big.Int's UnmarshalJSON takes no quoted digits.
	return func(dst reflect.Value, cell []byte) error {
		if cell[0] != '"' && (takesJSON || !isNumber(cell)) {
			return other(dst, cell)
		}
		text, err := textOf(cell)
		if err != nil {
			return err
		}
		return dst.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(text)
	}
}

func kindDecoder(t reflect.Type) cellDecoder {
	switch t.Kind() {
	case reflect.Bool:
		return decodeBool
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return decodeInt
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return decodeUint
	case reflect.Float32, reflect.Float64:
		return decodeFloat
	case reflect.String:
		return decodeString
	case reflect.Pointer:
		elem := elemDecoder(t)
		return func(dst reflect.Value, cell []byte) error {
			dst.Set(reflect.New(t.Elem()))
			return elem()(dst.Elem(), cell)
		}
	case reflect.Slice, reflect.Array:
		if t.Elem() == reflect.TypeFor[byte]() {
			return decodeBytes
		}
		return listDecoder(t)
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return decodeAny
		}
		return decodeJSON
	}
	decode := decodeJSON
	if t.Kind() == reflect.Struct {
		decode = structDecoder(t)
	}
	return func(dst reflect.Value, cell []byte) error {
		document, err := jsonOf(cell)
		if err != nil {
			return err
		}
		return decode(dst, document)
	}
}

// elemDecoder chooses the decoder of t's elements only when one is needed. A recursive type,
// such as type tree []tree, would otherwise never end.
func elemDecoder(t reflect.Type) func() cellDecoder {
	return sync.OnceValue(func() cellDecoder { return decoderFor(t.Elem()) })
}

func listDecoder(t reflect.Type) cellDecoder {
	elem := elemDecoder(t)
	return func(dst reflect.Value, cell []byte) error {
		array, err := jsonOf(cell)
		if err != nil {
			return err
		}
		var items []json.RawMessage
		if json.Unmarshal(array, &items) != nil {
			return errors.New("it is not an array")
		}
		if err := resize(dst, len(items)); err != nil {
			return err
		}
		for i, item := range items {
			if err := elem()(dst.Index(i), item); err != nil {
				return fmt.Errorf("element %d: %w", i+1, err)
			}
		}
		return nil
	}
}

// resize gives a slice n elements, and checks that an array has them.
func resize(dst reflect.Value, n int) error {
	if dst.Kind() == reflect.Slice {
		dst.Set(reflect.MakeSlice(dst.Type(), n, n))
	} else if dst.Len() != n {
		return fmt.Errorf("its length is %d", n)
	}
	return nil
}

// jsonOf returns the JSON that cell holds. Engines without a JSON type keep it as text.
func jsonOf(cell []byte) ([]byte, error) {
	if cell[0] != '"' {
		return cell, nil
	}
	text, err := textOf(cell)
	if err == nil && !json.Valid(text) {
		err = errors.New("the text is not JSON")
	}
	return text, err
}

// decodeAny is decodeJSON with a fast path for the commonest cells.
func decodeAny(dst reflect.Value, cell []byte) error {
	switch text, err := textOf(cell); {
	case err != nil || !utf8.Valid(text):
		return decodeJSON(dst, cell)
	case isNumber(cell):
		dst.Set(reflect.ValueOf(json.Number(text)))
	default:
		dst.Set(reflect.ValueOf(string(text)))
	}
	return nil
}

func decodeJSON(dst reflect.Value, cell []byte) error {
	dec := json.NewDecoder(bytes.NewReader(cell))
	dec.UseNumber()
	return dec.Decode(dst.Addr().Interface())
}

func decodeUnmarshaler(dst reflect.Value, cell []byte) error {
	return dst.Addr().Interface().(json.Unmarshaler).UnmarshalJSON(cell)
}
