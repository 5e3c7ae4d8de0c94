package agent

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/agent/catalog"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// grant is one line of SHOW GRANTS, the only source that includes what comes from a role. The
// line itself is never kept, since MariaDB's holds the password's hash.
type grant struct {
	privileges    []string // in upper case, without their columns
	level         string   // as SQL, such as `shop`.*
	schema, table string   // "" for all
	grantee       string   // as SQL
	roles         []string // as SQL, if the line grants roles instead
}

func parseGrant(line string) (g grant) {
	tokens := syntax.Lex(line)
	index := func(words ...string) int {
		return slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Is(words...) })
	}
	text := func(part []sqltext.Token) string { return line[part[0].Start:part[len(part)-1].End] }
	on, to, end := index("ON"), index("TO"), index("IDENTIFIED", "REQUIRE", "WITH")
	if index("GRANT") != 0 || to < 0 {
		return g
	}
	if end < to {
		end = len(tokens)
	}
	g.grantee = text(tokens[to+1 : end])
	if on < 0 {
		for _, role := range commaList(tokens[1:to]) {
			g.roles = append(g.roles, text(role))
		}
		return g
	}
	level := tokens[on+1 : to]
	if len(level) != 3 || !level[1].Is(".") { // a routine or a proxy
		return g
	}
	g.level = text(level)
	if !level[0].Is("*") {
		g.schema = level[0].Text
	}
	if !level[2].Is("*") {
		g.table = level[2].Text
	}
	for _, privilege := range commaList(tokens[1:on]) {
		name, _, _ := strings.Cut(text(privilege), " (")
		g.privileges = append(g.privileges, strings.ToUpper(name))
	}
	return g
}

// commaList splits at the commas that are outside parentheses.
func commaList(tokens []sqltext.Token) (items [][]sqltext.Token) {
	start := 0
	for i, t := range sqltext.TopLevel(tokens) {
		if t.Is(",") {
			items, start = append(items, tokens[start:i]), i+1
		}
	}
	return append(items, tokens[start:])
}

const allPrivileges = "ALL PRIVILEGES"

// among returns those of g's privileges that are, or include, one of these.
func (g grant) among(privileges ...string) []string {
	return slices.DeleteFunc(slices.Clone(g.privileges), func(p string) bool { return p != allPrivileges && !slices.Contains(privileges, p) })
}

// covers reports whether g reaches a table. A grant on a whole database names it by a LIKE pattern.
func (g grant) covers(schema, table string) bool {
	if g.table != "" {
		return g.schema == schema && g.table == table
	}
	like := strings.NewReplacer(`\\_`, `_`, `\\%`, `%`, `_`, `.`, `%`, `.*`).Replace(regexp.QuoteMeta(g.schema))
	matched, _ := regexp.MatchString("^"+like+"$", schema) // QuoteMeta has made the pattern valid
	return g.schema == "" || matched
}

func (g grant) revoke(privileges ...string) string {
	return "REVOKE " + strings.Join(privileges, ", ") + " ON " + g.level + " FROM " + g.grantee
}

// rights is what a connection may do under one of its account's roles, or under none.
type rights struct {
	conn   *sql.Conn
	grants []grant
	// role is "" for the account alone. revokeRole is the SQL that takes it from the account.
	role, revokeRole string
}

// eachRole calls fn for the account alone, and then under each role that it can
// take. That changes the connection, so it does not go back to the pool.
func eachRole(ctx context.Context, db *sql.DB, fn func(rights) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }() // database/sql then closes it
	if _, err := conn.ExecContext(ctx, "SET SESSION sql_mode = '', sql_quote_show_create = 1, sql_select_limit = 9223372036854775807, sql_big_selects = 1"); err != nil {
		return err
	}
	// visit returns the grants with which it has called fn.
	visit := func(r rights) ([]grant, error) {
		if _, err := conn.ExecContext(ctx, "SET ROLE "+cmp.Or(r.role, "NONE")); err != nil {
			return nil, err
		}
		var line string
		if err := catalog.Scan(ctx, conn, "SHOW GRANTS", nil, func() { r.grants = append(r.grants, parseGrant(line)) }, &line); err != nil {
			return nil, err
		}
		return r.grants, fn(r)
	}
	own, err := visit(rights{conn: conn})
	if err != nil {
		return err
	}
	for _, g := range own {
		for _, role := range g.roles {
			if _, err := visit(rights{conn: conn, role: role, revokeRole: "REVOKE " + role + " FROM " + g.grantee}); err != nil {
				return err
			}
		}
	}
	return nil
}

// grantee is the current account, as information_schema spells it.
const grantee = `CONCAT('''', LEFT(CURRENT_USER(), CHAR_LENGTH(CURRENT_USER()) - CHAR_LENGTH(SUBSTRING_INDEX(CURRENT_USER(), '@', -1)) - 1),
	'''@''', SUBSTRING_INDEX(CURRENT_USER(), '@', -1), '''')`

func (inspector) Superuser(ctx context.Context, db *sql.DB) (is bool, err error) {
	err = catalog.Scan(ctx, db, `SELECT count(*) > 0 FROM information_schema.user_privileges
		WHERE privilege_type = 'SUPER' AND grantee = `+grantee+" LIMIT 1", nil, func() {}, &is)
	return is, err
}
