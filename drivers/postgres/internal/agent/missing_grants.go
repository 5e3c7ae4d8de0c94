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
			grants, exposes, err := grantsFor(ctx, tx, s, r, q.Hidden)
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

// grantsFor returns what s lacks on one of its tables, or reports that to grant it
// could show something hidden.
func grantsFor(ctx context.Context, tx *sql.Tx, s sqltext.Tokens, r sqltext.Reference, hidden *catalog.Hidden) (grants []string, exposes bool, err error) {
	last := r.First + 2*(len(r.Parts)-1)
	qualifier, privilege := "", privilegeOn(s, r)
	if last > r.First {
		qualifier = foldedName(s[last-2])
	}
	var (
		role, schema, table, column, sequence string
		quoted                                struct{ schema, table, column string }
		mayEnter, mayRead, mayUse             bool
		showsOthers                           bool   // it is a view, or shares its rows by inheritance
		first                                 string // of the columns that are not hidden
		readsAny                              bool
		unread                                []string
	)
	// An INSERT reads its own table only for RETURNING and ON CONFLICT.
	reads := privilege != "INSERT" || s.Has("RETURNING", "CONFLICT")
	err = catalog.Scan(ctx, tx, columnRightsQuery, []any{qualifier, foldedName(s[last]), privilege}, func() {
		named := slices.ContainsFunc(s, func(t sqltext.Token) bool { return t.IsName() && foldedName(t) == column })
		used, secret := reads && (named || selectsAll(s, r)), hidden.Column(schema, table, column)
		exposes = exposes || used && secret || hidden.Table(schema, table)
		readsAny = readsAny || mayRead
		if first == "" && !secret {
			first = quoted.column
		}
		if used && !mayRead {
			unread = append(unread, quoted.column)
		}
		if privilege == "INSERT" && sequence != "" && !named {
			grants = append(grants, fmt.Sprintf("GRANT USAGE ON SEQUENCE %s TO %s", sequence, role))
		}
	}, &role, &schema, &table, &column, &quoted.schema, &quoted.table, &quoted.column, &showsOthers, &mayEnter, &mayRead, &mayUse, &sequence)
	if err != nil || role == "" { // no rows: the name is that of a common table, or of a function
		return nil, false, err
	}
	if privilege == "SELECT" && unread == nil && !readsAny && first != "" { // count(*) needs any one column
		unread = []string{first}
	}
	on := fmt.Sprintf("ON %s.%s TO %s", quoted.schema, quoted.table, role)
	if !mayEnter {
		grants = append(grants, fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %s", quoted.schema, role))
	}
	if unread != nil {
		grants = append(grants, fmt.Sprintf("GRANT SELECT (%s) %s", strings.Join(unread, ", "), on))
	}
	if privilege != "SELECT" && !mayUse {
		grants = append(grants, fmt.Sprintf("GRANT %s %s", privilege, on))
	}
	return grants, exposes || hidden != nil && showsOthers && grants != nil, nil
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
