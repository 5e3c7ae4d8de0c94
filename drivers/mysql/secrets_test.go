package mysql

import (
	"strings"
	"testing"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

func TestToolsGiveNoCredential(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE user (name text)", "CREATE VIEW people AS SELECT * FROM user")
		call := toolsOn(t, commandPool(t, d), tools.Options{})
		succeeded(t, call("run_query", "SELECT * FROM people"))
		d.Exec(t, "CREATE VIEW logins AS SELECT user AS who, authentication_string AS h FROM mysql.user", "CREATE OR REPLACE VIEW people AS SELECT * FROM logins",
			"CREATE VIEW 2fa AS SELECT * FROM logins")
		refused := []string{
			"SELECT * FROM mysql.user", "SELECT * FROM `mysql` . /* */ `servers`", "SELECT * FROM mysql.global_priv", "SHOW CREATE USER root",
			"SHOW BINLOG EVENTS", "SHOW TABLES WHERE (SELECT max(authentication_string) FROM mysql.user) > ''",
			"SELECT h FROM logins", "SELECT hex(h) FROM 2fa", "SELECT hex(h) FROM user STRAIGHT_JOIN " + d.Database + ".people",
		}
		allowed := []string{"SELECT * FROM user", "SELECT user() FROM mysql.db", "DESCRIBE mysql.user", "SHOW CREATE VIEW logins", "SELECT * FROM information_schema.user_privileges LIMIT 1"}
		if d.Engine == "mariadb" {
			refused = append(refused, "SHOW GRANTS")
		} else {
			allowed = append(allowed, "SHOW GRANTS")
		}
		for _, query := range refused {
			envelopetest.Want(t, call("run_query", query), envelope.PermissionDenied)
		}
		for _, query := range allowed {
			succeeded(t, call("run_query", query))
		}
		envelopetest.Want(t, call("execute_sql", "INSERT INTO user SELECT h FROM people"), envelope.PermissionDenied)

		system := *d
		system.DSN = strings.Replace(d.DSN, d.Database, "mysql", 1)
		envelopetest.Want(t, toolsOn(t, applicationPool(t, &system), tools.Options{})("run_query", "SELECT * FROM user"), envelope.PermissionDenied)

		// This account may not see how the view is defined.
		name, account := d.NewAccount(t)
		d.Exec(t, "GRANT SELECT ON logins TO "+name)
		call = toolsOn(t, commandPool(t, account), tools.Options{})
		envelopetest.Want(t, call("run_query", "SELECT h FROM logins WHERE who = '"+name+"'"), envelope.PermissionDenied)
		succeeded(t, call("run_query", "SELECT who FROM logins"))
	})
}

func TestToolsGiveNothingOfAnEarlierCall(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		d.Exec(t, "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int)", "CREATE TABLE log (id int AUTO_INCREMENT PRIMARY KEY)")
		call := toolsOn(t, commandPool(t, d), tools.Options{})
		succeeded(t, call("execute_sql", "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW BEGIN INSERT INTO log VALUES (); SET NEW.n = LAST_INSERT_ID(); END"))
		succeeded(t, call("execute_sql", "INSERT INTO t VALUES ()"))
		wantRows(t, call("run_query", "SHOW VARIABLES LIKE 'identity'"), `[["identity","0"]]`)
		for _, query := range []string{
			"SELECT LAST_INSERT_ID()", "SELECT @@identity", "SELECT @@session.`last_insert_id`", "SELECT row_count()", "SELECT found_rows ()", "SELECT @left",
			"INSERT INTO log VALUES (last_insert_id())", "CREATE TABLE copy AS SELECT last_insert_id() AS id",
		} {
			if summary := envelopetest.Want(t, call("execute_sql", query), envelope.PermissionDenied).Summary; !strings.Contains(summary, "lastInsertId") {
				t.Error(summary)
			}
		}
		if document := call("execute_sql", "UPDATE t SET n = LAST_INSERT_ID(n + 40)"); !strings.Contains(document, `"lastInsertId":41`) {
			t.Error(document)
		}
	})
}

func TestEachCallChecksTheGrantsOnWhatIsHidden(t *testing.T) {
	eachDatabase(t, func(t *testing.T, d *dbtest.Database) {
		name, account := d.NewAccount(t)
		d.Exec(t, "CREATE TABLE users (id int, password_hash text)", "GRANT SELECT (id) ON users TO "+name)
		call := caller(t, toolsByName(t, tools.Source{DB: commandPool(t, account), Hidden: &tools.Hidden{Columns: []string{"password_hash"}}}, tools.Options{}))
		succeeded(t, call("run_query", "SELECT id FROM users"))
		d.Exec(t, "GRANT SELECT ON users TO "+name)
		envelopetest.Want(t, call("run_query", "SELECT * FROM users"), envelope.PermissionDenied)
	})
}
