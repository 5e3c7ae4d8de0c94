package agent

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/rowjson/rowjson/internal/agent"
	"github.com/rowjson/rowjson/internal/sqltext"
)

// deniedCommand matches the server's refusal of a table or of a column. Some versions put
// the database before the table.
var deniedCommand = regexp.MustCompile("^(SELECT|INSERT|UPDATE|DELETE) command denied to user .* for (?:column '(.+)' in )?table (?:`.+`\\.)?['`](.+)['`]$")

// MissingGrants gives only the first grant that the server found missing, since an
// account cannot see the tables and columns that it has no right to.
func (inspector) MissingGrants(ctx context.Context, db *sql.DB, q agent.Trial, refusal error) ([]string, error) {
	cause, ok := errors.AsType[*mysql.MySQLError](refusal)
	if !ok {
		return nil, nil
	}
	match := deniedCommand.FindStringSubmatch(cause.Message)
	if match == nil {
		return nil, nil
	}
	privilege, column, table := match[1], match[2], qualifiedName{name: match[3]}
	var account string
	if err := db.QueryRowContext(ctx, "SELECT current_user(), coalesce(database(), '') LIMIT 1").Scan(&account, &table.schema); err != nil {
		return nil, err
	}
	references := syntax.Lex(q.SQL).References()
	i := slices.IndexFunc(references, func(r sqltext.Reference) bool { return r.Parts[len(r.Parts)-1] == table.name })
	if i < 0 { // a view reads it
		return nil, nil
	}
	if parts := references[i].Parts; len(parts) > 1 {
		table.schema = parts[0]
	}
	switch {
	case q.Hidden.Column(table.schema, table.name, column):
		return nil, nil
	case column != "":
		privilege += " (" + syntax.QuoteName(column) + ")"
	case privilege == "SELECT" && q.Hidden != nil: // the table may have a hidden column, or be a view of one
		return nil, nil
	}
	at := strings.LastIndex(account, "@")
	return []string{"GRANT " + privilege + " ON " + table.sql() + " TO " + syntax.QuoteName(account[:at]) + "@" + syntax.QuoteName(account[at+1:])}, nil
}
