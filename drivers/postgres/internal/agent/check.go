package agent

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// inspect runs the statements of setUp and then fn, in a transaction that changes nothing.
func inspect(ctx context.Context, db *sql.DB, setUp []step, fn func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // nothing was written
	for _, step := range setUp {
		if _, err := tx.ExecContext(ctx, step.sql); err != nil {
			return err
		}
	}
	return fn(tx)
}

// inspectCatalog keeps a user's own functions and operators out of our queries, and
// makes the server print every name with its schema.
func inspectCatalog(ctx context.Context, db *sql.DB, fn func(*sql.Tx) error) error {
	return inspect(ctx, db, []step{
		{sql: "SET LOCAL search_path = pg_catalog, pg_temp"},
		{sql: "SET LOCAL jit = off"}, // to compile these queries takes longer than to run them
	}, fn)
}

// Prepare parses the query, which finds its names, and then plans it, since only
// that checks the grants.
func (inspector) Prepare(ctx context.Context, db *sql.DB, q agent.Trial) error {
	return inspect(ctx, db, assumeRole(q.Role, q.Settings), func(tx *sql.Tx) error {
		stmt, err := tx.PrepareContext(ctx, q.SQL)
		if err != nil {
			return err
		}
		if err := stmt.Close(); err != nil {
			return err
		}
		// A plan can fail where a call would not: it has NULL for each parameter, and
		// not every statement has one.
		_, err = tx.ExecContext(ctx, "EXPLAIN (COSTS OFF) "+q.SQL, make([]any, q.Parameters)...)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != insufficientPrivilege {
			return nil
		}
		return err
	})
}

// eachColumn reads the system catalog, which every account may.
func eachColumn(ctx context.Context, db *sql.DB, visit func(schema, table, column string)) error {
	return inspectCatalog(ctx, db, func(tx *sql.Tx) error {
		var schema, table, column string
		return catalog.Scan(ctx, tx, `SELECT nspname::text, relname::text, coalesce(attname::text, '')
			FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
			WHERE relkind IN ('r', 'p', 'v', 'm', 'f')`, nil, func() { visit(schema, table, column) }, &schema, &table, &column)
	})
}

func (inspector) Superuser(ctx context.Context, db *sql.DB) (is bool, err error) {
	err = inspect(ctx, db, nil, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user").Scan(&is)
	})
	return is, err
}

