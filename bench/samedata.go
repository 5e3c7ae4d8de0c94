package main

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"time"

	goccy "github.com/goccy/go-json"
)

// checkSameData fails unless each contender writes the very rows that s draws,
// in any order. Only spelling may differ: see meaning.
func checkSameData(s shape, contenders []contender) error {
	_, err := withSameData(s, contenders)
	return err
}

// withSameData returns the contenders that pass checkSameData, and the faults of the others.
func withSameData(s shape, contenders []contender) (right []contender, wrong error) {
	want := make([]uint64, s.rows)
	for i := range want {
		want[i] = fingerprint(s, s.row(i+1))
	}
	checked := map[uint64]bool{} // several contenders write the same bytes
	for _, c := range contenders {
		if c.name == floor {
			right = append(right, c)
			continue
		}
		var out bytes.Buffer
		err := c.run(&out)
		if hash := maphash.Bytes(seed, out.Bytes()); err == nil && !checked[hash] {
			err = compare(s, out.Bytes(), slices.Clone(want))
			checked[hash] = err == nil
		}
		if err != nil {
			wrong = errors.Join(wrong, fmt.Errorf("%s on %s: %w", c.title, s.title, err))
			continue
		}
		right = append(right, c)
	}
	return right, wrong
}

// compare crosses off in want each row that the document has.
func compare(s shape, document []byte, want []uint64) error {
	rows, err := rowsOf(s, document)
	if err != nil {
		return err
	}
	if len(rows) != s.rows {
		return fmt.Errorf("got %d rows, want %d", len(rows), s.rows)
	}
	for _, row := range rows {
		if len(row) != len(s.columns) {
			return fmt.Errorf("the row %v does not have %d cells", row, len(s.columns))
		}
		id, _ := strconv.Atoi(fmt.Sprint(row[0]))
		if id < 1 || id > s.rows || want[id-1] != fingerprint(s, row) {
			return fmt.Errorf("a row is wrong or repeated:\n got %.999s\nwant %.999s", fmt.Sprint(row), fmt.Sprint(s.row(id)))
		}
		want[id-1] = 0
	}
	return nil
}

// rowsOf finds the rows in an envelope, in columns and rows, or in a bare array.
func rowsOf(s shape, document []byte) ([][]any, error) {
	var tree any
	decoder := goccy.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	object, _ := tree.(map[string]any)
	if data, _ := object["data"].([]any); len(data) == 1 {
		object, _ = data[0].(map[string]any)
	}
	if object != nil {
		if tree = object["rows"]; fmt.Sprint(object["columns"]) != fmt.Sprint(s.names()) {
			return nil, fmt.Errorf("the columns are %v", object["columns"])
		}
	}
	list, _ := tree.([]any)
	rows := make([][]any, len(list))
	for i, row := range list {
		rows[i], _ = row.([]any)
		record, _ := row.(map[string]any)
		for _, c := range s.columns {
			if v, ok := record[c.name]; ok {
				rows[i] = append(rows[i], v)
			}
		}
	}
	return rows, nil
}

var seed = maphash.MakeSeed()

func fingerprint(s shape, row []any) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	for i, c := range s.columns {
		maphash.WriteComparable(&h, meaning(c.kind, row[i]))
	}
	return h.Sum64()
}

// meaning returns one comparable value for all the spellings of a drawn value: a
// decimal as a string or a number, a boolean as 0 or 1, a time in any ISO layout
// and zone, and JSON embedded or in a string.
func meaning(k kind, v any) any {
	spelling, isString := v.(string)
	if n, ok := v.(json.Number); ok {
		spelling = string(n)
	}
	switch {
	case v == nil:
		return nil
	case k.nested():
		return nestedMeaning(v)
	case k == boolean && (spelling == "0" || spelling == "1"):
		return spelling == "1"
	case k == decimal || k == double && !isString:
		if f, err := strconv.ParseFloat(spelling, 64); err == nil {
			return f // no drawn decimal has more digits than a float64 tells apart
		}
	case (k == bigint || k == integer) && !isString:
		if n, err := strconv.ParseInt(spelling, 10, 64); err == nil {
			return n
		}
	case k == timestamp || k == date:
		return timeMeaning(v, spelling)
	case k == wideDecimal && strings.Contains(spelling, "."):
		return strings.TrimRight(spelling, "0")
	case k == interval && spelling != "":
		return intervalMeaning(spelling)
	case k == blob:
		return blobMeaning(v, spelling)
	}
	switch v.(type) {
	case []any, map[string]any:
		return fmt.Errorf("not a single value: %v", v) // equal to nothing else
	}
	return v
}

func timeMeaning(v any, spelling string) any {
	if t, ok := v.(time.Time); ok {
		return t.UTC()
	}
	iso := strings.Replace(spelling, " ", "T", 1)
	if _, clock, ok := strings.Cut(iso, "T"); !ok {
		iso += "T00:00:00Z"
	} else if !strings.ContainsAny(clock, "Z+-") {
		iso += "Z"
	}
	if t, err := time.Parse(time.RFC3339, iso); err == nil {
		return t.UTC()
	}
	return spelling
}

// intervalMeaning reads 01:02:03.4, or a number of nanoseconds.
func intervalMeaning(spelling string) any {
	units := spelling + "ns"
	if parts := strings.Split(spelling, ":"); len(parts) == 3 {
		units = parts[0] + "h" + parts[1] + "m" + parts[2] + "s"
	}
	if d, err := time.ParseDuration(units); err == nil {
		return d
	}
	return spelling
}

// blobMeaning is the hex digits of bytes that are in hex or in base64.
func blobMeaning(v any, spelling string) any {
	if b, ok := v.([]byte); ok {
		return hex.EncodeToString(b)
	}
	if object, ok := v.(map[string]any); ok {
		return fmt.Sprint(object["hex"])
	}
	if b, err := base64.StdEncoding.DecodeString(spelling); err == nil && strings.HasSuffix(spelling, "=") {
		return hex.EncodeToString(b)
	}
	return strings.TrimPrefix(spelling, `\x`)
}

// nestedMeaning sorts the keys and evens out the numbers.
func nestedMeaning(v any) string {
	encoded, _ := json.Marshal(v)
	if s, ok := v.(string); ok {
		encoded = []byte(s)
	}
	var tree any
	if err := json.Unmarshal(encoded, &tree); err != nil {
		return err.Error()
	}
	encoded, _ = json.Marshal(tree)
	return string(encoded)
}
