package servers

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const trinoUser = "rowjson"

// A password is asked for over HTTPS, and not over HTTP.
const trinoConfig = `coordinator=true
http-server.https.enabled=true
http-server.https.keystore.path=tls/server.pem
http-server.authentication.type=PASSWORD
http-server.authentication.allow-insecure-over-http=true
`

// trinoSavings spare a single node the work that only a cluster with large tables gains from.
const trinoSavings = `# Trino looks at each query and task that it remembers, several times a second.
query.min-expire-age=1m
task.info.max-age=10s
# Estimates took a third of the time for planning.
enable-stats-calculator=false
enable-dynamic-filtering=false
# Each stage and each exchange costs several HTTP requests.
distributed-sort=false
redistribute-writes=false
scale-writers=false
exchange.acknowledge-pages=false
task.concurrency=1
task.max-writer-count=1
failure-detector.enabled=false
task.cpu-timer-enabled=false
task.per-operator-cpu-timer-enabled=false
task.statistics-cpu-timer-enabled=false
`

// Trino runs on Java directly, as its launcher needs Python.
var trino = engine{
	stop: syscall.SIGKILL, // Its catalogs keep nothing on disk.
	prepare: func(_ context.Context, s *Server) error {
		if err := os.Mkdir(s.path("plugin"), 0o755); err != nil {
			return err
		}
		for name, settings := range map[string]string{"tpch": "tpch.splits-per-node=1\n", "memory": "memory.max-data-per-node=256MB\n"} {
			err := errors.Join(
				os.Symlink(filepath.Join(trinoHome(s), "plugin", name), s.path("plugin/"+name)),
				s.write("etc/catalog/"+name+".properties", "connector.name="+name+"\n"+settings))
			if err != nil {
				return err
			}
		}
		return errors.Join(prepareTrinoLogin(s), s.write("etc/config.properties", trinoConfig+trinoSavings))
	},
	args: func(s *Server) []string {
		return []string{
			// These cost the least CPU in a short life on few cores.
			"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
			"-Xms512M", "-Xmx2G", "-XX:+ExitOnOutOfMemoryError",
			"-XX:ReservedCodeCacheSize=256M", "-Djdk.attach.allowAttachSelf=true", "-Dfile.encoding=UTF-8",
			"-Dconfig=etc/config.properties", "-Dplugin.dir=plugin", "-Dnode.environment=test",
			"-Dnode.bind-ip=" + loopback, "-Dnode.internal-address=" + loopback,
			"-Dhttp-server.http.port=" + s.port, "-Dhttp-server.log.enabled=false", "-Ddiscovery.uri=http://" + s.address(),
			"-Dhttp-server.https.port=" + s.tlsPort, "-Dinternal-communication.shared-secret=" + s.password,
			"-cp", filepath.Join(trinoHome(s), "lib", "*"), "io.trino.server.TrinoServer",
		}
	},
	url: func(s *Server) *url.URL {
		return &url.URL{Scheme: "trino", User: url.User(trinoUser), Host: s.address()}
	},
	ping: pingTrino,
}

// prepareTrinoLogin gives trinoUser the server's password, in the form that
// Trino's password file takes.
func prepareTrinoLogin(s *Server) (err error) {
	if s.tlsPort, err = freePort(); err != nil {
		return err
	}
	const iterations, plugin = 1000, "password-authenticators"
	salt := []byte(rand.Text())
	hash, err := pbkdf2.Key(sha1.New, s.password, salt, iterations, sha1.Size)
	login := url.URL{Scheme: "trino", User: url.UserPassword(trinoUser, s.password), Host: net.JoinHostPort(loopback, s.tlsPort)}
	return errors.Join(err,
		os.Symlink(filepath.Join(trinoHome(s), "plugin", plugin), s.path("plugin/"+plugin)),
		s.write("etc/password-authenticator.properties", "password-authenticator.name=file\nfile.password-file=etc/passwords\n"),
		s.write("etc/passwords", fmt.Sprintf("%s:%d:%x:%x\n", trinoUser, iterations, salt, hash)),
		s.write("tls/"+HTTPSFile, login.String()))
}

func trinoHome(s *Server) string {
	return filepath.Join(s.program, "../../../../opt/trino-server")
}

// pingTrino reads a table, since Trino answers HTTP before it can do that. It
// speaks the protocol itself to keep Trino's client out of every test binary.
func pingTrino(ctx context.Context, s *Server) error {
	next, err := askTrino(ctx, http.MethodPost, "http://"+s.address()+"/v1/statement", "SELECT max(name) FROM tpch.tiny.region")
	for err == nil && next != "" {
		next, err = askTrino(ctx, http.MethodGet, next, "")
	}
	return err
}

func askTrino(ctx context.Context, method, uri, body string) (next string, err error) {
	req, err := http.NewRequestWithContext(ctx, method, uri, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header.Set("X-Trino-User", trinoUser)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %s", uri, resp.Status)
	}
	var page struct {
		NextURI string
		Error   *struct{ Message string }
	}
	if err := json.NewDecoder(resp.Body).Decode(&page); err != nil {
		return "", err
	}
	if page.Error != nil {
		return "", errors.New(page.Error.Message)
	}
	return page.NextURI, nil
}
