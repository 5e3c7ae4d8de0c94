package tools

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/dberror"
)

// hiddenCheckLifetime is how long a new way to read something hidden, such as a view, can go
// unnoticed. A grant on a hidden thing itself is seen at once, by the engine's session.
const hiddenCheckLifetime = time.Minute

const runCheck = "Its operator can run `rowjson check` to see why."

// hiddenCheck remembers that a source's hidden things were found, and cannot be read.
type hiddenCheck struct {
	turn   chan struct{} // a lock that a call can stop waiting for
	passed stamp
	names  []catalog.ColumnName
}

// checkHidden fails unless the source hides what its operator meant it to. It returns
// the tables and columns that are hidden.
func (s *source) checkHidden(ctx context.Context) ([]catalog.ColumnName, error) {
	h := s.hiddenCheck
	if h == nil {
		return nil, nil
	}
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	version, err := s.embeddedVersion(ctx)
	if err != nil {
		return nil, s.unchecked(ctx, err)
	}
	if h.passed.current(version) {
		return h.names, nil
	}
	began := newStamp(version, hiddenCheckLifetime)
	if err := s.checkGrants(ctx); err != nil {
		return nil, err
	}
	names, err := s.findHidden(ctx)
	if err != nil {
		return nil, err
	}
	h.passed, h.names = began, names
	return names, nil
}

// embeddedVersion returns the version of an embedded database's catalog, so that a call notices
// at once that a hidden column was renamed. On a server that would cost a round trip, and is
// not needed: a renamed column keeps its grants.
func (s *source) embeddedVersion(ctx context.Context) (string, error) {
	if !s.embedded() {
		return "", nil
	}
	reader := s.agent.Catalog()
	schemas, err := reader.Schemas(ctx, s.DB, "")
	if err != nil {
		return "", err
	}
	return catalog.Version(ctx, reader, s.DB, mapped(schemas, schemaName))
}

func (s *source) checkGrants(ctx context.Context) error {
	if s.agent.Grants == nil {
		return nil
	}
	findings, err := s.agent.Grants.Exposed(ctx, s.DB, s.hidden)
	if err != nil {
		return s.unchecked(ctx, err)
	}
	if slices.ContainsFunc(findings, func(f agent.Finding) bool { return f.Level == agent.Problem }) {
		return s.exposed()
	}
	return nil
}

// findHidden returns the tables and columns that are hidden. It fails if a pattern without *
// matches nothing, since what the operator meant by it is then readable.
func (s *source) findHidden(ctx context.Context) (names []catalog.ColumnName, err error) {
	if s.agent.EachColumn == nil {
		return nil, nil
	}
	columns, err := s.agent.HiddenColumns(ctx, s.DB, s.hidden)
	if err != nil {
		return nil, s.unchecked(ctx, err)
	}
	unmatched := slices.DeleteFunc(s.hidden.Unmatched(columns), func(pattern string) bool { return strings.Contains(pattern, "*") })
	if len(unmatched) > 0 {
		return nil, fail(envelope.PermissionDenied, "datasource %q is not served, because it is set to hide %s, which matches nothing. Its operator has to correct or remove that.",
			s.Name, choices(unmatched))
	}
	seen := map[catalog.ColumnName]bool{}
	for _, name := range columns {
		if s.hidden.Table(name.Schema, name.Table) {
			name.Column = ""
		}
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names, nil
}

// exposed is the failure of a source whose account can read something hidden. It does not say what.
func (s *source) exposed() error {
	return fail(envelope.PermissionDenied, "datasource %q is not served, because %v. %s", s.Name, agent.ErrExposed, runCheck)
}

func (s *source) unchecked(ctx context.Context, err error) error {
	failure := dberror.Failure(ctx, agent.OwnFailure("check what is hidden", err))
	return fail(failure.Code, "datasource %q is not served until what it hides has been checked: %s", s.Name, dberror.Sentences(failure.Summary, runCheck))
}
