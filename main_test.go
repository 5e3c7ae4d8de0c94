package rowjson_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/postgres"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("not UTC", -(3*3600 + 1800))
	goleak.VerifyTestMain(m)
}

// eachDB runs fn on a database that holds the table t, for each server and each
// suffix of the driver's name.
func eachDB(t *testing.T, suffixes []string, fn func(*testing.T, *dbtest.Database, *sql.DB), engines ...string) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		for _, suffix := range suffixes {
			t.Run(s.Driver+suffix, func(t *testing.T) {
				d := s.NewDatabase(t)
				d.Exec(t, cases.Table...)
				db := d.Open(t, s.Driver+suffix)
				fn(t, d, db)
				dbtest.Eventually(t, "every connection is back in the pool", func() bool { return db.Stats().InUse == 0 })
			})
		}
	}, engines...)
}

var (
	wrappedOrNot = []string{"", "+json"}
	wrapped      = []string{"+json"}
)

// written returns what write wrote, after checking that it is one valid
// document which agrees with the error that write returned.
func written(t envelopetest.T, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	err := write(&out)
	e := envelopetest.Decode(t, out.String())
	failure, _ := errors.AsType[*envelope.Error](err)
	switch {
	case !strings.HasSuffix(out.String(), "}\n"):
		t.Fatalf("the document does not end with one newline")
	case e.Success != (err == nil), err != nil && (failure == nil || failure.Code != e.ErrorCode || failure.Summary != e.Summary):
		t.Fatalf("returned %v, but wrote %s: %s", err, e.ErrorCode, e.Summary)
	}
	return out.String()
}

func queried(t envelopetest.T, ctx context.Context, o rowjson.Options, q rowjson.Querier, query string, args ...any) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return streamer(t, o).Query(ctx, w, q, query, args...) })
}

func streamer(t envelopetest.T, o rowjson.Options) *rowjson.Streamer {
	t.Helper()
	s, err := rowjson.New(o)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return s
}

// readAll reads every row of every result set as an application would.
func readAll(rows *sql.Rows, err error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() || rows.NextResultSet() {
	}
	return rows.Err()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
