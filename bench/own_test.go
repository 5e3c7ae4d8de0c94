package main

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
)

func TestAReadersDatabaseIsOnlyRead(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, server *dbtest.Server) {
		d, s := openNew(t, server), order{Tiny: true}.sized(medium)
		if err := d.load(s); err != nil {
			t.Fatal(err)
		}
		own := func(query string) (outcome, error) {
			return order{Job: job{d.engine, ownPart}, URL: d.url.String(), Query: query, Tiny: true}.carryOut(t.Context())
		}
		for _, query := range []string{s.query() + ";\n", s.query() + " -- all of them"} {
			result, err := own(query)
			if err != nil || result.Title != "10 columns × 30 rows" || result.of(handScan).CPU == 0 || result.of(serverSide).CPU == 0 {
				t.Errorf("%q: got %+v, %v", query, result, err)
			}
		}
		for _, query := range []string{"DELETE FROM medium", "SELECT 1; DELETE FROM medium", "DROP TABLE medium", "SELECT 1) t; DELETE FROM medium; SELECT (1"} {
			if _, err := own(query); err == nil {
				t.Errorf("%q was compared", query)
			}
		}

		readOnly, err := openReadOnly(d.url.String())
		if err != nil {
			t.Fatal(err)
		}
		defer readOnly.close()
		if _, err := readOnly.bare.Exec("DELETE FROM medium"); err == nil {
			t.Error("the connection can write")
		}
		if err := checkSameData(s, only(d.contendersOn(s, s.query()), []string{ours})); err != nil {
			t.Error(err)
		}
	})
}

func TestABadURLIsNotQuoted(t *testing.T) {
	for _, rawURL := range []string{"postgres://u:secret%zz@h/db", "oracle://u:secret@h/db", "u:secret@tcp(h)/db"} {
		if _, err := parseAddress(rawURL); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", rawURL, err)
		}
	}
}
