package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
)

// ownPart is the job on a reader's own database and query.
const ownPart = "own"

func compareOwn(ctx context.Context, s settings) error {
	rawURL := cmp.Or(s.db, os.Getenv("ROWJSON_DB"))
	if rawURL == "" || s.query == "" {
		return errors.New("give both -db and -query")
	}
	a, err := parseAddress(rawURL)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "rowjson-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	o := order{Job: job{a.engine, ownPart}, URL: rawURL, Query: s.query, Contenders: s.contenders, Tiny: s.tiny, Profiles: s.profiles}
	program, err := programsIn(ctx, dir, s.nextGo).of(o.Job)
	if err != nil {
		return err
	}
	o.Until = time.Now().Add(s.time / 20)
	result, err := delegate(ctx, program, o)
	if err != nil {
		return err
	}
	result.Job = o.Job
	fmt.Print(machine(), "\n", result.table())
	return nil
}

// compareOwnQuery runs the query only if the tools take it as read-only, and then only
// on a connection that cannot write.
func compareOwnQuery(ctx context.Context, o order) (outcome, error) {
	d, err := openReadOnly(o.URL)
	if err != nil {
		return outcome{}, err
	}
	defer d.close()
	query := strings.TrimRight(o.Query, "; \t\r\n")
	if err := checkReadOnly(ctx, d, query); err != nil {
		return outcome{}, err
	}
	var out bytes.Buffer
	if err := only(d.contenders(nil, query, nil), []string{ours})[0].run(&out); err != nil {
		return outcome{}, err
	}
	var answer struct{ Data [1]ownResult }
	if err := json.Unmarshal(out.Bytes(), &answer); err != nil {
		return outcome{}, err
	}
	columns, rows := answer.Data[0].Columns, len(answer.Data[0].Rows)

	// The rivals know only common types, and some of them make JSON of nothing else.
	var able []contender
	for _, c := range only(d.contenders(columns, query, nil), o.Contenders) {
		if err := checkWritesJSON(c, rows); err != nil {
			fmt.Fprintf(os.Stderr, "Left out: %s: %v\n", c.title, err)
			continue
		}
		able = append(able, c)
	}
	result, err := o.interleave(ctx, race{title: document.Count(len(columns), "column") + " × " + document.Count(rows, "row"), contenders: able})
	result.On = d.title
	return result, err
}

// ownResult is as much of a result as it takes to count its rows.
type ownResult struct {
	Columns []string
	Rows    []json.RawMessage
}

func openReadOnly(rawURL string) (*database, error) {
	a, err := parseAddress(rawURL)
	if err != nil {
		return nil, err
	}
	switch a.engine {
	case postgresEngine: // A SET would reach the other clients of a pooler.
		return open(a.withParameter("default_transaction_read_only", "on"))
	case sqliteEngine:
		return open(a.withParameter("mode", "ro"))
	case duckdbEngine:
		return open(a.withParameter("access_mode", "read_only"))
	}
	d, err := open(rawURL)
	if err != nil {
		return nil, err
	}
	_, err = d.bare.Exec("SET SESSION TRANSACTION READ ONLY")
	return d, err
}

// checkReadOnly has run_query judge the query, since a read-only connection lets some writes through.
func checkReadOnly(ctx context.Context, d *database, query string) error {
	pool, err := d.pool()
	if err != nil {
		return err
	}
	defer pool.Close()
	box, err := newToolbox(pool, nil)
	if err != nil {
		return err
	}
	input, _ := json.Marshal(map[string]string{"sql": query}) // strings always encode
	_, err = box["run_query"].Run(ctx, string(input))
	if failure, ok := errors.AsType[*envelope.Error](err); ok && failure.Code == envelope.ResultTooLarge {
		return nil
	}
	return err
}

// checkWritesJSON fails unless c writes valid JSON with this many rows.
func checkWritesJSON(c contender, rows int) error {
	var out bytes.Buffer
	if err := c.run(&out); err != nil || !isRival(c.name) {
		return err
	}
	var result ownResult
	var into any = &result.Rows
	if bytes.HasPrefix(out.Bytes(), []byte("{")) {
		into = &result
	}
	if err := json.Unmarshal(out.Bytes(), into); err != nil {
		return fmt.Errorf("its output is not JSON: %w", err)
	}
	if len(result.Rows) != rows {
		return fmt.Errorf("it wrote %d rows, and rowjson %d", len(result.Rows), rows)
	}
	return nil
}
