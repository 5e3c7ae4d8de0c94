package main

import (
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
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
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
