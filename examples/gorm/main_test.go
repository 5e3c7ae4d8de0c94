package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/rowjson/rowjson"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func TestGormIsCaptured(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		// The second run inspects the tables that the first made, and then repeats a unique name.
		for _, code := range []envelope.Code{"", envelope.ConstraintViolation} {
			var out strings.Builder
			err := run(t.Context(), &out, s.Driver, d.DSN)
			migration, work, _ := strings.Cut(out.String(), "\n")
			if len(envelopetest.Want(t, migration, "").Data) < 4 {
				t.Errorf("AutoMigrate's own queries are missing: %s", migration)
			}
			data := envelopetest.Want(t, work, code).Data
			if (err == nil) != (code == "") {
				t.Errorf("run returned %v", err)
			}
			if code == "" && (len(data) != 4 || envelopetest.Rows(data[2])+envelopetest.Rows(data[3]) != `[[1,"Austen"]][[1,1,"Emma"]]`) {
				t.Errorf("want two inserts and two queries: %s", work)
			}
		}
	})
}

// statements records the SQL that GORM runs.
type statements struct {
	logger.Interface
	seen *[]string
}

func (s statements) Trace(_ context.Context, _ time.Time, describe func() (string, int64), err error) {
	query, rows := describe()
	*s.seen = append(*s.seen, fmt.Sprintln(query, rows, err))
}

func TestGormDoesTheSameOnTheBareDriver(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		play := func(name string) (seen []string) {
			d.Exec(t, "DROP TABLE IF EXISTS books", "DROP TABLE IF EXISTS authors")
			db, err := open(s.Driver, d.Open(t, name))
			if err == nil {
				err = rowjson.Capture(t.Context(), io.Discard, func(ctx context.Context) error {
					db := db.Session(&gorm.Session{Context: ctx, Logger: statements{logger.Discard, &seen}})
					if err := errors.Join(migrate(db), migrate(db)); err != nil {
						return err
					}
					authors, err := publish(db)
					seen = append(seen, fmt.Sprint(authors))
					return err
				})
			}
			if err != nil {
				t.Fatal(err)
			}
			slices.Sort(seen)
			return seen
		}
		if diff := cmp.Diff(play(s.Driver), play(s.Driver+"+json")); diff != "" {
			t.Errorf("(-bare +captured):\n%s", diff)
		}
	})
}
