package servers

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	mysqldriver "github.com/go-sql-driver/mysql"
)

var mariadb = engine{
	stop: syscall.SIGTERM,
	prepare: func(ctx context.Context, s *Server) error {
		base := filepath.Dir(filepath.Dir(s.program))
		installer := filepath.Join(base, "bin", "mariadb-install-db")
		if _, err := os.Stat(installer); err != nil {
			installer = filepath.Join(base, "scripts", "mariadb-install-db") // MariaDB's own layout
		}
		return prepareMySQL(ctx, s, installer, "--basedir="+base, "--skip-test-db", "--skip-name-resolve",
			"--innodb-log-file-size=16M", "--innodb-flush-method=nosync")
	},
	args: func(s *Server) []string {
		return mysqlArgs(s, "--innodb-log-file-size=16M", "--debug-no-sync")
	},
	url:  mysqlURL,
	ping: pingMySQL,
}

var mysql = engine{
	stop: syscall.SIGTERM,
	prepare: func(ctx context.Context, s *Server) error {
		return prepareMySQL(ctx, s, s.program, "--initialize-insecure",
			"--innodb-redo-log-capacity=32M", "--innodb-flush-method=nosync")
	},
	args: func(s *Server) []string {
		return mysqlArgs(s, "--innodb-redo-log-capacity=32M", "--mysqlx=off")
	},
	url:  mysqlURL,
	ping: pingMySQL,
}

// prepareMySQL makes the data folder, and the one account that TCP can reach:
// with --skip-name-resolve, the installer's accounts at localhost match only
// the socket, which is in the server's private folder.
func prepareMySQL(ctx context.Context, s *Server, installer string, args ...string) error {
	args = append([]string{"--no-defaults", "--datadir=" + s.path("data")}, args...)
	if err := run(s.command(ctx, installer, args...)); err != nil {
		return err
	}
	return s.write("init.sql", fmt.Sprintf(
		"CREATE USER IF NOT EXISTS root@'%%' IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO root@'%%' WITH GRANT OPTION;\n",
		s.password))
}

func mysqlArgs(s *Server, more ...string) []string {
	return append([]string{
		"--no-defaults", "--datadir=" + s.path("data"), "--init-file=" + s.path("init.sql"),
		"--bind-address=" + loopback, "--port=" + s.port, "--socket=socket", "--skip-name-resolve",
		"--character-set-server=utf8mb4", "--default-time-zone=+00:00", "--secure-file-priv=",
		"--max-connections=300", "--max-allowed-packet=64M", "--innodb-buffer-pool-size=64M",
		"--skip-log-bin", "--innodb-flush-method=nosync", "--innodb-flush-log-at-trx-commit=0",
		"--innodb-doublewrite=0", "--innodb-use-native-aio=0",
		"--ssl-ca=" + s.tlsPath(CAFile), "--ssl-cert=" + s.tlsPath("server.pem"), "--ssl-key=" + s.tlsPath("server.pem"),
	}, more...)
}

func mysqlURL(s *Server) *url.URL {
	return &url.URL{Scheme: "mysql", User: url.UserPassword("root", s.password), Host: s.address(), Path: "/"}
}

func pingMySQL(ctx context.Context, s *Server) error {
	config := mysqldriver.NewConfig()
	config.User, config.Passwd, config.Net, config.Addr = "root", s.password, "tcp", s.address()
	config.Logger = &mysqldriver.NopLogger{}
	connector, err := mysqldriver.NewConnector(config)
	if err != nil {
		return err
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return err
	}
	return conn.Close()
}
