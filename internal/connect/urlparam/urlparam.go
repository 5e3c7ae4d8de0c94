// Package urlparam reads the parameters of a database URL, whichever client's
// spelling they have. Its errors name a parameter and never quote a value.
package urlparam

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Param is one decoded KEY=VALUE.
type Param struct {
	Key, Value string

	position    int  // from 1
	bare        bool // written without =
	afterSecret bool
}

// String names p in a message. A parameter that follows a password is named by its
// position, since it may be the rest of a password that holds an &.
func (p Param) String() string {
	if p.afterSecret {
		return fmt.Sprintf("the URL's parameter number %d (if it is part of a password, write & as %%26)", p.position)
	}
	return fmt.Sprintf("the URL's parameter %.64q", p.Key)
}

// Is reports whether p has one of these names. Letter case, _ and - are not
// compared, so that sslmode stands for sslMode and ssl-mode too.
func (p Param) Is(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return fold(name) == fold(p.Key) })
}

var separators = strings.NewReplacer("_", "", "-", "")

func fold(s string) string { return separators.Replace(strings.ToLower(s)) }

// List holds the parameters that have not been taken yet, in the URL's order,
// and the first error that was found among those that have.
type List struct {
	params []Param
	err    error
}

var (
	secretKey = regexp.MustCompile(`(?i)(password|passwd|pwd|token|secret|credentials)$`)
	// A wrong separator would hide the next parameter, which may ask for TLS.
	wrongSeparator = regexp.MustCompile(`[?;][\w-]+=`)
)

// Parse reads a URL's query. unescape is [url.QueryUnescape], for which + is a
// space, or [url.PathUnescape].
func Parse(query string, unescape func(string) (string, error)) *List {
	l, afterSecret := new(List), false
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		rawKey, rawValue, hasValue := strings.Cut(pair, "=")
		key, keyErr := unescape(rawKey)
		value, valueErr := unescape(rawValue)
		p := Param{Key: cmp.Or(key, rawKey), Value: value, position: len(l.params) + 1, bare: !hasValue, afterSecret: afterSecret}
		switch {
		case keyErr != nil || valueErr != nil:
			l.Fail(p, "is not percent-encoded: write % as %25")
		case wrongSeparator.MatchString(rawValue) && !secretKey.MatchString(key):
			l.Fail(p, "runs into the next: put & between parameters, and write ; and ? in a value as %3B and %3F")
		}
		l.params = append(l.params, p)
		afterSecret = afterSecret || secretKey.MatchString(key)
	}
	return l
}

// Fail records that p is wrong. The reason follows p's name in the message.
func (l *List) Fail(p Param, reason string) {
	l.err = cmp.Or(l.err, errors.New(p.String()+" "+reason))
}

// Err returns the first failure.
func (l *List) Err() error { return l.err }

// Take removes and returns the parameters that have one of these names.
func (l *List) Take(names ...string) (taken []Param) {
	l.params = slices.DeleteFunc(l.params, func(p Param) bool {
		if !p.Is(names...) {
			return false
		}
		p.afterSecret = false // A known name is no part of a password.
		taken = append(taken, p)
		return true
	})
	return taken
}

// Value takes a parameter that has several names, and returns its last value or "".
func (l *List) Value(names ...string) (value string) {
	for _, p := range l.Take(names...) {
		value = p.Value
	}
	return value
}

// Refuse fails if the URL has one of these parameters.
func (l *List) Refuse(reason string, names ...string) {
	for _, p := range l.Take(names...) {
		l.Fail(p, reason)
	}
}

// Bool reads p as a switch. A name with no value switches it on.
func (l *List) Bool(p Param) bool {
	switch strings.ToLower(p.Value) {
	case "", "1", "t", "true", "yes", "on":
		return true
	case "0", "f", "false", "no", "off":
	default:
		l.Fail(p, "must be true or false")
	}
	return false
}

// Switch takes a switch, and reports whether it is there and on.
func (l *List) Switch(names ...string) (on bool) {
	for _, p := range l.Take(names...) {
		on = l.Bool(p)
	}
	return on
}

// Number reads p as a whole number that is not negative.
func (l *List) Number(p Param) int {
	n, err := strconv.ParseUint(p.Value, 10, 31)
	if err != nil {
		l.Fail(p, "must be a whole number")
	}
	return int(n)
}

// Rest takes the parameters that are left. One that seems to be about TLS fails
// with advice, before a login could be sent without what it asks for.
func (l *List) Rest(advice string) []Param {
	rest := l.params
	l.params = nil
	for _, p := range rest {
		switch {
		case aboutTLS.MatchString(p.Key):
			l.Fail(p, "is not supported: "+advice)
		case p.bare:
			l.Fail(p, "has no value: write KEY=VALUE")
		}
	}
	return rest
}

// PoolSettings are the parameters with which Prisma and pgxpool size their pools and their
// caches of statements. They mean nothing to our pool.
var PoolSettings = strings.Fields(`connection_limit pool_timeout socket_timeout statement_cache_size
	max_connection_lifetime max_idle_connection_lifetime pool_max_conns pool_min_conns pool_min_idle_conns
	pool_max_conn_lifetime pool_max_conn_lifetime_jitter pool_max_conn_idle_time pool_health_check_period`)

// IsJDBC reports whether u was written with jdbc: before it.
func IsJDBC(u *url.URL) bool { return strings.HasPrefix(u.Scheme, "jdbc:") }

// Client returns what follows the + in u's scheme, where SQLAlchemy names a Python
// driver. Anything but a known name is an error, since +ssl or +ssh asks for more.
func Client(u *url.URL, known ...string) (string, error) {
	scheme, client, found := strings.Cut(u.Scheme, "+")
	if found && !slices.Contains(known, client) {
		return "", fmt.Errorf("the URL's scheme ends in +%s, which is not supported: begin it with %s:, and ask for TLS in a parameter", client, scheme)
	}
	return client, nil
}
