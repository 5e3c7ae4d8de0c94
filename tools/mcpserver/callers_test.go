package mcpserver

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/google/go-cmp/cmp"

	_ "github.com/rowjson/rowjson/drivers/sqlite"
	"github.com/rowjson/rowjson/envelope"
	"github.com/rowjson/rowjson/internal/testkit/envelopetest"
	"github.com/rowjson/rowjson/tools"
)

const (
	ada = "Authorization: Bearer ada's"
	bob = "Authorization: Bearer bob's"
)

func twoSources(t *testing.T, o tools.Options) []*tools.Tool {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	ts, err := tools.New([]tools.Source{{Name: "shop", DB: db, AllowWrites: true}, {Name: "payroll", DB: db}}, o)
	if err != nil {
		t.Fatal(err)
	}
	return ts
}

// newTeamFixture adds the tool "wait" for each caller with a token of its own.
func newTeamFixture(t *testing.T, ts []*tools.Tool, o Options) *fixture {
	return startFixture(t, time.Minute, o, func(o Options, f *fixture) http.Handler {
		a, err := o.newAuthenticator(ts)
		if err != nil {
			t.Fatal(err)
		}
		for _, id := range a.byToken {
			f.addWait(id.service)
		}
		return o.callersHandler(a)
	})
}

func adaAndBob(o Options) Options {
	o.Callers = &Callers{Tokens: map[string]tools.Caller{
		"ada's": {Name: "ada", AllowWrites: true},
		"bob's": {Name: "bob", Sources: []string{"shop"}, Tools: []string{"run_query", "execute_sql"}},
	}}
	return o
}

func toolCall(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
}

func TestEachCallerGetsOnlyItsOwn(t *testing.T) {
	f := newTeamFixture(t, twoSources(t, tools.Options{Instructions: "Be brief."}), adaAndBob(roomy))
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	for _, request := range []string{initialize, list} {
		if hers, his := f.send("POST /mcp", request, ada).body, f.send("POST /mcp", request, bob).body; !strings.Contains(hers, "payroll") || strings.Contains(his, "payroll") {
			t.Errorf("ada is told %s\nbob is told %s", hers, his)
		}
	}
	if got := f.send("POST /mcp", initialize, bob).body; !strings.Contains(got, `Be brief."`) {
		t.Errorf("no instructions in %s", got)
	}
	if got := f.send("POST /mcp", list, bob).body; strings.Contains(got, "preview_table") || !strings.Contains(got, `"cacheScope":"private"`) {
		t.Errorf("bob's tools: %s", got)
	}
	for _, c := range []struct {
		caller, tool, arguments string
		want                    envelope.Code
	}{
		{ada, "run_query", `{"datasource":"payroll","sql":"SELECT 1"}`, ""},
		{ada, "execute_sql", `{"datasource":"shop","sql":"CREATE TABLE t (a)"}`, ""},
		{ada, "execute_sql", `{"datasource":"payroll","sql":"CREATE TABLE u (a)"}`, envelope.ReadOnlyViolation},
		{bob, "run_query", `{"sql":"SELECT 1"}`, ""},
		{bob, "run_query", `{"datasource":"payroll","sql":"SELECT 1"}`, envelope.DatasourceNotFound},
		{bob, "execute_sql", `{"sql":"CREATE TABLE u (a)"}`, envelope.ReadOnlyViolation},
		{bob, "list_all_tables", `{}`, envelope.UnknownTool},
	} {
		envelopetest.Want(t, f.text(toolCall(c.tool, c.arguments), c.caller), c.want)
	}
	for _, header := range []string{"", "Authorization: Bearer ada", "Authorization: Basic ada's", "Authorization: Bearer a.b.c"} {
		if got := f.send("POST /mcp", ping, header); got.status != http.StatusUnauthorized || got.challenge != `Bearer realm="rowjson"` {
			t.Errorf("%q: %+v", header, got)
		}
	}
}

func TestCallerCannotCancelAnothersCall(t *testing.T) {
	f := newTeamFixture(t, twoSources(t, tools.Options{}), adaAndBob(roomy))
	const label = sessionHeader + ": the same"
	hers, his := f.begin(ada, label), f.begin(bob, label)
	f.send("POST /mcp", cancelWait, bob, label)
	f.want(his, "canceled")
	f.send("POST /mcp", cancelWait, bob, label)
	close(f.release)
	f.want(hers, "released")
}

