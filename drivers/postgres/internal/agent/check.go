package agent

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/agent/catalog"
)

// Check reports on the account, and on every role that it can take.
func (inspector) Check(ctx context.Context, db *sql.DB, use agent.Use) ([]agent.Finding, error) {
	c := &checker{use: use}
	return c.run(ctx, db, c.server, c.superuser, c.createRole, c.writes, c.roles, c.rowSecurity, c.setConfig)
}

// checker collects the findings of the checks that are its methods.
type checker struct {
	tx       *sql.Tx
	use      agent.Use
	account  string // quoted
	version  int
	super    bool
	findings []agent.Finding
}

func (c *checker) run(ctx context.Context, db *sql.DB, checks ...func(context.Context) error) ([]agent.Finding, error) {
	err := inspectCatalog(ctx, db, func(tx *sql.Tx) error {
		c.tx = tx
		for _, check := range checks {
			if err := check(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return c.findings, err
}

func (c *checker) report(level agent.Level, subject, text string, fix ...string) {
	c.findings = append(c.findings, agent.Finding{Level: level, Subject: subject, Text: text, Fix: fix})
}

// find runs a query whose two columns are a finding and the SQL that fixes it, or "" if none does.
func (c *checker) find(ctx context.Context, query string, args ...any) (found, fixes []string, err error) {
	var what, fix string
	err = catalog.Scan(ctx, c.tx, query, args, func() {
		if !slices.Contains(found, what) {
			found = append(found, what)
		}
		if fix != "" {
			fixes = append(fixes, fix)
		}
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

// loseRole is the SQL by which the account loses the role own.oid, or "" if that is the account itself.
const loseRole = `CASE WHEN own.member IS NULL THEN '' ELSE format('REVOKE %s FROM %s', own.oid::regrole, own.member::regrole) END`

// granteeName names a.grantee, for a row a of aclexplode.
const granteeName = `CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END`

// administrator is the superuser that the cluster was made with.
const administrator = `10::regrole`

func (c *checker) superuser(ctx context.Context) error {
	found, fixes, err := c.find(ctx, `WITH `+ownRoles+`
		SELECT r.oid::regrole::text, `+loseRole+` FROM own JOIN pg_roles r USING (oid)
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
	found, fixes, err := c.find(ctx, `WITH `+ownRoles+`
		SELECT DISTINCT quote_ident(rolname), format('ALTER ROLE %I NOCREATEROLE', rolname) FROM own JOIN pg_roles USING (oid) WHERE rolcreaterole AND NOT rolsuper ORDER BY 1`)
	if found != nil {
		c.report(agent.Problem, "account", c.account+" can grant itself other roles, by the CREATEROLE of "+agent.Some(found), fixes...)
	}
	return err
}

// writeGrants finds what the account or one of its roles owns, or has been granted to change.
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
	found, fixes, err := c.find(ctx, writeGrants)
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
		found, fixes, err := c.find(ctx, bypasses, role)
		switch {
		case err != nil:
			return err
		case found == nil:
			c.report(agent.OK, "row-level security", who+" does not bypass it")
		default:
			c.report(level, "row-level security", who+" bypasses it "+agent.Some(found), fixes...)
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
	found, fixes, err := c.find(ctx, `WITH `+ownRoles+`
		SELECT `+granteeName+`, format('REVOKE EXECUTE ON FUNCTION set_config(text, text, boolean) FROM %s', `+granteeName+`)
		FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner))) a
		WHERE pg_proc.oid = 'set_config(text, text, boolean)'::regprocedure AND (a.grantee = 0 OR a.grantee IN (SELECT oid FROM own)) ORDER BY 1`)
	if found != nil {
		c.report(agent.Warning, "settings", "only the guard keeps callers from set_config, which can change their role and settings", fixes...)
	}
	return err
}
