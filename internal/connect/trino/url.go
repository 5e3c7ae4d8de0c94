package trino

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/url"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowjson/rowjson/internal/connect/urlparam"
)

// parameters are the client's. It ignores what it does not know, so we refuse that.
var parameters = strings.Fields(`
	catalog schema source session_properties extra_credentials roles clientTags resourceEstimates trace_token client_info language timezone
	explicitPrepare query_timeout request_retry_timeout request_retry_max_attempts heartbeat_interval httpProxy socksProxy
	accessToken externalAuthentication externalAuthenticationTimeout
	SSLCertPath SSLCert SSLClientCertPath SSLClientCert SSLClientKeyPath SSLClientKey SSLVerification
	KerberosEnabled KerberosKeytabPath KerberosPrincipal KerberosRealm KerberosConfigPath KerberosRemoteServiceName
	KerberosCredentialCachePath KerberosServicePrincipalPattern KerberosUseCanonicalHostname`)

// defaults replace the client's own, which are its name as the source, the process's time
// zone, which changes values, and two minutes of retries before a wrong address is reported.
var defaults = url.Values{"source": {"rowjson"}, "timezone": {"UTC"}, "request_retry_timeout": {"5s"}}

const tlsAdvice = "for TLS, write SSL=true, with SSLCertPath=FILE for a private CA, and SSLClientCertPath=FILE&SSLClientKeyPath=FILE for a client certificate, all in PEM"

// dsnOf takes trino://user@host:port/catalog/schema.
func dsnOf(u *url.URL, _ string) (string, error) {
	if _, err := urlparam.Client(u); err != nil {
		return "", err
	}
	if strings.ContainsAny(u.Host, ",/") {
		return "", errors.New("the URL must have one host: write trino://USER@HOST:PORT/CATALOG/SCHEMA")
	}
	params := urlparam.Parse(u.RawQuery, url.QueryUnescape)
	password, _ := u.User.Password()
	user, password := cmp.Or(u.User.Username(), params.Value("user")), cmp.Or(password, params.Value("password"))
	secure := takeTLS(params, urlparam.IsJDBC(u) && u.Port() == "443")
	query := takeQuery(params)
	if err := params.Err(); err != nil {
		return "", err
	}
	if !secure && (password != "" || query.Has("accessToken")) {
		return "", errors.New("a password or token is sent only over TLS: add SSL=true to the URL")
	}

	// Trino's names are in lower case, and it does not fold those of a session.
	dsn, port := url.URL{Scheme: "http", Path: strings.ToLower(u.Path), RawQuery: query.Encode()}, "8080"
	if secure {
		dsn.Scheme, port = "https", "443"
	}
	dsn.Host = net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), port))
	if password != "" {
		dsn.User = url.UserPassword(user, password)
	} else if user != "" {
		dsn.User = url.User(user)
	}
	return dsn.String(), check(dsn.String())
}

// takeTLS reads JDBC's SSL and Python's http_scheme. The client verifies the
// server unless SSLVerification says otherwise.
func takeTLS(params *urlparam.List, byDefault bool) bool {
	tls := params.TLS()
	tls.TakeSwitch(urlparam.Require, urlparam.Disable, "SSL")
	for _, p := range params.Take("http_scheme") {
		mode, ok := map[string]urlparam.TLSMode{"http": urlparam.Disable, "https": urlparam.Require}[p.Value]
		if !ok {
			params.Fail(p, "must be http or https")
		}
		tls.Ask(p, mode)
	}
	return tls.Mode == urlparam.Require || tls.Mode == urlparam.Unset && byDefault
}

// takeQuery returns the parameters that are left, in the client's spelling.
func takeQuery(params *urlparam.List) url.Values {
	query := maps.Clone(defaults)
	for _, name := range parameters {
		for i, p := range params.Take(name) {
			if i > 0 {
				params.Fail(p, "is given twice")
			}
			if p.Is("catalog", "schema") {
				p.Value = strings.ToLower(p.Value)
			}
			if p.Is("timezone") && !isZone(p.Value) {
				params.Fail(p, "must be a zone such as Europe/Berlin, or an offset such as %2B05:30")
			}
			query.Set(name, p.Value)
		}
	}
	for _, p := range params.Rest(tlsAdvice) {
		params.Fail(p, "is not one that Trino's Go client knows")
	}
	return query
}

// isZone asks the client, which reads a zone only when it opens a connection. That sends nothing.
func isZone(name string) bool {
	conn, err := new(trino.Driver).Open("http://localhost?timezone=" + url.QueryEscape(name))
	return err == nil && conn.Close() == nil
}

// check finds what the client would ignore, such as a certificate without TLS.
func check(dsn string) error {
	config, err := trino.ParseDSN(dsn)
	if err == nil {
		_, err = trino.NewConnector(config)
	}
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), `: "`) // what it quotes may be a credential
		return errors.New(message)
	}
	return nil
}
