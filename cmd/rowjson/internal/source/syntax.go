package source

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/xo/dburl"
)

// dburl would otherwise guess an engine from the files on disk.
func init() { dburl.ResolveSchemeType = false }

var (
	errEncoding = errors.New("the URL is not valid: percent-encode any of % @ / ? # and a space in a password or a name (%25 %40 %2F %3F %23 %20)")
	errHost     = errors.New("the URL's host or port is not valid: write " + serverForm + ", with an IPv6 address in [ ]")
)

var (
	schemePattern = regexp.MustCompile(`(?is)^(jdbc:)?([a-z0-9]+)(\+\w+)?:(.*)$`)
	// The account ends at the last @ before the path.
	authorityPattern = regexp.MustCompile(`(?s)^//([^/?#]*@)?([^/?#]*)(.*)$`)
	// Other clients take these as they are in an account, and net/url does not.
	unescaped = regexp.MustCompile("[\"<>\\[\\\\\\]^`{|}[:^ascii:]]")
	goAddress = regexp.MustCompile(`^tcp\((.*)\)$`)
	// JDBC puts the account among the parameters.
	accountParameter = regexp.MustCompile(`(?i)(^|&)(user|password)=[^&]*`)
)

// splitScheme cuts jdbc:scheme+suffix:rest, and gives the first three in lower case.
func splitScheme(raw string) (jdbc, scheme, suffix, rest string) {
	m := schemePattern.FindStringSubmatch(raw)
	if m == nil {
		return "", "", "", ""
	}
	return strings.ToLower(m[1]), strings.ToLower(m[2]), strings.ToLower(m[3]), m[4]
}

// parse reads a URL as the clients of databases write it, which is more loosely
// than net/url and dburl allow. u's scheme is whole, with any jdbc: and +suffix, as
// these change what some parameters mean. Its host may be a list or a socket's path.
func parse(raw string) (u *url.URL, parsed *dburl.URL, err error) {
	jdbc, scheme, suffix, rest := splitScheme(raw)
	transport := ""
	if slices.Contains([]string{"+tcp", "+udp", "+unix"}, suffix) {
		transport = suffix
	}
	rest, hosts := standardAuthority(rest)
	standard := scheme + transport + ":" + rest
	if u, err = url.Parse(standard); err != nil || strings.Contains(rest, "#") {
		return nil, nil, syntaxError(rest)
	}
	parsed, err = dburl.Parse(standard)
	if reason, ok := errors.AsType[dburl.Error](err); ok {
		return nil, nil, fmt.Errorf("the URL is not valid: %w", reason)
	} else if err != nil {
		return nil, nil, syntaxError(rest)
	}
	// For a file, u stays as written: dburl's copy does not say whether its path is decoded.
	if parsed.Opaque == "" {
		u = &parsed.URL
		// A / or ? in a password ends the host early, and a failure to connect would quote the rest.
		if strings.Contains(u.EscapedPath()+accountParameter.ReplaceAllString(u.RawQuery, ""), "@") {
			return nil, nil, errEncoding
		}
		if strings.ContainsAny(u.Path, ";&") && strings.Contains(u.EscapedPath(), "=") || strings.ContainsAny(u.Host+hosts, ";&=") {
			return nil, nil, errors.New("the URL has parameters before any ?: write " + serverForm + "?KEY=VALUE&KEY=VALUE")
		}
	}
	if strings.HasSuffix(u.Host, "(") { // as in unix(/path)
		return nil, nil, errors.New("the URL's host is not valid: write a socket's path in its place, with each / as %2F")
	}
	if hosts != "" {
		if u.Host, err = url.PathUnescape(hosts); err != nil {
			return nil, nil, errHost
		}
	}
	u.Scheme = jdbc + scheme + suffix
	return u, parsed, nil
}

// standardAuthority rewrites the account and the host in what follows a scheme.
// Hosts that net/url has no syntax for are returned apart, and get a stand-in.
func standardAuthority(rest string) (standard, hosts string) {
	m := authorityPattern.FindStringSubmatch(rest)
	if m == nil {
		return rest, ""
	}
	account, host := unescaped.ReplaceAllStringFunc(m[1], url.QueryEscape), goAddress.ReplaceAllString(m[2], "$1")
	if strings.Contains(host, ",") || strings.HasPrefix(strings.ToUpper(host), "%2F") {
		hosts, host = host, "localhost"
	}
	return "//" + account + host + m[3], hosts
}

// syntaxError names the part of a URL that does not parse.
func syntaxError(rest string) error {
	m := authorityPattern.FindStringSubmatch(rest)
	if m == nil || strings.Contains(m[3], "@") {
		return errEncoding
	}
	if _, err := url.Parse("//" + m[2]); err != nil {
		return errHost
	}
	return errEncoding
}
