package main

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
)

func writeConfig(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "rowjson.yaml")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// serveTeam serves a config file that asks for JSON logs, and checks at the test's
// end that every line was one.
func serveTeam(t *testing.T, config string) (endpoint string, p *process) {
	needSignals(t)
	p = command(t, "serve", "--config", config, "--http", "127.0.0.1:0")
	check(t, p.Start())
	t.Cleanup(func() {
		check(t, errors.Join(p.Process.Signal(syscall.SIGTERM), p.Wait()))
		for line := range strings.Lines(p.stderr.String()) {
			if !json.Valid([]byte(line)) {
				t.Errorf("the log has the line %q", line)
			}
		}
	})
	p.stderr.await(t, `/mcp"}`)
	return regexp.MustCompile(`"url":"(.*)"`).FindStringSubmatch(p.stderr.String())[1], p
}

// shown matches what a page shows, where ... stands for anything.
func shown(text string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(text), `\.\.\.`, `(?s:.*?)`)
}

// startIssuer returns its URL, and a function that signs a token with more claims.
func startIssuer(t *testing.T, audience string) (url string, sign func(claims string) string) {
	public, key, err := ed25519.GenerateKey(nil)
	check(t, err)
	provider := &oidctest.Server{Algorithms: []string{oidc.EdDSA}, PublicKeys: []oidctest.PublicKey{{PublicKey: public, KeyID: "k", Algorithm: oidc.EdDSA}}}
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	provider.SetIssuer(server.URL)
	return server.URL, func(claims string) string {
		return oidctest.SignIDToken(key, "k", oidc.EdDSA, fmt.Sprintf(`{"iss":%q,"aud":%q,"exp":4000000000,%s}`, server.URL, audience, claims))
	}
}

// The page's addresses are replaced, and its two roles get names of their own, since
// a server's roles are shared by all of its databases.
func TestServingATeamRunsAsWritten(t *testing.T) {
	page, err := os.ReadFile("../../docs/team.md")
	check(t, err)
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		agent, analyst := "agent_"+d.Database, "analyst_"+d.Database
		issuer, sign := startIssuer(t, "https://mcp.example.com/mcp")
		text := strings.NewReplacer("postgres://agent:choose-one@localhost/shop", d.As(agent, "choose-one").URL,
			"agent", agent, "analyst", analyst, "https://login.example.com", issuer).Replace(string(page))
		blocks := regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(text, -1)
		config := writeConfig(t, "")
		t.Chdir(filepath.Dir(config))
		t.Cleanup(func() { d.Exec(t, "DROP OWNED BY "+agent+", "+analyst, "DROP ROLE "+agent+", "+analyst) })

		var yaml []string
		var record string
		commands := 0
		for _, block := range blocks {
			switch language, body := block[1], block[2]; language {
			case "sql":
				d.Exec(t, body)
			case "yaml":
				yaml = append(yaml, body)
				check(t, os.WriteFile(config, []byte(yaml[0]), 0o600))
			case "json":
				record = body
			case "sh":
				for _, variable := range regexp.MustCompile(`([A-Z_]+)=(\S+)`).FindAllStringSubmatch(body, -1) {
					t.Setenv(variable[1], variable[2])
				}
			case "console":
				for _, step := range strings.Split(body, "$ rowjson")[1:] {
					line, want, _ := strings.Cut(step, "\n")
					got, err := exec.Command("sh", "-c", "rowjson"+line).CombinedOutput()
					fails := strings.Contains(want, "1 problem") || strings.Contains(want, `"success":false`)
					if !regexp.MustCompile("^"+shown(want)+"$").Match(got) || (err != nil) != fails {
						t.Errorf("rowjson%s: %v\n%s\nthe page shows\n%s", line, err, got, want)
					}
					commands++
				}
			}
		}
		if commands == 0 || record == "" {
			t.Fatal("the page has no commands, or no audit record")
		}

		endpoint, p := serveTeam(t, writeConfig(t, yaml[0]+yaml[1]))
		eve := sign(`"sub":"eve","region":"us","realm_access":{"roles":["other","` + analyst + `"]}`)
		for token, want := range map[string]string{"ada-secret": `[[3,"7.50"],[1,"19.90"]] []`, "bob-secret": `[] [[2,"250.00"]]`, eve: `[] [[2,"250.00"]]`} {
			c := dialAs(t, endpoint, "", token)
			if got := c.want(t, "orders_of", arguments{"customer": "1"}, "") + " " + c.want(t, "orders_of", arguments{"customer": "2"}, ""); got != want {
				t.Errorf("%.10s gets %s, want %s", token, got, want)
			}
		}
		p.stderr.await(t, `"caller":"eve","role":"`+analyst)
		dbtest.Eventually(t, "the page's audit record is logged", func() bool { return regexp.MustCompile(shown(record)).MatchString(p.stderr.String()) })
		if strings.Contains(p.stderr.String(), "-secret") {
			t.Error("a token is in the log")
		}

		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint, nil)
		check(t, err)
		transport := &bearer{token: sign(`"sub":"eve","region":"us","realm_access":{"roles":["postgres"]}`)}
		defer transport.CloseIdleConnections()
		response, err := transport.RoundTrip(request)
		check(t, err)
		defer response.Body.Close()
		if response.StatusCode != http.StatusForbidden {
			t.Errorf("a token with none of the roles gets %s", response.Status)
		}

		t.Setenv("EU_PASSWORD", "a")
		t.Setenv("US_PASSWORD", "b")
		out, err := exec.Command("rowjson", "call", "--config", writeConfig(t, yaml[2]), "--caller", "bob", "list_all_datasources").CombinedOutput()
		if err != nil || !strings.Contains(string(out), `"rows":[["us","mysql",false,null]]`) {
			t.Errorf("with a source for each caller: %s (%v)", out, err)
		}
	}, "postgres")
}

