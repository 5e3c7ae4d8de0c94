package connect

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xo/dburl"
)

// dburl would otherwise guess an engine from the files on disk.
func init() { dburl.ResolveSchemeType = false }

const serverForm = "SCHEME://USER:PASSWORD@HOST:PORT/DATABASE"

var (
	errEncoding = errors.New("the URL is not valid: percent-encode any of % @ / ? # and a space in a password or a name (%25 %40 %2F %3F %23 %20)")
	errHost     = errors.New("the URL's host or port is not valid: write " + serverForm + ", with an IPv6 address in [ ]")
)

// splitScheme cuts "jdbc:MySQL+x://db" into "jdbc:mysql+x", "mysql" and "//db".
func splitScheme(raw string) (whole, name, rest string) {
	name, rest, ok := strings.Cut(raw, ":")
	if strings.EqualFold(name, "jdbc") {
		name, rest, ok = strings.Cut(rest, ":")
	}
	if !ok {
		return "", "", ""
	}
	name, _, _ = strings.Cut(strings.ToLower(name), "+")
	return strings.ToLower(raw[:len(raw)-len(rest)-1]), name, rest
}

// parse reads a URL as the clients of databases write it, which is more loosely
// than net/url and dburl allow. u's scheme is whole, with any jdbc: and +suffix, as
// these change what some parameters mean. Its host may be a list or a socket's path.
func parse(raw string) (u *url.URL, parsed *dburl.URL, err error) {
	whole, scheme, rest := splitScheme(raw)
	if _, suffix, _ := strings.Cut(whole, "+"); slices.Contains([]string{"tcp", "udp", "unix"}, suffix) {
		scheme += "+" + suffix
	}
	rest, hosts, err := standardAuthority(rest)
	if err != nil {
		return nil, nil, err
	}
	if u, err = url.Parse(scheme + ":" + rest); err != nil || strings.Contains(rest, "#") {
		return nil, nil, errEncoding
	}
	parsed, err = dburl.Parse(scheme + ":" + rest)
	if reason, ok := errors.AsType[dburl.Error](err); ok {
		return nil, nil, fmt.Errorf("the URL is not valid: %w", reason)
	} else if err != nil {
		return nil, nil, errEncoding
	}
	// For a file, u stays as written, because dburl's copy does not say whether its path is decoded.
	if parsed.Opaque == "" {
		u = &parsed.URL
		if hasStrayAt(u) {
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
	u.Scheme = whole
	return u, parsed, nil
}

// hasStrayAt finds the @ that is left over when a / or ? in a password has ended the host
// early. A failure to connect would then quote the rest of the password.
func hasStrayAt(u *url.URL) bool {
	for parameter := range strings.SplitSeq(u.RawQuery, "&") {
		key, _, _ := strings.Cut(strings.ToLower(parameter), "=")
		if key != "user" && key != "password" && strings.Contains(parameter, "@") { // JDBC puts the account here
			return true
		}
	}
	return strings.Contains(u.EscapedPath(), "@")
}

// standardAuthority rewrites the account and the host in what follows a scheme, so that
// net/url can read them. Hosts that it has no syntax for are returned apart.
func standardAuthority(rest string) (standard, hosts string, err error) {
	after, ok := strings.CutPrefix(rest, "//")
	if !ok {
		return rest, "", nil
	}
	end := strings.IndexAny(after+"/", "/?#")
	at := strings.LastIndexByte(after[:end], '@')
	account, host, tail := "", after[at+1:end], after[end:]
	if at >= 0 {
		if account, err = escapeAccount(after[:at]); err != nil {
			return "", "", err
		}
	}
	if address, ok := strings.CutPrefix(host, "tcp("); ok && strings.HasSuffix(address, ")") {
		host = strings.TrimSuffix(address, ")")
	}
	if strings.Contains(host, ",") || strings.HasPrefix(strings.ToUpper(host), "%2F") {
		hosts, host = host, "localhost"
	}
	if _, err := url.Parse("//" + host); err != nil && !strings.Contains(tail, "@") {
		return "", "", errHost
	}
	return "//" + account + host + tail, hosts, nil
}

// escapeAccount encodes the characters that other clients take as they are.
func escapeAccount(account string) (string, error) {
	name, password, hasPassword := strings.Cut(account, ":")
	name, nameErr := url.PathUnescape(name)
	password, passwordErr := url.PathUnescape(password)
	switch {
	case nameErr != nil || passwordErr != nil || strings.ContainsAny(account, " \t\r\n"):
		return "", errEncoding
	case hasPassword:
		return url.UserPassword(name, password).String() + "@", nil
	}
	return url.User(name).String() + "@", nil
}

// NotAURL says what to write in place of text, which begins with no known scheme.
func NotAURL(text string) error {
	message := "the URL must begin with one of " + strings.Join(slices.Sorted(maps.Keys(schemes)), ": ") + ":"
	beforeSlashes, _, hasSlashes := strings.Cut(text, "://")
	switch {
	case hasSlashes && strings.ContainsAny(beforeSlashes, ` '"`):
		message += " (give the URL alone, without quotes or a command)"
	case strings.Contains(text, "@tcp("), strings.Contains(text, "@unix("):
		message += " (in place of a Go driver's DSN, write " + serverForm + ")"
	case strings.ContainsAny(text, " ;") && strings.Contains(text, "="), strings.Contains(text, " -"):
		message += " (in place of a list of settings, write " + serverForm + "?KEY=VALUE)"
	case strings.HasPrefix(strings.ToLower(text), "file:"), !strings.Contains(text, ":") && filepath.Ext(text) != "":
		message += " (for a file, write SCHEME:PATH)"
	}
	return errors.New(message)
}
