// Package namedquery holds the rules for a named query's names and values, which
// the tools and the command's config file share. No error quotes a value.
package namedquery

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"math/big"
	"regexp"
	"strconv"
)

// Error is a mistake in one field of a query's definition.
type Error struct {
	Field string
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }

// name matches the names that every model provider accepts for a tool or an argument.
var name = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// CheckName checks the name of a query or of a parameter.
func CheckName(s string) error {
	if len(s) > 64 || !name.MatchString(s) {
		return errors.New("must be 1 to 64 of A-Z, a-z, 0-9, _ and -, and begin with a letter or _")
	}
	return nil
}

var types = map[string]func(json.RawMessage) (driver.Value, error){
	"string": text, "integer": integer, "number": number, "boolean": boolean,
}

// CheckType checks a parameter's type.
func CheckType(kind string) error {
	if item, isList := ItemType(kind); types[item] == nil || isList && item == "boolean" {
		return errors.New("must be string, integer, number, boolean, string[], integer[] or number[]")
	}
	return nil
}

// Value returns what is bound for an argument of a type that [CheckType] accepts.
// A number or a boolean may come in a string, as an envelope's large integers do.
func Value(kind string, argument json.RawMessage) (driver.Value, error) {
	if string(argument) == "null" {
		return nil, nil
	}
	if item, isList := ItemType(kind); isList {
		return list(item, argument)
	}
	return types[kind](argument)
}

const maxText = 1 << 20

func text(argument json.RawMessage) (driver.Value, error) {
	var s string
	switch {
	case json.Unmarshal(argument, &s) != nil:
		return nil, errors.New("must be a string")
	case len(s) > maxText:
		return nil, errors.New("is over the limit of 1 MiB")
	}
	return s, nil
}

func boolean(argument json.RawMessage) (driver.Value, error) {
	switch string(argument) {
	case `true`, `"true"`:
		return true, nil
	case `false`, `"false"`:
		return false, nil
	}
	return nil, errors.New("must be true or false")
}

// smallExponent keeps out numbers such as 1e999999999, which big.Rat would compute in full.
var smallExponent = regexp.MustCompile(`^[-.\d]+(?:[eE][-+]?\d{1,3})?$`)

// exact returns the value of a JSON number, or nil if argument is not one.
func exact(argument json.RawMessage) *big.Rat {
	var n json.Number // which also takes a number in a string
	if json.Unmarshal(argument, &n) != nil || len(n.String()) > 400 || !smallExponent.MatchString(n.String()) {
		return nil
	}
	r, _ := new(big.Rat).SetString(n.String())
	return r
}

func integer(argument json.RawMessage) (driver.Value, error) {
	r := exact(argument)
	if r == nil || !r.IsInt() || !r.Num().IsInt64() {
		return nil, errors.New("must be a whole number that fits in 64 bits")
	}
	return r.Num().Int64(), nil
}

// number refuses to round: a near value would silently match other rows.
func number(argument json.RawMessage) (driver.Value, error) {
	r := exact(argument)
	if r == nil {
		return nil, errors.New("must be a number")
	}
	f, _ := r.Float64()
	if printed, ok := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64)); !ok || printed.Cmp(r) != 0 {
		return nil, errors.New("is more than a 64-bit float can hold: use at most 15 significant digits")
	}
	return f, nil
}
