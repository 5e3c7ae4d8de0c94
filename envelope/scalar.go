package envelope

import (
	"bytes"
	"encoding/hex"
	"errors"
	"reflect"
	"strconv"

	"github.com/goccy/go-json/jsontext"
)

var (
	errNotText    = errors.New("it is neither text nor a number; json.RawMessage takes any cell")
	errNotInteger = errors.New("it is not a whole number in that type's range")
	errNotFloat   = errors.New("it is not a number in that type's range")
	errNotBool    = errors.New("it is not true, false, 1 or 0")
	errRounded    = errors.New("it would be rounded")
	errNotTime    = errors.New("it is not a date or a time that the calendar has")
)

func isNumber(cell []byte) bool { return cell[0] == '-' || ('0' <= cell[0] && cell[0] <= '9') }

// textOf returns a string's contents or a number's digits, which may alias cell.
func textOf(cell []byte) ([]byte, error) {
	switch {
	case isNumber(cell):
		return cell, nil
	case cell[0] != '"' || len(cell) < 2:
		return nil, errNotText
	case bytes.IndexByte(cell, '\\') < 0:
		return cell[1 : len(cell)-1], nil
	}
	return jsontext.AppendUnquote(nil, cell)
}

// bytesOf is textOf for a cell that may also be {"hex":"ff00"}.
func bytesOf(cell []byte) ([]byte, error) {
	if cell[0] != '{' {
		return textOf(cell)
	}
	if bytes.ContainsAny(cell, " \n") { // the document was indented on its way
		cell, _ = jsontext.AppendFormat(nil, cell)
	}
	digits, opens := bytes.CutPrefix(cell, []byte(`{"hex":"`))
	digits, closes := bytes.CutSuffix(digits, []byte(`"}`))
	if !opens || !closes {
		return nil, errNotText
	}
	return hex.AppendDecode(nil, digits)
}

func decodeString(dst reflect.Value, cell []byte) error {
	text, err := bytesOf(cell)
	dst.SetString(string(text))
	return err
}

func decodeBytes(dst reflect.Value, cell []byte) error {
	b, err := bytesOf(cell)
	if err == nil {
		err = resize(dst, len(b))
	}
	copy(dst.Bytes(), b)
	return err
}

// decodeBool also takes the integers in which MySQL and SQLite keep booleans, and a BIT(1).
func decodeBool(dst reflect.Value, cell []byte) error {
	if cell[0] == '"' || cell[0] == '{' {
		if cell, _ = bytesOf(cell); len(cell) != 1 {
			return errNotBool
		}
	}
	switch string(cell) {
	case "true", "1", "\x01":
		dst.SetBool(true)
	case "false", "0", "\x00":
	default:
		return errNotBool
	}
	return nil
}

// integerOf returns cell's digits, without a fraction that is all zeros.
func integerOf(cell []byte) []byte {
	text, _ := textOf(cell) // any other cell fails to parse
	if point := bytes.IndexByte(text, '.'); point >= 0 && len(bytes.TrimLeft(text[point+1:], "0")) == 0 {
		return text[:point]
	}
	return text
}

func decodeInt(dst reflect.Value, cell []byte) error {
	n, err := strconv.ParseInt(string(integerOf(cell)), 10, 64)
	if err != nil || dst.OverflowInt(n) {
		return errNotInteger
	}
	dst.SetInt(n)
	return nil
}

func decodeUint(dst reflect.Value, cell []byte) error {
	n, err := strconv.ParseUint(string(integerOf(cell)), 10, 64)
	if err != nil || dst.OverflowUint(n) {
		return errNotInteger
	}
	dst.SetUint(n)
	return nil
}

// decodeFloat stores the nearest float, as an average has more digits than any can hold.
func decodeFloat(dst reflect.Value, cell []byte) error {
	text, _ := textOf(cell) // any other cell fails to parse
	f, err := strconv.ParseFloat(string(text), dst.Type().Bits())
	if err != nil {
		return errNotFloat
	}
	dst.SetFloat(f)
	return nil
}
