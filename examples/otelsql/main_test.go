package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"
	"testing"

	"github.com/XSAM/otelsql"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/rowjson/rowjson"
	_ "github.com/rowjson/rowjson/drivers/mysql"
	_ "github.com/rowjson/rowjson/drivers/sqlite"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

var spans = tracetest.NewInMemoryExporter()

func init() { otel.SetTracerProvider(trace.NewTracerProvider(trace.WithSyncer(spans))) }

func TestBothOrdersGiveDocumentsAndSpans(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		spans.Reset()
		var out strings.Builder
		if err := run(t.Context(), &out, s.NewDatabase(t).DSN); err != nil {
			t.Fatal(err)
		}
		const each = `{"success":true,"tool":"run_query","summary":"1 row","data":[{"columns":["ids"],"rows":[[[1,2]]]}],"errorCode":null}
{"success":true,"tool":"execute_sql","summary":"1 row","data":[{"columns":["price"],"rows":[["1.50"]],"partial":true}],"errorCode":null}
`
		if out.String() != each+each {
			t.Errorf("got\n%swant, twice\n%s", &out, each)
		}
		queries := slices.DeleteFunc(spans.GetSpans(), func(s tracetest.SpanStub) bool { return s.Name != string(otelsql.MethodConnQuery) })
		if len(queries) != 4 {
			t.Errorf("4 queries made %d spans", len(queries))
		}
	}, "postgres")
}

func TestValuesAreTheSameThroughTracing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		for _, order := range []string{"-inside", "-outside"} {
			t.Run(order, func(t *testing.T) {
				subject := enginetest.On(t, s)
				subject.Driver, subject.Settings = s.Driver+order, nil
				enginetest.RunCases(t, subject)
			})
		}
	})
}

func TestStatementsAreStoppedThroughTracing(t *testing.T) {
	otel.SetTextMapPropagator(propagation.TraceContext{}) // it gives the commenter something to add
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		enginetest.RunStopping(t, enginetest.On(t, s),
			enginetest.Stack{Name: "alone", Unwrapped: true, Build: func(d driver.Driver) driver.Driver { return otelsql.WrapDriver(d) }},
			enginetest.Stack{Name: "inside", Build: func(d driver.Driver) driver.Driver { return rowjson.Wrap(otelsql.WrapDriver(d)) }},
			enginetest.Stack{Name: "outside", Build: func(d driver.Driver) driver.Driver { return otelsql.WrapDriver(rowjson.Wrap(d)) }},
			enginetest.Stack{Name: "commenter", Build: func(d driver.Driver) driver.Driver {
				return otelsql.WrapDriver(rowjson.Wrap(d), otelsql.WithSQLCommenter(true))
			}},
		)
	})
}

// On a new MySQL connection, rowjson asks for its id before it sends the statement.
func TestCommentedStatementThatWasNeverSentIsNotInDoubt(t *testing.T) {
	otel.SetTextMapPropagator(propagation.TraceContext{})
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d, link := s.NewDatabase(t).ThroughProxy(t)
		name := "commented-" + d.Database
		sql.Register(name, otelsql.WrapDriver(d.Open(t, "mysql+json").Driver(), otelsql.WithSQLCommenter(true)))
		for _, writes := range []bool{false, true} {
			tx, err := d.Open(t, name).Begin()
			if err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancel(propagation.TraceContext{}.Extract(t.Context(),
				propagation.MapCarrier{"traceparent": "00-11111111111111111111111111111111-2222222222222222-01"}))
			held, release := link.Hold("CONNECTION_ID")
			go func() {
				<-held
				cancel()
			}()
			var out strings.Builder
			if writes {
				_ = rowjson.Exec(ctx, &out, tx, "DO 1") // the document has the verdict
			} else {
				_ = rowjson.Query(ctx, &out, tx, "SELECT 1")
			}
			release()
			_ = tx.Rollback() // its connection is lost
			if e := envelopetest.Want(t, out.String(), envelope.Canceled); e.Summary != "the call was canceled" {
				t.Errorf("with writes %v, the summary is: %s", writes, e.Summary)
			}
		}
	}, "mariadb", "mysql")
}

func init() {
	for _, name := range []string{"pgx", "mysql", "sqlite"} {
		sql.Register(name+"-inside", traced(name))
		rowjson.Register(name+"-inside", traced(name))
		for _, suffix := range []string{"", "+json", "+envelope"} {
			sql.Register(name+"-outside"+suffix, traced(name+suffix))
		}
	}
}

func traced(name string) driver.Driver {
	db, err := sql.Open(name, "")
	if err != nil {
		panic(err)
	}
	defer db.Close()
	return otelsql.WrapDriver(db.Driver())
}
