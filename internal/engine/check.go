package engine

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/rowjson/rowjson/internal/catalog"
	"github.com/rowjson/rowjson/internal/guard"
)

// Checker is an engine that can tell an operator whether a source is set up well.
// It changes nothing.
type Checker interface {
	// Check reports on the server, and on whether the account suits its use.
	Check(ctx context.Context, db *sql.DB, use Use) ([]Finding, error)
	// Prepare has the server compile a query of so many parameters, without running
	// it. role is "" unless the engine is a [RoleSetter].
	Prepare(ctx context.Context, db *sql.DB, role, query string, parameters int) error
}

// GrantReader is an engine whose grants keep things hidden, and can be read.
type GrantReader interface {
	// Exposed has a [Problem] for each way in which the account, or a role that it
	// can take, could read something hidden.
	Exposed(ctx context.Context, db *sql.DB, hidden *catalog.Hidden) ([]Finding, error)
}

// Binder is an engine that numbers its placeholders. Any other has a ? for each value.
type Binder interface {
	// Placeholders returns, for each placeholder in s, the position from 1 of the
	// value that it takes. It refuses one that takes no value by position.
	Placeholders(s guard.Statement) ([]int, error)
}

// Use is what is asked of a source's account.
type Use struct {
	Writes bool
	// Roles are those of the source's callers, with "" for a caller that has none.
	Roles []string
}

// Finding is one line of a check's report.
type Finding struct {
	Level         Level
	Subject, Text string
	Fix           []string // SQL for an administrator to run, without semicolons
}

// Level says how much a finding matters.
type Level int

// A Warning is for the operator to judge. Only a Problem fails a check.
const (
	OK Level = iota
	Warning
	Problem
)

// TLSFinding describes a connection's cipher, which is "" if it has none.
func TLSFinding(cipher string, local bool, remedy string) Finding {
	switch {
	case cipher != "":
		return Finding{Subject: "TLS", Text: cipher}
	case local:
		return Finding{Subject: "TLS", Text: "off, on a connection within one machine"}
	}
	return Finding{Level: Warning, Subject: "TLS", Text: "off, so queries and rows cross the network in the clear: " + remedy}
}

// WritesFinding describes what an account can change, given the SQL that would stop it.
func WritesFinding(use Use, writable, fix []string) Finding {
	switch {
	case use.Writes && len(writable) == 0:
		return Finding{Level: Warning, Subject: "writes", Text: "the source allows writes, but the account can change no table"}
	case len(writable) == 0:
		return Finding{Subject: "writes", Text: "the account cannot write"}
	case use.Writes:
		return Finding{Subject: "writes", Text: "the account can write to " + Some(writable)}
	}
	return Finding{Level: Problem, Subject: "writes", Text: "the source is read-only, but the account can write to " + Some(writable), Fix: fix}
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const few = 5
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
