package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/bytedance/sonic"
	goccy "github.com/goccy/go-json"

	"github.com/rowjson/rowjson/envelope"
)

var decoded = shape{"decoded", "10 columns × 10,000 rows", orders[:10], 10_000}

// compareDecoders is the client's side: from a reader with an envelope to structs.
// The rivals are given records, as they cannot put compact rows into a struct.
func compareDecoders(ctx context.Context, o order, _ *database) (outcome, error) {
	type row = plainOrder[time.Time]
	s := o.sized(decoded)
	var compact, keyed bytes.Buffer
	held := hold(s)
	if err := cmp.Or(held.write(&compact, envelope.Compact), held.write(&keyed, envelope.Records)); err != nil {
		return outcome{}, err
	}
	stream := func(document []byte) func() ([]row, error) {
		return func() (all []row, _ error) {
			for r, err := range envelope.DecodeStream[row](bytes.NewReader(document)) {
				if err != nil {
					return nil, err
				}
				all = append(all, r)
			}
			return all, nil
		}
	}
	atOnce := func(decode func(io.Reader, any) error) func() ([]row, error) {
		return func() ([]row, error) {
			var e struct{ Data [1]struct{ Rows []row } }
			err := decode(bytes.NewReader(keyed.Bytes()), &e)
			return e.Data[0].Rows, err
		}
	}
	var all []contender
	for _, decoder := range []struct {
		name, title string
		decode      func() ([]row, error)
	}{
		{ours, "DecodeStream", stream(compact.Bytes())},
		{records, "DecodeStream, records", stream(keyed.Bytes())},
		{structsGoccy, "Records, goccy", atOnce(func(r io.Reader, v any) error { return goccy.NewDecoder(r).Decode(v) })},
		{structsSonic, "Records, sonic", atOnce(func(r io.Reader, v any) error { return sonic.ConfigDefault.NewDecoder(r).Decode(v) })},
		{structsStd, "Records, encoding/json", atOnce(func(r io.Reader, v any) error { return json.NewDecoder(r).Decode(v) })},
	} {
		again := contender{decoder.name, decoder.title, func(w io.Writer) error {
			rows, err := decoder.decode()
			return cmp.Or(err, newStd(w).Encode(rows))
		}}
		if err := checkSameData(s, []contender{again}); err != nil {
			return outcome{}, err
		}
		all = append(all, contender{decoder.name, decoder.title, func(io.Writer) error {
			_, err := decoder.decode()
			return err
		}})
	}
	result, err := o.interleave(ctx, race{title: s.title, contenders: all})
	result.On = "Decoding into structs"
	return result, err
}
