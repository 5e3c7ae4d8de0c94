package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/drivers/mysql/internal/rows"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/document"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// The tools give a model no credential, whatever their account may read, and nothing that
// an earlier call has left on the connection.

// secretTables hold passwords, their hashes, or the text of statements that set them.
var secretTables = map[string][]string{
	"mysql": strings.Fields(`user global_priv servers password_history slave_master_info general_log
		spider_tables spider_link_mon_servers spider_xa_member spider_xa_failed_log`),
	"performance_schema": {"events_statements_history", "events_statements_history_long"},
}

func denied(format string, args ...any) error {
	return &envelope.Error{Code: envelope.PermissionDenied, Summary: fmt.Sprintf(format, args...)}
}

const listsAccounts = "Accounts and their grants are in information_schema.user_privileges, schema_privileges and table_privileges."

// refuseSecrets judges s by its text. database is where its bare names are looked for.
func refuseSecrets(s sqltext.Tokens, database string, mariaDB bool) error {
	if what := credentialsIn(s, database, mariaDB); what != "" {
		return denied("%s can show passwords or their hashes, so the tools refuse it. %s", what, listsAccounts)
	}
	if what := leftOverIn(s); what != "" {
		return denied("%s would give what an earlier call has left on a shared connection. A write's answer has its own lastInsertId and rowsAffected, and MariaDB has RETURNING.", what)
	}
	return nil
}

// credentialsIn names the first thing in s that can show a credential, or returns "".
func credentialsIn(s sqltext.Tokens, database string, mariaDB bool) string {
	if s.At(0).Is("SHOW") {
		switch what := s.At(1); {
		case what.Is("CREATE") && s.At(2).Is("USER", "SERVER"), what.Is("BINLOG", "RELAYLOG") && s.Has("EVENTS"):
			return strings.ToUpper("SHOW " + what.Text + " " + s.At(2).Text)
		case what.Is("GRANTS") && mariaDB:
			return "MariaDB's SHOW GRANTS"
		}
	}
	if onlyDescribes(s) {
		return ""
	}
	for i, t := range s {
		if !t.IsName() {
			continue
		}
		table := nameAt(s, i, database)
		switch schema, name := strings.ToLower(table.schema), strings.ToLower(table.name); {
		case slices.Contains(secretTables[schema], name) && (!s.At(i+1).Is("(") || !s.At(i+2).Is(")")): // USER() is a function
			return "The table " + schema + "." + name
		case name == "report_password" && isSystemVariable(s, i):
			return "@@" + name
		}
	}
	return ""
}

// onlyDescribes reports whether s is a SHOW or a DESCRIBE that reads no row of what it names.
func onlyDescribes(s sqltext.Tokens) bool {
	return s.DescribesTable() || s.At(0).Is("SHOW") && !s.Has("(")
}

// isSystemVariable recognises @@name and @@session.name at i.
func isSystemVariable(s sqltext.Tokens, i int) bool {
	if s.At(i - 1).Is(".") {
		i -= 2
	}
	return s.At(i-1).Is("@") && s.At(i-2).Is("@")
}

// credential matches the servers' own password hashes as JSON text or hex, the address of
// a FEDERATED table, and a replica's report_password.
var credential = regexp.MustCompile(`\*[0-9A-F]{40}|\$A\$[0-9A-F]{3}\$|"hex":"2441243[0-9]3[0-9]3[0-9]24|mysql://[^:/@\s]+:[^@\s]+@|(?i:"report_password","[^"])`)

// screened is a cursor that refuses a row with a credential in it. It is for a statement that
// we could not look into, and catches only credentials that come unchanged.
type screened struct{ rows.Cursor }

func (c screened) AppendRow(dst []byte, keys document.Keys) ([]byte, error) {
	row, err := c.Cursor.AppendRow(dst, keys)
	if err == nil && credential.Match(row[len(dst):]) {
		return nil, denied("The result has a password or its hash in it, so the tools refuse it. Leave that column out.")
	}
	return row, err
}
