package main

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/examples/internal/programtest"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
)

func TestConformance(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		subject := enginetest.On(t, s)
		subject.Driver, subject.Settings = "postgres", nil
		enginetest.Run(t, subject)
		enginetest.RunPostgresSession(t, subject)
		programtest.Run(t, func(w io.Writer, query string) error { return run(t.Context(), w, s.SharedDatabase().DSN, query) })
	}, "postgres")
}

func TestCancelDuringTheLookUpOfTypesKeepsTheConnection(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d, link := s.SharedDatabase().ThroughProxy(t)
		db := d.Open(t, "postgres+json")
		db.SetMaxOpenConns(1)
		if _, err := db.Exec("CREATE TEMP TABLE mine (n int)"); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		held, release := link.Hold("typdelim")
		go func() {
			<-held
			cancel()
			release()
		}()
		if err := rowjson.Query(ctx, io.Discard, db, "SELECT 1"); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want a cancel", err)
		}
		if err := rowjson.Query(t.Context(), io.Discard, db, "TABLE mine"); err != nil {
			t.Errorf("the next query failed: %v", err)
		}
	}, "postgres")
}