func TestNoRowCrossesOverAmongFiftyCallers(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		d := s.NewDatabase(t)
		roles := []string{d.NewRole(t), d.NewRole(t)}
		both := strings.Join(roles, ", ")
		user, account := d.NewAccount(t)
		d.Exec(t, "GRANT "+both+" TO "+user, "CREATE TABLE notes AS SELECT (n % 50)::text AS tenant FROM generate_series(1, 150) n",
			"CREATE TABLE visits (tenant text DEFAULT current_setting('app.tenant'), role text DEFAULT current_user, claimed int)",
			"GRANT SELECT, INSERT ON notes, visits TO "+both,
			"ALTER TABLE notes ENABLE ROW LEVEL SECURITY", "CREATE POLICY own ON notes USING (tenant = current_setting('app.tenant', true))")
		for route, url := range map[string]string{"direct": account.URL, "PgBouncer": d.ThroughPgBouncer(t, 2).As(user, "hunter2").URL} {
			t.Run(route, func(t *testing.T) {
				config := fmt.Sprintf("log: json\nmaxCalls: 4\ntimeout: 1s\nsources: [{name: shop, url: %q, allowWrites: true}]\ncallers:\n", url)
				for id := range 50 {
					config += fmt.Sprintf("- {name: c%d, token: t%d, role: %s, settings: {app.tenant: %d}, allowWrites: true}\n", id, id, roles[id%2], id)
				}
				endpoint, _ := serveTeam(t, writeConfig(t, config))
				var seen crowd
				var callers sync.WaitGroup
				for id := range 50 {
					c := dialAs(t, endpoint, protocols[id/2%2], fmt.Sprint("t", id))
					callers.Go(func() { seen.visit(t, c, id, roles[id%2]) })
				}
				callers.Wait()
				d.AwaitIdle(t)
				if seen.canceled.Load() == 0 || seen.timedOut.Load() == 0 {
					t.Errorf("%d calls were canceled and %d timed out", seen.canceled.Load(), seen.timedOut.Load())
				}
			})
		}
		var visitors, crossed int
		check(t, d.Open(t, d.Driver).QueryRow(`SELECT count(DISTINCT claimed), count(*) FILTER (WHERE tenant <> claimed::text OR role <> ($1::text[])[claimed % 2 + 1]) FROM visits`, roles).Scan(&visitors, &crossed))
		if visitors != 50 || crossed != 0 {
			t.Errorf("%d callers wrote, and %d rows were written as another caller", visitors, crossed)
		}
	}, "postgres")
}

// crowd counts the calls that were stopped.
type crowd struct{ canceled, timedOut atomic.Int64 }

// visit reads before and after each thing that could leave a transaction open.
func (seen *crowd) visit(t *testing.T, c client, id int, role string) {
	// On a slow machine a call may find no slot, or run out of time, before it is done.
	until := func(tool, sql string, want envelope.Code) envelope.Envelope {
		for {
			e, err := c.try(t.Context(), tool, arguments{"sql": sql})
			if err == nil && e.ErrorCode != want && (e.ErrorCode == envelope.Conflict || e.ErrorCode == envelope.Timeout) {
				continue
			}
			if err != nil || e.ErrorCode != want {
				t.Errorf("caller %d: %s: %+v, %v", id, sql, e, err)
			}
			return e
		}
	}
	read := func() {
		e := until("run_query", "SELECT current_user::text, string_agg(tenant, ' ') FROM notes", "")
		if want := fmt.Sprintf(`[[%q,"%d %d %d"]]`, role, id, id, id); e.Success && envelopetest.Rows(e.Data[0]) != want {
			t.Errorf("caller %d read %s", id, envelopetest.Rows(e.Data[0]))
		}
	}
	const sleep = "SELECT tenant FROM notes, pg_sleep(600)"
	read()
	switch {
	case id == 0:
		until("run_query", sleep, envelope.Timeout)
		seen.timedOut.Add(1)
	case id%3 == 0:
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(id)*10*time.Millisecond)
		if _, err := c.try(ctx, "execute_sql", arguments{"sql": sleep}); errors.Is(err, context.DeadlineExceeded) {
			seen.canceled.Add(1)
		}
		cancel()
	default:
		until("execute_sql", "SELECT 1 / (length(tenant) - length(tenant)) FROM notes", envelope.DataError)
	}
	read()
	until("execute_sql", fmt.Sprintf("INSERT INTO visits (claimed) VALUES (%d)", id), "")
	read()
}