func TestCallerCannotTakeAllSlots(t *testing.T) {
	f := newTeamFixture(t, twoSources(t, tools.Options{}), adaAndBob(Options{MaxCalls: 4, MaxWait: 200 * time.Millisecond}))
	answers := []<-chan string{f.begin(ada), f.begin(ada)}
	envelopetest.Want(t, f.call(ada), envelope.Conflict)
	answers = append(answers, f.begin(bob), f.begin(bob))
	close(f.release)
	for _, answer := range answers {
		f.want(answer, "released")
	}
	f.want(f.begin(ada), "released")
}

func TestSlotsForgetCallersWhoHaveLeft(t *testing.T) {
	s := newSlots(4, 2)
	first, leaveFirst := s.join(callerKey{name: "ada"})
	second, leaveSecond := s.join(callerKey{name: "ada"})
	other, leaveOther := s.join(callerKey{issuer: "https://login.example.com", name: "ada"})
	leaveFirst()
	leaveSecond()
	leaveOther()
	if first != second || first == other || len(s.shares) != 0 {
		t.Errorf("shares %v, %v and %v; %d are left", first, second, other, len(s.shares))
	}
}

func TestServeRefusesCallersThatCannotWork(t *testing.T) {
	ts := twoSources(t, tools.Options{})
	one := func(c tools.Caller) *Callers { return &Callers{Tokens: map[string]tools.Caller{"sesame": c}} }
	const address, issuer = "127.0.0.1:0", "https://login.example.com"
	for want, o := range map[string]Options{
		"needs HTTP":              {Callers: one(tools.Caller{Name: "ada"})},
		"no Token":                {HTTP: address, Token: "t", Callers: one(tools.Caller{Name: "ada"})},
		"nobody could call":       {HTTP: address, Callers: &Callers{}},
		"needs a name":            {HTTP: address, Callers: one(tools.Caller{})},
		"no boundary on source":   {HTTP: address, Callers: one(tools.Caller{Name: "ada", Role: "analyst"})},
		"is empty, or holds":      {HTTP: address, Callers: &Callers{Tokens: map[string]tools.Caller{"": {Name: "ada"}}}},
		"must be https":           {HTTP: address, Callers: &Callers{OIDC: &OIDC{Issuer: "http://login.example.com", Audience: "a"}}},
		"Audience is empty":       {HTTP: address, Callers: &Callers{OIDC: &OIDC{Issuer: issuer}}},
		"go together":             {HTTP: address, Callers: &Callers{OIDC: &OIDC{Issuer: issuer, Audience: "a", Roles: []string{"analyst"}}}},
		"a setting is no boundar": {HTTP: address, Callers: &Callers{OIDC: &OIDC{Issuer: issuer, Audience: "a", Settings: map[string]string{"app.a": "b"}}}},
	} {
		if err := Serve(t.Context(), ts, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestOnlyTheIssuersTokensForThisServerGetIn(t *testing.T) {
	key := newKey(t)
	provider := &oidctest.Server{Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}}}
	var up atomic.Bool
	login := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		provider.ServeHTTP(w, r)
	}))
	defer login.Close()
	provider.SetIssuer(login.URL)
	const audience = "https://mcp.example.com/mcp"
	o := adaAndBob(roomy)
	o.Callers.OIDC = &OIDC{Issuer: login.URL, Audience: audience, Sources: []string{"shop"}}
	var audit bytes.Buffer
	f := newTeamFixture(t, twoSources(t, tools.Options{Logger: slog.New(slog.NewTextHandler(&audit, nil))}), o)

	good := fmt.Sprintf(`{"iss":%q,"aud":%q,"sub":"eve","exp":4000000000}`, login.URL, audience)
	signed := func(key *ecdsa.PrivateKey, old, changed string) string {
		return "Authorization: Bearer " + oidctest.SignIDToken(key, "k", oidc.ES256, strings.Replace(good, old, changed, 1))
	}
	eve := signed(key, "", "")
	if hers, own := f.send("POST /mcp", ping, eve), f.send("POST /mcp", ping, ada); hers.status != http.StatusInternalServerError || own.status != http.StatusOK {
		t.Errorf("with the issuer down: %+v and %+v", hers, own)
	}
	up.Store(true)
	envelopetest.Want(t, f.text(toolCall("run_query", `{"sql":"SELECT 1"}`), eve), "")
	envelopetest.Want(t, f.text(toolCall("run_query", `{"datasource":"payroll","sql":"SELECT 1"}`), eve), envelope.DatasourceNotFound)
	envelopetest.Want(t, f.text(toolCall("execute_sql", `{"sql":"CREATE TABLE t (a)"}`), eve), envelope.ReadOnlyViolation)
	if n := strings.Count(audit.String(), " caller=eve "); n != 3 {
		t.Errorf("audit records:\n%s", &audit)
	}

	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	const metadata = metadataPath + "/mcp"
	for what, header := range map[string]string{
		"no token":         "",
		"another issuer":   signed(key, login.URL, login.URL+"/other"),
		"another audience": signed(key, audience, "https://mail.example.com"),
		"another key":      signed(newKey(t), "", ""),
		"expired":          signed(key, "4000000000", "1000000000"),
		"no expiry":        signed(key, `,"exp":4000000000`, ""),
		"not yet valid":    signed(key, `"exp"`, `"nbf":3999999999,"exp"`),
		"no subject":       signed(key, "eve", ""),
		"unsigned":         "Authorization: Bearer " + encode(`{"alg":"none"}`) + "." + encode(good) + ".",
	} {
		got := f.send("POST /mcp", ping, header)
		if got.status != http.StatusUnauthorized || got.challenge != `Bearer resource_metadata="https://mcp.example.com`+metadata+`"` {
			t.Errorf("%s: %+v", what, got)
		}
	}
	want := fmt.Sprintf(`{"resource":%q,"authorization_servers":[%q],"bearer_methods_supported":["header"]}`+"\n", audience, login.URL)
	for _, path := range []string{metadata, metadataPath} {
		if got := f.send("GET "+path, ""); got.body != want {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

func TestAudienceThatIsNoURLLeavesTheResourceToTheHost(t *testing.T) {
	i := &issuer{OIDC: OIDC{Audience: "api://rowjson"}}
	for host, want := range map[string]string{"mcp.example.com": "https://mcp.example.com", "127.0.0.1:8080": "http://127.0.0.1:8080"} {
		if got := i.metadataURL(&http.Request{Host: host}); got != want+metadataPath+"/mcp" {
			t.Errorf("%s: %s", host, got)
		}
	}
}

func TestClaimsGiveTheRoleAndTheSettingsOrARefusal(t *testing.T) {
	i := &issuer{log: slog.New(slog.DiscardHandler), OIDC: OIDC{
		RoleClaim: "access.roles", Roles: []string{"analyst", "support"}, Settings: map[string]string{"app.tenant": "https://example.com/tenant"},
	}}
	for _, c := range []struct{ roles, tenant, want string }{
		{`"access":{"roles":["admin","support","analyst"]}`, `"eu"`, "analyst eu"},
		{`"access":{"roles":"support"}`, `"'; RESET ROLE; --"`, "support '; RESET ROLE; --"},
		{`"access.roles":"support"`, `9007199254740993`, "support 9007199254740993"},
		{`"access.roles":"support"`, `false`, "support false"},
		{`"access.roles":"support"`, `"[{"`, "support [{"},
		{`"access.roles":"support"`, `""`, "refused"},
		{`"access.roles":"support"`, `null`, "refused"},
		{`"access.roles":"support"`, `["eu"]`, "refused"},
		{`"access.roles":"support"`, `{"a":1}`, "refused"},
		{`"access":{"roles":["Analyst","postgres"]}`, `"eu"`, "refused"},
		{`"access":{"roles":"analyst support"}`, `"eu"`, "refused"},
		{`"access":{"roles":{"analyst":true}}`, `"eu"`, "refused"},
		{`"access":"analyst"`, `"eu"`, "refused"},
		{`"roles":["analyst"]`, `"eu"`, "refused"},
	} {
		var all claims
		if err := json.Unmarshal([]byte(`{`+c.roles+`,"https://example.com/tenant":`+c.tenant+`}`), &all); err != nil {
			t.Fatal(err)
		}
		got := "refused"
		if caller, err := i.admit("eve", all); err == nil {
			got = caller.Role + " " + caller.Settings["app.tenant"]
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s and %s (-want +got):\n%s", c.roles, c.tenant, diff)
		}
	}
}
