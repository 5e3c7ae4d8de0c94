package agent

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// Exposed follows a view only where the account may see its definition.
func (inspector) Exposed(ctx context.Context, db *sql.DB, hidden *catalog.Hidden) (findings []agent.Finding, err error) {
	var reported []string         // what the account alone can read, which each role would repeat
	var unseen, showView []string // the views whose definitions are out of sight, and the SQL that shows them
	err = eachRole(ctx, db, func(rights rights) error {
		r, err := readReadable(ctx, rights.conn, hidden)
		if err != nil {
			return err
		}
		var found []string
		kept := map[qualifiedName][]string{} // the columns that may stay readable, of each table that shows too much
		for _, table := range r.tables {
			view, isView := r.views[table]
			switch what, rest := r.exposure(table); {
			case what != "" && !slices.Contains(reported, what):
				found, kept[table] = append(found, what), rest
			case what == "" && isView && view.definition == "" && !view.asInvoker && !table.system() && !slices.Contains(unseen, table.sql()):
				unseen, showView = append(unseen, table.sql()), append(showView, "GRANT SHOW VIEW ON "+table.sql()+" TO "+rights.grants[0].grantee)
			}
		}
		switch {
		case found == nil:
		case rights.role == "":
			reported = found
			findings = append(findings, agent.Finding{Level: agent.Problem, Subject: "hidden", Text: "the account can read " + agent.Some(found), Fix: r.regrant(rights.grants, kept)})
		default:
			findings = append(findings, agent.Finding{Level: agent.Problem, Subject: "hidden", Text: "the role " + rights.role + " can read " + agent.Some(found), Fix: []string{rights.revokeRole}})
		}
		return nil
	})
	if unseen != nil {
		findings = append(findings, agent.Finding{Level: agent.Warning, Subject: "hidden", Text: "what these views read cannot be seen: " + agent.Some(unseen), Fix: showView})
	}
	return findings, err
}

// regrant replaces each grant that reaches too far with grants on the rest of what it covered.
func (r *readable) regrant(grants []grant, kept map[qualifiedName][]string) []string {
	var revokes, regrants []string
	for _, g := range grants {
		if len(g.among("SELECT")) == 0 {
			continue
		}
		var again []string
		tooFar := false
		for _, table := range r.tables {
			rest, exposed := kept[table]
			switch covered := g.covers(table.schema, table.name); {
			case !covered:
			case exposed && rest == nil:
				tooFar = true
			case exposed:
				tooFar, again = true, append(again, "GRANT SELECT ("+strings.Join(rest, ", ")+") ON "+table.sql()+" TO "+g.grantee)
			case !table.system():
				again = append(again, "GRANT SELECT ON "+table.sql()+" TO "+g.grantee)
			}
		}
		if tooFar {
			revokes, regrants = append(revokes, g.revoke("SELECT")), append(regrants, again...)
		}
	}
	slices.Sort(regrants)
	return append(revokes, slices.Compact(regrants)...)
}
