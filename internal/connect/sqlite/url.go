package sqlite

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/rowjson/rowjson/internal/connect"
	"github.com/rowjson/rowjson/internal/connect/urlparam"
)

// dsnOf makes a file: URI, the only form in which the driver can be told not to
// create the file. mode=rwc in the URL allows that.
func dsnOf(u *url.URL, _ string) (string, error) {
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.ForceQuery || u.RawQuery != "" && !strings.Contains(u.RawQuery, "=") {
		return "", errors.New("what follows ? is not KEY=VALUE: write ? in the path as %3F")
	}
	path, err := pathOf(u, query.Get("mode") == "rwc")
	if err != nil {
		return "", err
	}
	if !query.Has("mode") {
		query.Set("mode", "rw")
	}
	setDefault(query, "busy_timeout", "5000", "_busy_timeout", "_timeout")
	setDefault(query, "foreign_keys", "1", "_foreign_keys", "_fk")
	return "file:" + url.PathEscape(path) + "?" + query.Encode(), nil
}

// setDefault adds a pragma, unless query sets it, as a _pragma or by one of the driver's shorthands.
func setDefault(query url.Values, pragma, value string, shorthands ...string) {
	sets := func(given string) bool { return strings.HasPrefix(strings.ToLower(strings.TrimSpace(given)), pragma) }
	if !slices.ContainsFunc(shorthands, query.Has) && !slices.ContainsFunc(query["_pragma"], sets) {
		query.Add("_pragma", pragma+"("+value+")")
	}
}

// pathOf returns the file that u names.
func pathOf(u *url.URL, creates bool) (string, error) {
	client, err := urlparam.Client(u, "pysqlite", "aiosqlite")
	if err != nil {
		return "", err
	}
	path, err := url.PathUnescape(u.Opaque)
	if err != nil {
		return "", errors.New("write % in the path as %25")
	}
	path += u.Host + u.Path
	// To SQLAlchemy the third slash of sqlite:///a.db only ends the host.
	if relative, ok := strings.CutPrefix(u.Path, "/"); ok && u.Host == "" && !u.OmitHost {
		if client != "" {
			path = relative
		} else if !creates && !exists(path) && exists(relative) {
			return "", fmt.Errorf("the URL's three slashes begin the absolute path %s, where there is no file: write sqlite:%s", path, relative)
		}
	}
	return connect.ExpandHome(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
