package namedquery

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// MaxItems bounds a list, well within the number of values that every engine can bind.
const MaxItems = 1000

// List is the value of a parameter whose type ends in []. It holds no NULL.
type List []driver.Value

// ItemType returns the type of a list's items, and whether kind is that of a list.
func ItemType(kind string) (item string, isList bool) { return strings.CutSuffix(kind, "[]") }

func list(kind string, argument json.RawMessage) (driver.Value, error) {
	var quoted string
	if json.Unmarshal(argument, &quoted) == nil { // some models send a list as a string
		argument = json.RawMessage(quoted)
	}
	var items []json.RawMessage
	switch {
	case len(argument) > maxText:
		return nil, errors.New("is over the limit of 1 MiB")
	case json.Unmarshal(argument, &items) != nil || items == nil:
		return nil, fmt.Errorf("must be a list of %ss", kind)
	case len(items) > MaxItems:
		return nil, fmt.Errorf("has %d items, and the limit is %d", len(items), MaxItems)
	}
	values := make(List, len(items))
	for i, item := range items {
		var err error
		if values[i], err = Value(kind, item); values[i] == nil && err == nil {
			err = errors.New("must not be null")
		}
		if err != nil {
			return nil, fmt.Errorf("has an item, number %d, that %w", i+1, err)
		}
	}
	return values, nil
}
