package agent

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/drivers/postgres/internal/rows"
	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

const insufficientPrivilege = "42501"

// columnRightsQuery gives each column of the table $2, with the current role's rights.
// $1 is its schema, or "" for the search path.
const columnRightsQuery = `
	SELECT quote_ident(current_user), nspname::text, relname::text, attname::text,
		quote_ident(nspname), quote_ident(relname), quote_ident(attname),
		relkind IN ('v', 'm') OR EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent)),
		has_schema_privilege(n.oid, 'USAGE'), has_column_privilege(c.oid, attnum, 'SELECT'), has_table_privilege(c.oid, $3::text),
		coalesce((SELECT format('%s.%I', s.relnamespace::regnamespace, s.relname) FROM pg_depend d JOIN pg_class s ON s.oid = d.objid
			WHERE d.classid = 'pg_class'::regclass AND d.refobjid = c.oid AND d.refobjsubid = attnum AND d.deptype = 'a'
				AND CASE s.relkind WHEN 'S' THEN NOT has_sequence_privilege(s.oid, 'USAGE, UPDATE') END LIMIT 1), '')
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
	WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relname::text = $2::text
		AND CASE $1::text WHEN '' THEN pg_table_is_visible(c.oid) ELSE nspname::text = $1::text END ORDER BY attnum`

// MissingGrants covers the tables and views that the query names. It does not follow
// functions, policies or the views that read with their caller's rights.
func (inspector) MissingGrants(ctx context.Context, db *sql.DB, q agent.Trial, refusal error) (fix []string, err error) {
	if cause, ok := errors.AsType[*pgconn.PgError](refusal); !ok || cause.Code != insufficientPrivilege {
		return nil, nil
	}
	s := rows.Syntax.Lex(q.SQL)
	err = inspect(ctx, db, assumeRole(q.Role, q.Settings), func(tx *sql.Tx) error {
		for _, r := range s.References() {
			table, err := rightsOn(ctx, tx, s, r)
			grants, exposes := table.grantsFor(s, r, q.Hidden)
			if err != nil || exposes {
				fix = nil
				return err
			}
			fix = append(fix, grants...)
		}
		return nil
	})
	slices.Sort(fix)
	return slices.Compact(fix), err
}

// tableRights is a table with the current role's rights on it.
type tableRights struct {
	schema, name                         string
	quotedRole, quotedSchema, quotedName string
	showsOthers                          bool // it is a view, or shares its rows by inheritance
	mayUseSchema, hasPrivilege           bool
	columns                              []columnRights
}

type columnRights struct {
	name, quotedName string
	mayRead          bool
	deniedSequence   string // the sequence behind its default, if the role may not use that
}

// rightsOn gives no columns if r is the name of a common table, or of a function.
func rightsOn(ctx context.Context, tx *sql.Tx, s sqltext.Tokens, r sqltext.Reference) (t tableRights, err error) {
	schema, last := "", r.First+2*(len(r.Parts)-1)
	if last > r.First {
		schema = foldedName(s[last-2])
	}
	var c columnRights
	err = catalog.Scan(ctx, tx, columnRightsQuery, []any{schema, foldedName(s[last]), privilegeOn(s, r)}, func() { t.columns = append(t.columns, c) },
		&t.quotedRole, &t.schema, &t.name, &c.name, &t.quotedSchema, &t.quotedName, &c.quotedName,
		&t.showsOthers, &t.mayUseSchema, &c.mayRead, &t.hasPrivilege, &c.deniedSequence)
	return t, err
}

// grantsFor returns what s lacks on its table r, or reports that to grant it could show something hidden.
func (t tableRights) grantsFor(s sqltext.Tokens, r sqltext.Reference, hidden *catalog.Hidden) (grants []string, exposes bool) {
	if t.columns == nil {
		return nil, false
	}
	privilege := privilegeOn(s, r)
	// An INSERT reads its own table only for RETURNING and ON CONFLICT.
	reads := privilege != "INSERT" || s.Has("RETURNING", "CONFLICT")
	var unreadable, notHidden []string
	for _, c := range t.columns {
		named := slices.ContainsFunc(s, func(token sqltext.Token) bool { return token.IsName() && foldedName(token) == c.name })
		used, secret := reads && (named || selectsAll(s, r)), hidden.Column(t.schema, t.name, c.name)
		if used && secret || hidden.Table(t.schema, t.name) {
			return nil, true
		}
		if !secret {
			notHidden = append(notHidden, c.quotedName)
		}
		if used && !c.mayRead {
			unreadable = append(unreadable, c.quotedName)
		}
		if privilege == "INSERT" && c.deniedSequence != "" && !named {
			grants = append(grants, fmt.Sprintf("GRANT USAGE ON SEQUENCE %s TO %s", c.deniedSequence, t.quotedRole))
		}
	}
	readsAny := slices.ContainsFunc(t.columns, func(c columnRights) bool { return c.mayRead })
	if privilege == "SELECT" && unreadable == nil && !readsAny && notHidden != nil { // count(*) needs any one column
		unreadable = notHidden[:1]
	}
	on := fmt.Sprintf("ON %s.%s TO %s", t.quotedSchema, t.quotedName, t.quotedRole)
	if !t.mayUseSchema {
		grants = append(grants, fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %s", t.quotedSchema, t.quotedRole))
	}
	if unreadable != nil {
		grants = append(grants, fmt.Sprintf("GRANT SELECT (%s) %s", strings.Join(unreadable, ", "), on))
	}
	if privilege != "SELECT" && !t.hasPrivilege {
		grants = append(grants, fmt.Sprintf("GRANT %s %s", privilege, on))
	}
	return grants, hidden != nil && t.showsOthers && grants != nil
}

// privilegeOn says what s does to the table r.
func privilegeOn(s sqltext.Tokens, r sqltext.Reference) string {
	before := r.First - 1
	if s.At(before).Is("ONLY") {
		before--
	}
	switch {
	case s.At(before).Is("UPDATE"):
		return "UPDATE"
	case s.At(before-1).Is("INSERT", "DELETE"):
		return strings.ToUpper(s[before-1].Text)
	}
	return "SELECT"
}

// selectsAll reports whether s has a * that may stand for the columns of r.
func selectsAll(s sqltext.Tokens, r sqltext.Reference) bool {
	for i, t := range s {
		qualified := s.At(i-1).Is(".") && foldedName(s.At(i-2)) == foldedName(r.Label)
		if t.Is("*") && (qualified || s.At(i-1).Is("SELECT", "DISTINCT", "RETURNING", ",")) {
			return true
		}
	}
	return false
}
