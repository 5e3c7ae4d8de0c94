package envelope

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// structDecoder stores an object in a t. The object may come from a JSON column or from
// nested columns, and nothing shows which. So a member may be written as encoding/json
// writes it, or as a cell is written, such as a large integer in quotes or a bare date.
func structDecoder(t reflect.Type) cellDecoder {
	if slices.ContainsFunc(fieldsOf(t), func(f field) bool { return f.quoted }) {
		return decodeJSON // only encoding/json knows that option
	}
	var (
		planned  []string // the keys of the previous object, which the next one usually has too
		fields   [][]int
		decoders []cellDecoder
	)
	return func(dst reflect.Value, object []byte) (err error) {
		if object = bytes.TrimSpace(object); object[0] != '{' {
			return decodeJSON(dst, object)
		}
		keys, values := members(object)
		if !slices.Equal(keys, planned) {
			planned = nil
			if fields, err = matchFields(t, keys); err != nil {
				return err
			}
			planned, decoders = keys, make([]cellDecoder, len(keys))
		}
		for i, field := range fields {
			if field == nil {
				continue
			}
			if decoders[i] == nil {
				decoders[i] = memberDecoder(t.FieldByIndex(field).Type)
			}
			if err := decoders[i](fieldAt(dst, field), values[i]); err != nil {
				return fmt.Errorf("member %q: %w", keys[i], err)
			}
		}
		return nil
	}
}

// memberDecoder tries the rules for a cell and those of encoding/json. Where both could
// succeed with different results, encoding/json goes first.
func memberDecoder(t reflect.Type) cellDecoder {
	first, second := decoderFor(t), cellDecoder(decodeJSON)
	if hasOwnJSON(t) {
		first, second = second, first
	}
	return func(dst reflect.Value, value []byte) error {
		err := first(dst, value)
		if err == nil {
			return nil
		}
		dst.SetZero()
		if other := second(dst, value); other != nil {
			return errors.Join(err, other)
		}
		return nil
	}
}

// hasOwnJSON reports whether t is, or is a list of, bytes or a type that unmarshals itself.
func hasOwnJSON(t reflect.Type) bool {
	for seen := []reflect.Type{}; !slices.Contains(seen, t); seen, t = append(seen, t), t.Elem() {
		switch k := t.Kind(); {
		case implements[json.Unmarshaler](t), k == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
			return true
		case k != reflect.Pointer && k != reflect.Slice && k != reflect.Array:
			return false
		}
	}
	return false
}

// members splits a valid JSON object. The values alias it.
func members(object []byte) (keys []string, values []json.RawMessage) {
	dec := newDecoder(bytes.NewBuffer(object))
	_, _ = dec.ReadToken() // the brace
	for dec.PeekKind() == '"' {
		key, _ := dec.ReadToken()
		keys = append(keys, key.String())
		value, _ := dec.ReadValue()
		end := int(dec.InputOffset())
		values = append(values, object[end-len(value):end:end])
	}
	return keys, values
}