// Check reports on the account, and on every role that it can take.
func (inspector) Check(ctx context.Context, db *sql.DB, use agent.Use) (findings []agent.Finding, err error) {
	c := &checker{use: use}
	err = inspectCatalog(ctx, db, func(tx *sql.Tx) error {
		c.tx = tx
		for _, step := range []func(context.Context) error{c.server, c.superuser, c.createRole, c.writes, c.roles, c.rowSecurity, c.setConfig} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return c.findings, err
}

type checker struct {
	tx       *sql.Tx
	use      agent.Use
	account  string // quoted
	version  int
	super    bool
	findings []agent.Finding
}

func (c *checker) report(level agent.Level, subject, text string, fix ...string) {
	c.findings = append(c.findings, agent.Finding{Level: level, Subject: subject, Text: text, Fix: fix})
}

// pairs returns the two columns of a query's rows: what was found, and its fix.
func (c *checker) pairs(ctx context.Context, query string, args ...any) (found, fixes []string, err error) {
	var what, fix string
	err = catalog.Scan(ctx, c.tx, query, args, func() {
		if !slices.Contains(found, what) {
			found = append(found, what)
		}
		fixes = append(fixes, fix)
	}, &what, &fix)
	return found, fixes, err
}

func (c *checker) server(ctx context.Context) error {
	var version, cipher string
	var local bool
	err := c.tx.QueryRowContext(ctx, `
		SELECT quote_ident(session_user), current_setting('server_version'), current_setting('server_version_num')::int,
			coalesce((SELECT version || ', ' || cipher FROM pg_stat_ssl WHERE pid = pg_backend_pid()), ''),
			coalesce(inet_client_addr() <<= '127.0.0.0/8' OR inet_client_addr() = '::1', true)`).Scan(&c.account, &version, &c.version, &cipher, &local)
	if err == nil {
		c.findings = append(c.findings, agent.TLSFinding(cipher, local, "add sslmode=verify-full to the URL"))
		c.report(agent.OK, "version", "PostgreSQL "+version)
	}
	return err
}

// ownRoles are the account and every role that it can take. It follows the grants,
// since pg_has_role would give a superuser all roles.
const ownRoles = `RECURSIVE own(oid, member) AS (
	SELECT oid, NULL::oid FROM pg_roles WHERE rolname = session_user
	UNION SELECT m.roleid, m.member FROM own JOIN (
		SELECT roleid, member FROM pg_auth_members
		UNION ALL SELECT r.oid, d.datdba FROM pg_roles r, pg_database d WHERE r.rolname = 'pg_database_owner' AND d.datname = current_database()
	) m ON m.member = own.oid)`

// loseRole is the SQL by which the account stops being, or being able to become, own.oid.
const loseRole = `CASE WHEN own.member IS NULL THEN format('ALTER ROLE %s NOSUPERUSER', own.oid::regrole)
	ELSE format('REVOKE %s FROM %s', own.oid::regrole, own.member::regrole) END`

// granteeName names a.grantee, for a row a of aclexplode.
const granteeName = `CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END`

// administrator is the superuser that the cluster was made with.
const administrator = `10::regrole`

func (c *checker) superuser(ctx context.Context) error {
	found, fixes, err := c.pairs(ctx, `WITH `+ownRoles+`
		SELECT r.oid::regrole::text, CASE r.oid WHEN 10 THEN '' ELSE `+loseRole+` END FROM own JOIN pg_roles r USING (oid)
		WHERE rolsuper OR rolname IN ('pg_execute_server_program', 'pg_read_server_files', 'pg_write_server_files') ORDER BY 1, 2`)
	c.super = slices.Contains(found, c.account)
	switch {
	case err != nil:
		return err
	case c.super:
		// The account is likely someone's only way in, so it is not told to give that up.
		c.report(agent.Problem, "account", c.account+" is a superuser: connect as an account that has only what the agent needs",
			"CREATE ROLE agent LOGIN PASSWORD 'choose one'", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent")
	case found != nil:
		c.report(agent.Problem, "account", c.account+" can act as a superuser, through "+agent.Some(found), fixes...)
	default:
		c.report(agent.OK, "account", c.account+" is not a superuser")
	}
	return nil
}

// createRole is for the versions in which CREATEROLE can grant any role but a superuser.
func (c *checker) createRole(ctx context.Context) error {
	if c.super || c.version >= 160000 {
		return nil
	}
	found, fixes, err := c.pairs(ctx, `WITH `+ownRoles+`
		SELECT DISTINCT quote_ident(rolname), format('ALTER ROLE %I NOCREATEROLE', rolname) FROM own JOIN pg_roles USING (oid) WHERE rolcreaterole AND NOT rolsuper ORDER BY 1`)
	if found != nil {
		c.report(agent.Problem, "account", c.account+" can grant itself other roles, by the CREATEROLE of "+agent.Some(found), fixes...)
	}
	return err
}

const writeGrants = `WITH ` + ownRoles + `,
	relation AS (SELECT c.* FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE relkind IN ('r', 'p', 'v', 'f') AND nspname <> 'information_schema' AND nspname !~ '^pg_'),
	object(kind, name, owner, acl) AS (
		SELECT 'TABLE', oid::regclass::text, relowner, relacl FROM relation
		UNION ALL SELECT 'TABLE', r.oid::regclass::text, relowner, attacl FROM relation r JOIN pg_attribute ON attrelid = r.oid WHERE attacl IS NOT NULL AND NOT attisdropped
		UNION ALL SELECT 'SCHEMA', quote_ident(nspname), nspowner, nspacl FROM pg_namespace WHERE nspname !~ '^pg_'
		UNION ALL SELECT 'DATABASE', quote_ident(datname), datdba, datacl FROM pg_database WHERE datname = current_database())
	SELECT lower(kind) || ' ' || name, format('ALTER %s %s OWNER TO %s', kind, name, ` + administrator + `) FROM object WHERE owner IN (SELECT oid FROM own)
	UNION SELECT lower(kind) || ' ' || name, format('REVOKE %s ON %s %s FROM %s', string_agg(DISTINCT privilege_type, ', '), kind, name, ` + granteeName + `)
		FROM object, aclexplode(acl) a
		WHERE privilege_type IN ('INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'CREATE') AND a.grantee <> owner AND (a.grantee = 0 OR a.grantee IN (SELECT oid FROM own))
		GROUP BY kind, name, a.grantee
	UNION SELECT 'every table', ` + loseRole + ` FROM own JOIN pg_roles USING (oid) WHERE rolname = 'pg_write_all_data'
	ORDER BY 1, 2`

func (c *checker) writes(ctx context.Context) error {
	if c.super {
		c.findings = append(c.findings, agent.WritesFinding(c.use, []string{"everything"}, nil))
		return nil
	}
	found, fixes, err := c.pairs(ctx, writeGrants)
	if err == nil {
		c.findings = append(c.findings, agent.WritesFinding(c.use, found, fixes))
	}
	return err
}

func (c *checker) roles(ctx context.Context) error {
	right := "MEMBER"
	if c.version >= 160000 { // from then on a member may be denied SET ROLE
		right = "SET"
	}
	for _, role := range c.use.Roles {
		if role == "" {
			continue
		}
		var name string
		var can sql.NullBool
		err := c.tx.QueryRowContext(ctx, `SELECT quote_ident($1::text), (SELECT pg_has_role(session_user, oid, $2::text) FROM pg_roles WHERE rolname::text = $1::text)`,
			role, right).Scan(&name, &can)
		grant := fmt.Sprintf("GRANT %s TO %s", name, c.account)
		if right == "SET" {
			grant += " WITH SET TRUE"
		}
		switch {
		case err != nil:
			return err
		case !can.Valid:
			c.report(agent.Problem, "role "+role, "it does not exist", "CREATE ROLE "+name, grant)
		case !can.Bool:
			c.report(agent.Problem, "role "+role, "the account cannot take it", grant)
		default:
			c.report(agent.OK, "role "+role, "the account can take it")
		}
	}
	return nil
}

// bypasses are the ways in which the role $1 sees rows that a policy would keep from
// it. A view reads its tables as its owner does.
const bypasses = `WITH me AS (SELECT * FROM pg_roles WHERE rolname::text = coalesce(nullif($1::text, ''), session_user::text))
	SELECT 'as a superuser', '' FROM me WHERE rolsuper
	UNION SELECT 'by BYPASSRLS', format('ALTER ROLE %I NOBYPASSRLS', rolname) FROM me WHERE rolbypassrls AND NOT rolsuper
	UNION SELECT 'as the owner of ' || t.oid::regclass::text, format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', t.oid::regclass)
		FROM me, pg_class t WHERE NOT rolsuper AND relrowsecurity AND NOT relforcerowsecurity AND pg_has_role(me.oid, relowner, 'USAGE')
	UNION SELECT 'through the view ' || v.oid::regclass::text,
			CASE WHEN v.relkind = 'v' AND current_setting('server_version_num')::int >= 150000 THEN format('ALTER VIEW %s SET (security_invoker = true)', v.oid::regclass)
			ELSE format('REVOKE SELECT ON %s FROM PUBLIC, %I', v.oid::regclass, me.rolname) END
		FROM me, pg_class t JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = t.oid AND d.classid = 'pg_rewrite'::regclass
			JOIN pg_rewrite w ON w.oid = d.objid AND w.ev_type = '1' JOIN pg_class v ON v.oid = w.ev_class JOIN pg_roles o ON o.oid = v.relowner
		WHERE NOT me.rolsuper AND t.relrowsecurity AND NOT ` + asInvoker + ` AND has_any_column_privilege(me.oid, v.oid, 'SELECT')
			AND (o.rolsuper OR o.rolbypassrls OR NOT t.relforcerowsecurity AND pg_has_role(o.oid, t.relowner, 'USAGE'))
	ORDER BY 1`

// asInvoker says that the view v reads its tables with the rights of whoever queries it.
const asInvoker = `coalesce((SELECT option_value::boolean FROM pg_options_to_table(v.reloptions) WHERE option_name = 'security_invoker'), false)`

func (c *checker) rowSecurity(ctx context.Context) error {
	roles, level := c.use.Roles, agent.Problem
	if len(roles) == 0 { // without callers there are no rows to keep apart
		roles, level = []string{""}, agent.Warning
	}
	for _, role := range roles {
		who := "role " + role
		if role == "" {
			who = "the account"
		}
		found, fixes, err := c.pairs(ctx, bypasses, role)
		switch {
		case err != nil:
			return err
		case found == nil:
			c.report(agent.OK, "row-level security", who+" does not bypass it")
		default:
			c.report(level, "row-level security", who+" bypasses it "+agent.Some(found), slices.DeleteFunc(fixes, func(fix string) bool { return fix == "" })...)
		}
	}
	return nil
}

// setConfig looks behind the guard, which refuses that function by its name but
// cannot see a stored function call it.
func (c *checker) setConfig(ctx context.Context) error {
	if len(c.use.Roles) == 0 || c.super {
		return nil
	}
	found, fixes, err := c.pairs(ctx, `WITH `+ownRoles+`
		SELECT `+granteeName+`, format('REVOKE EXECUTE ON FUNCTION set_config(text, text, boolean) FROM %s', `+granteeName+`)
		FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner))) a
		WHERE pg_proc.oid = 'set_config(text, text, boolean)'::regprocedure AND (a.grantee = 0 OR a.grantee IN (SELECT oid FROM own)) ORDER BY 1`)
	if found != nil {
		c.report(agent.Warning, "settings", "only the guard keeps callers from set_config, which can change their role and settings", fixes...)
	}
	return err
}
