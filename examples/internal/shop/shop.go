// Package shop is the database, and the conversation, of the tests of the agent examples.
package shop

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

// Question is what the user asks, and Answer what the scripted model concludes.
const (
	Question = "What is row 2 called?"
	Answer   = "It is called b."
)

// Steps are the scripted model's calls of run_query, which mend a mistake, and
// how the document that answers each must begin.
var Steps = []struct{ SQL, Reply string }{
	{"SELECT nme FROM t", `{"success":false,"tool":"run_query","summary":"no such column: nme. Did you mean \"name\"?`},
	{"SELECT name FROM t WHERE id = 2", `{"success":true,"tool":"run_query","summary":"1 row","data":[{"columns":["name"],"rows":[["b"]]}],"errorCode":null}`},
}

// Arguments returns the JSON arguments of the n'th step.
func Arguments(n int) string { return `{"sql":"` + Steps[n].SQL + `"}` }

// Converse asks Question about a new SQLite database, and checks the answer and
// the replies that the model got from its tools.
func Converse(t *testing.T, ask func(db *sql.DB) (answer string, replies []string, err error)) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		d.Exec(t, cases.Table...)
		answer, replies, err := ask(d.Open(t, "sqlite+json"))
		if err != nil || answer != Answer || len(replies) != len(Steps) {
			t.Fatalf("answered %q after the replies %q: %v", answer, replies, err)
		}
		for i, reply := range replies {
			if envelopetest.Decode(t, reply); !strings.HasPrefix(reply, Steps[i].Reply) {
				t.Errorf("\n got %s\nwant %s", reply, Steps[i].Reply)
			}
		}
	}, "sqlite")
}
