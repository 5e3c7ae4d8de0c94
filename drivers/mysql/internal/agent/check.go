package agent

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/wrap"
)

// Prepare makes a prepared statement on the server, and closes it.
func (inspector) Prepare(ctx context.Context, db *sql.DB, q agent.Trial) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Raw(func(top any) error { return allowWrites(ctx, wrap.Unwrap(top.(driver.Conn))) }); err != nil {
		return err
	}
	stmt, err := conn.PrepareContext(ctx, q.SQL)
	if err != nil {
		return err
	}
	return stmt.Close()
}

var (
	writePrivileges = []string{"INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "INDEX", "CREATE VIEW", "CREATE ROUTINE", "ALTER ROUTINE", "TRIGGER", "EVENT", "DELETE HISTORY"}
	// adminPrivileges reach the server's files, its settings or its other accounts.
	adminPrivileges = []string{"SUPER", "FILE", "CREATE USER", "SHUTDOWN", "SYSTEM_VARIABLES_ADMIN", "ROLE_ADMIN", "SET USER", "SET_USER_ID", "SET_ANY_DEFINER"}
)

// excess collects where an account has some privileges, and the SQL that takes them away.
type excess struct{ found, fix []string }

// add notes that g holds some of the privileges, at the place that what names.
func (e *excess) add(r rights, g grant, what string, held []string) {
	known := slices.Contains(e.found, what)
	if len(held) == 0 || known && r.role != "" { // a role's grants repeat the account's
		return
	}
	if !known {
		e.found = append(e.found, what)
	}
	switch {
	case r.role != "":
		if !slices.Contains(e.fix, r.revokeRole) {
			e.fix = append(e.fix, r.revokeRole)
		}
	case held[0] == allPrivileges:
		e.fix = append(e.fix, g.revoke(allPrivileges), "GRANT SELECT ON "+g.level+" TO "+g.grantee)
	default:
		e.fix = append(e.fix, g.revoke(held...))
	}
}

// Check reports on the account, with every role that it can take.
func (inspector) Check(ctx context.Context, db *sql.DB, use agent.Use) ([]agent.Finding, error) {
	var account, client, version, name, cipher string
	if err := db.QueryRowContext(ctx, "SELECT current_user(), substring_index(user(), '@', -1), version() LIMIT 1").Scan(&account, &client, &version); err != nil {
		return nil, err
	}
	if err := db.QueryRowContext(ctx, "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher); err != nil {
		return nil, err
	}
	if !strings.Contains(version, "MariaDB") {
		version = "MySQL " + version
	}
	findings := []agent.Finding{
		agent.TLSFinding(cipher, slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, client), "add tls=true to the URL"),
		{Subject: "version", Text: version},
	}
	var admin, writes excess
	err := eachRole(ctx, db, func(r rights) error {
		for _, g := range r.grants {
			writes.add(r, g, g.level, g.among(writePrivileges...))
			if held := g.among(adminPrivileges...); g.schema == "" {
				admin.add(r, g, strings.Join(held, ", "), held)
			}
		}
		return nil
	})
	if err != nil {
		return findings, err
	}
	superuser := agent.Finding{Subject: "account", Text: account + " is not a superuser"}
	if admin.found != nil {
		superuser.Level, superuser.Fix = agent.Problem, admin.fix
		superuser.Text = account + " is a superuser, by " + agent.Some(admin.found) + ": connect as an account that has only what the agent needs"
		if strings.HasPrefix(account, "root@") { // root may be someone's only way in, so the fix is a new account
			superuser.Fix, writes.fix = []string{"CREATE USER 'agent'@'%' IDENTIFIED BY 'choose one'", "GRANT SELECT ON your_database.* TO 'agent'@'%'"}, nil
		}
	}
	return append(findings, superuser, agent.WritesFinding(use, writes.found, writes.fix)), nil
}
