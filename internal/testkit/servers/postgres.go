package servers

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/url"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

var postgres = engine{
	stop: syscall.SIGINT,
	prepare: func(ctx context.Context, s *Server) error {
		// Without TLS the superuser sends a plain password, as lib/pq refuses SCRAM with so few rounds.
		hba := "hostssl all " + CertUser + " all cert\nhostnossl all postgres all password\nhost all all all scram-sha-256\n"
		verifier := QuickVerifier(s.password)
		if err := errors.Join(s.write("password", verifier), s.write("hba.conf", hba)); err != nil {
			return err
		}
		return run(s.command(ctx, filepath.Join(filepath.Dir(s.program), "initdb"),
			"--pgdata=data", "--username=postgres", "--pwfile=password", "--auth=scram-sha-256",
			"--encoding=UTF8", "--no-sync"))
	},
	args: func(s *Server) []string {
		return []string{
			"-D", "data", "--listen_addresses=" + loopback, "--port=" + s.port, "--unix_socket_directories=",
			"--max_connections=300", "--shared_buffers=64MB", "--timezone=UTC", "--autovacuum=off",
			"--fsync=off", "--synchronous_commit=off", "--full_page_writes=off",
			"--wal_level=minimal", "--max_wal_senders=0", "--max_wal_size=256MB", "--log_checkpoints=off",
			"--hba_file=" + s.path("hba.conf"), "--ssl=on", "--ssl_ca_file=" + s.tlsPath(CAFile),
			"--ssl_cert_file=" + s.tlsPath("server.pem"), "--ssl_key_file=" + s.tlsPath("server.pem"),
		}
	},
	url: func(s *Server) *url.URL {
		return &url.URL{
			Scheme: "postgres", User: url.UserPassword("postgres", s.password),
			Host: s.address(), Path: "/postgres", RawQuery: "sslmode=disable",
		}
	},
	ping: func(ctx context.Context, s *Server) error {
		conn, err := pgconn.Connect(ctx, s.URL)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	},
}

// QuickVerifier returns password as PostgreSQL stores it for SCRAM, hashed in one round.
// The usual 4,096 make each login slow under the race detector.
func QuickVerifier(password string) string {
	sign := func(key []byte, text string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	salt := rand.Text()
	salted := sign([]byte(password), salt+"\x00\x00\x00\x01") // the first round of PBKDF2
	stored := sha256.Sum256(sign(salted, "Client Key"))
	encode := base64.StdEncoding.EncodeToString
	return "SCRAM-SHA-256$1:" + encode([]byte(salt)) + "$" + encode(stored[:]) + ":" + encode(sign(salted, "Server Key"))
}
