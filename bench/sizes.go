package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"

	"github.com/tiktoken-go/tokenizer"

	"github.com/rowjson/rowjson/envelope"
)

// The formats whose sizes are compared, in the order of size.Bytes and size.Tokens.
var formats = []string{"Compact", "Records", "Indented records", "TSV"}

type size struct {
	Title         string
	Bytes, Tokens []float64
}

func countSizes(_ context.Context, o order, _ *database) (result outcome, err error) {
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	if err != nil {
		return result, err
	}
	for _, s := range []shape{small, medium, wide} {
		texts, err := inEveryFormat(o.sized(s))
		if err != nil {
			return result, err
		}
		counted := size{Title: s.title}
		for _, text := range texts {
			tokens, err := codec.Count(text)
			if err != nil {
				return result, err
			}
			counted.Bytes, counted.Tokens = append(counted.Bytes, float64(len(text))), append(counted.Tokens, float64(tokens))
		}
		result.Sizes = append(result.Sizes, counted)
	}
	return result, nil
}

func inEveryFormat(s shape) ([]string, error) {
	var compact, records, indented, tsv bytes.Buffer
	held := hold(s)
	if err := cmp.Or(held.write(&compact, envelope.Compact), held.write(&records, envelope.Records)); err != nil {
		return nil, err
	}
	rows, err := rowsOf(s, compact.Bytes())
	lines := [][]string{s.names()}
	for _, row := range rows {
		line := make([]string, len(row))
		for i, cell := range row {
			if cell != nil {
				line[i] = fmt.Sprint(cell)
			}
		}
		lines = append(lines, line)
	}
	w := csv.NewWriter(&tsv)
	w.Comma = '\t'
	err = cmp.Or(err, w.WriteAll(lines), json.Indent(&indented, records.Bytes(), "", "  "))
	return []string{compact.String(), records.String(), indented.String(), tsv.String()}, err
}
