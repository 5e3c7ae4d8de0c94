package agent

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// relationsQuery gives each table and view as JSON, with the grants that reach the
// account or one of its roles.
//
// pg_depend has the columns that a view names. A whole row, as in to_json(t), shows
// only in the stored query tree: as column 0, which its bitmap numbers 7.
const relationsQuery = `WITH ` + ownRoles + `
	SELECT json_build_object(
		'oid', v.oid::bigint, 'schema', n.nspname, 'name', v.relname, 'sql', v.oid::regclass::text,
		'materialized', v.relkind = 'm', 'asInvoker', ` + asInvoker + `,
		'owned', v.relowner IN (SELECT oid FROM own),
		'reachable', n.oid IN (SELECT s.oid FROM pg_namespace s, own WHERE s.nspowner = own.oid OR has_schema_privilege(own.oid, s.oid, 'USAGE')),
		'columns', (SELECT json_agg(json_build_object('number', attnum, 'name', attname, 'sql', quote_ident(attname)) ORDER BY attnum)
			FROM pg_attribute WHERE attrelid = v.oid AND attnum > 0 AND NOT attisdropped),
		'grants', (SELECT json_agg(json_build_object('column', held.number, 'grantee', ` + granteeName + `) ORDER BY a.grantee)
			FROM (SELECT 0, v.relacl UNION ALL SELECT attnum, attacl FROM pg_attribute WHERE attrelid = v.oid AND attnum > 0 AND attacl IS NOT NULL AND NOT attisdropped) held(number, acl), aclexplode(held.acl) a
			WHERE privilege_type = 'SELECT' AND a.grantee <> v.relowner AND (a.grantee = 0 OR a.grantee IN (SELECT oid FROM own))),
		'parents', (SELECT json_agg(inhparent::bigint) FROM pg_inherits WHERE inhrelid = v.oid),
		'reads', (SELECT json_agg(json_build_object('oid', d.refobjid::bigint, 'column', d.refobjsubid, 'wholeRow', w.ev_action::text LIKE '%:varattno 0 %' AND EXISTS (
				SELECT FROM string_to_array(w.ev_action::text, ':relid ') entries, unnest(entries) entry
				WHERE entry LIKE d.refobjid || ' %' AND substring(entry FROM ':selectedCols [(]b([ 0-9]*)[)]') || ' ' LIKE '% 7 %')))
			FROM pg_rewrite w JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_class'::regclass
			WHERE w.ev_class = v.oid AND w.ev_type = '1' AND d.refobjid <> v.oid))::text
	FROM pg_class v JOIN pg_namespace n ON n.oid = v.relnamespace
	WHERE v.relkind IN ('r', 'p', 'v', 'm', 'f') AND v.relpersistence <> 't' ORDER BY n.nspname, v.relname`

// readsAllQuery finds the account's roles that need no grant to read.
const readsAllQuery = `WITH ` + ownRoles + `
	SELECT r.oid::regrole::text, ` + loseRole + `
	FROM own JOIN pg_roles r USING (oid) WHERE rolsuper OR rolname = 'pg_read_all_data' ORDER BY 1`

// definersQuery finds the functions that run with another's rights, and that the account can call.
const definersQuery = `WITH ` + ownRoles + `
	SELECT p.oid::regprocedure::text, format('REVOKE EXECUTE ON ROUTINE %s FROM %s', p.oid::regprocedure, ` + granteeName + `)
	FROM pg_proc p, aclexplode(coalesce(proacl, acldefault('f', proowner))) a
	WHERE prosecdef AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype) AND proowner NOT IN (SELECT oid FROM own)
		AND (a.grantee = 0 OR a.grantee IN (SELECT oid FROM own)) ORDER BY 1, 2`

