package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rowjson/rowjson/internal/dberror"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/engine"
)

// report prints a check's findings as they come.
type report struct {
	counts [engine.Problem + 1]int
	err    error // the first from writing
}

var levelNames = [...]string{engine.OK: "ok", engine.Warning: "warning", engine.Problem: "problem"}

func (r *report) section(title string, findings []engine.Finding) {
	var text strings.Builder
	fmt.Fprintln(&text, title)
	for _, f := range findings {
		r.counts[f.Level]++
		fmt.Fprintf(&text, "  %-7s  %s: %s\n", levelNames[f.Level], f.Subject, dberror.Redact(strings.Join(strings.Fields(f.Text), " ")))
		for _, statement := range f.Fix {
			fmt.Fprintf(&text, "             %s;\n", statement)
		}
	}
	_, err := fmt.Println(text.String())
	r.err = cmp.Or(r.err, err)
}

func (r *report) finish() error {
	_, err := fmt.Printf("%s, %s\n", document.Count(r.counts[engine.Problem], "problem"), document.Count(r.counts[engine.Warning], "warning"))
	if err := cmp.Or(r.err, err); err != nil || r.counts[engine.Problem] == 0 {
		return failed(err)
	}
	return errReported
}
