package main

import (
	"io"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/examples/internal/programtest"
	"github.com/rowjson/rowjson/internal/testkit/cases"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/enginetest"
)

// lostOnLibPQ are the cases with types that only drivers/postgres knows.
var lostOnLibPQ = map[string]string{
	"dates":                           `[["2024-03-05","2024-03-05T01:02:03.456789","2024-03-05T01:00:00.5Z","0000-01-02T00:00:00Z","1 day 02:00:00"]]`,
	"arrays":                          `[["{1,NULL}","{{1,2},{3,4}}","{\"NULL\",NULL,\"a,b\",\"q\\\"t\",\"\"}","{}","{1.50}"]]`,
	"types-without-a-rule":            `[[{"hex":"6d"},{"hex":"7b732c6d7d"},"[1,5)","10.0.0.0/8","<a/>"]]`,
	"array-bounds-and-delimiters":     `[["[0:1]={7,8}","{(1,1),(0,0);(2,2),(1,1)}","{\"a\\\\b\",\" \",\"{}\",\"null\"}","{01:02:00+03}"]]`,
	"array-elements-follow-the-rules": `[["{9007199254740993,1}","{0.1,NaN}","{t,NULL}","{\"\\\\xff\"}","{\"{\\\"a\\\": [1, \\\"\\\\\\\"\\\"]}\"}","{\"0044-03-15 BC\",infinity}","{\"2024-03-05 01:02:03.45\"}","{\"1800-01-01 05:53:28+05:53:28\",\"2024-03-05 05:30:00+05:30\"}"]]`,
	"other-integers":                  `[[-32768,"4294967295","12",{"hex":"3138343436373434303733373039353531363135"},-0,{"hex":"313031"},"x"]]`,
}

func runCases(t *testing.T, s *dbtest.Server, driver string, lost map[string]string) {
	subject := enginetest.On(t, s)
	subject.Driver, subject.Settings, subject.Lost, subject.NoEngine = driver, nil, lost, true
	enginetest.RunCases(t, subject)
}

func TestCasesOnLibPQ(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		runCases(t, s, "postgres", lostOnLibPQ)
		programtest.Run(t, func(w io.Writer, query string) error {
			return run(t.Context(), w, "postgres", s.NewDatabase(t).DSN, query)
		})
	}, "postgres")
}

func TestCasesOnMattn(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		lost := map[string]string{ // type names alone decide, as if cells had no type or offset of their own
			"declared-dates":               `[["2024-03-05","2024-03-05T01:02:03","0001-01-01T00:00:00","2024-03-05T01:02:03"]]`,
			"dates-keep-offsets-and-times": `[["2024-03-05T01:02:03","2024-03-05T10:00:00.5","hi",{"hex":""}]]`,
		}
		for _, c := range cases.Load(t, "errors", s.Engine) { // mattn has no SQLSTATE
			lost[c.ID] = string(envelope.SQLError)
		}
		runCases(t, s, "sqlite3", lost)
		programtest.Run(t, func(w io.Writer, query string) error {
			return run(t.Context(), w, "sqlite3", s.NewDatabase(t).DSN, query)
		})
	}, "sqlite")
}