type grantedRelation struct {
	OID                     uint32
	Schema, Name, SQL       string
	Materialized, AsInvoker bool
	Owned, Reachable        bool
	Columns                 []grantedColumn
	Grants                  []selectGrant
	Parents                 []uint32
	Reads                   []struct {
		OID      uint32
		Column   int // 0 if the view names none
		WholeRow bool
	}
	children []uint32
}

type grantedColumn struct {
	Number    int
	Name, SQL string
}

type selectGrant struct {
	Column  int // 0 for the whole table
	Grantee string
}

// readable reports whether a column has been granted. Column 0 stands for any column.
func (r *grantedRelation) readable(column int) bool {
	return r.Owned || slices.ContainsFunc(r.Grants, func(g selectGrant) bool { return column == 0 || g.Column == 0 || g.Column == column })
}

// Exposed follows views, partitions and inheritance. It cannot see into functions.
func (inspector) Exposed(ctx context.Context, db *sql.DB, hidden *catalog.Hidden) ([]agent.Finding, error) {
	c := new(checker)
	return c.run(ctx, db, c.readsAll, func(ctx context.Context) error { return c.exposedRelations(ctx, hidden) }, c.definers)
}

func (c *checker) readsAll(ctx context.Context) error {
	found, fixes, err := c.find(ctx, readsAllQuery)
	if found != nil {
		c.report(agent.Problem, "hidden", "the account can read every table, as "+agent.Some(found), fixes...)
	}
	return err
}

func (c *checker) definers(ctx context.Context) error {
	found, fixes, err := c.find(ctx, definersQuery)
	if found != nil {
		c.report(agent.Warning, "hidden", "these functions run with their owner's rights, and what they read cannot be seen: "+agent.Some(found), fixes...)
	}
	return err
}

func (c *checker) exposedRelations(ctx context.Context, hidden *catalog.Hidden) error {
	var admin, text string
	if err := c.tx.QueryRowContext(ctx, "SELECT "+administrator+"::text").Scan(&admin); err != nil {
		return err
	}
	g := grantGraph{hidden: hidden, byOID: map[uint32]*grantedRelation{}, shown: map[viewRead]string{}}
	var all []*grantedRelation
	var bad error
	err := catalog.Scan(ctx, c.tx, relationsQuery, nil, func() {
		r := new(grantedRelation)
		bad = cmp.Or(bad, json.Unmarshal([]byte(text), r))
		all, g.byOID[r.OID] = append(all, r), r
	}, &text)
	if err := cmp.Or(err, bad); err != nil {
		return err
	}
	for _, r := range all {
		for _, oid := range r.Parents {
			if parent := g.byOID[oid]; parent != nil {
				parent.children = append(parent.children, r.OID)
			}
		}
	}
	for _, r := range all {
		if !r.Reachable || !r.readable(0) {
			continue
		}
		what, secret := g.exposure(r)
		if what != "" {
			c.report(agent.Problem, "hidden", "the account or one of its roles can read "+what, r.revoke(secret, admin)...)
		}
	}
	return nil
}

// revoke returns the SQL that takes away the secret columns, or the whole relation if secret is empty.
func (r *grantedRelation) revoke(secret []grantedColumn, admin string) (fix []string) {
	if r.Owned {
		fix = append(fix, fmt.Sprintf("ALTER TABLE %s OWNER TO %s", r.SQL, admin))
	}
	rest := r.columnsBut(secret)
	for _, g := range r.Grants {
		var statements []string
		column := slices.IndexFunc(secret, func(c grantedColumn) bool { return c.Number == g.Column })
		switch {
		case len(secret) == 0 || rest == "":
			statements = []string{fmt.Sprintf("REVOKE SELECT ON %s FROM %s", r.SQL, g.Grantee)}
		case g.Column == 0:
			statements = []string{fmt.Sprintf("REVOKE SELECT ON %s FROM %s", r.SQL, g.Grantee), fmt.Sprintf("GRANT SELECT (%s) ON %s TO %s", rest, r.SQL, g.Grantee)}
		case column >= 0:
			statements = []string{fmt.Sprintf("REVOKE SELECT (%s) ON %s FROM %s", secret[column].SQL, r.SQL, g.Grantee)}
		}
		fix = append(fix, slices.DeleteFunc(statements, func(s string) bool { return slices.Contains(fix, s) })...)
	}
	return fix
}

func (r *grantedRelation) columnsBut(secret []grantedColumn) string {
	var rest []string
	for _, c := range r.Columns {
		if !slices.Contains(secret, c) {
			rest = append(rest, c.SQL)
		}
	}
	return strings.Join(rest, ", ")
}

// grantGraph says what reading each relation would show.
type grantGraph struct {
	hidden *catalog.Hidden
	byOID  map[uint32]*grantedRelation
	shown  map[viewRead]string
}

type viewRead struct {
	oid    uint32
	stored bool // within a materialized view, whose rows were read with its owner's rights
}

func isSystemSchema(name string) bool { return name == "pg_catalog" || name == "information_schema" }

// exposure names the hidden thing that r's grants give away, or returns "". secret
// is r's hidden columns, if the rest of r may stay readable.
func (g grantGraph) exposure(r *grantedRelation) (what string, secret []grantedColumn) {
	if g.hides(r, "") {
		return r.SQL, nil
	}
	if shown := g.shows(r, false); shown != "" {
		return shown + " through the view " + r.SQL, nil
	}
	if isSystemSchema(r.Schema) { // a system table is hidden whole or not at all
		return "", nil
	}
	var names []string
	for _, c := range r.Columns {
		if !g.hides(r, c.Name) {
			continue
		}
		secret = append(secret, c)
		if r.readable(c.Number) {
			names = append(names, r.SQL+"."+c.SQL)
		}
	}
	return agent.Some(names), secret
}

// hides reports whether a column of r holds hidden values. The column "" stands for all of r.
// It looks up and down the inheritance, since a table's rows are also its parents' rows.
func (g grantGraph) hides(r *grantedRelation, column string) bool {
	return g.hidesAlong(r, column, func(r *grantedRelation) []uint32 { return r.Parents }) ||
		g.hidesAlong(r, column, func(r *grantedRelation) []uint32 { return r.children })
}

func (g grantGraph) hidesAlong(r *grantedRelation, column string, next func(*grantedRelation) []uint32) bool {
	switch {
	case r == nil:
		return false
	case isSystemSchema(r.Schema):
		return g.hidden.SystemTable(r.Schema, r.Name)
	case g.hidden.Table(r.Schema, r.Name), column != "" && g.hidden.Column(r.Schema, r.Name, column):
		return true
	}
	return slices.ContainsFunc(next(r), func(oid uint32) bool { return g.hidesAlong(g.byOID[oid], column, next) })
}

// shows names a hidden thing that the view v reads, in any part of its query.
func (g grantGraph) shows(v *grantedRelation, stored bool) string {
	key := viewRead{v.OID, stored || v.Materialized}
	if shown, seen := g.shown[key]; seen || len(v.Reads) == 0 {
		return shown
	}
	g.shown[key] = "" // views can be made to refer to each other
	for _, read := range v.Reads {
		r := g.byOID[read.OID]
		// The server itself refuses what an invoker's view reads without a grant.
		allowed := func(column int) bool { return !v.AsInvoker || key.stored || r.readable(column) }
		if r == nil || !allowed(read.Column) {
			continue
		}
		shown := g.shows(r, key.stored)
		for _, c := range r.Columns {
			if (read.WholeRow || read.Column == c.Number) && allowed(c.Number) && g.hides(r, c.Name) {
				shown = r.SQL + "." + c.SQL
			}
		}
		if g.hides(r, "") {
			shown = r.SQL
		}
		if shown != "" {
			g.shown[key] = shown
			break
		}
	}
	return g.shown[key]
}
