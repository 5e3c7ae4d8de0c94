package servers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A kind says where the program of one kind of server comes from.
type kind struct {
	engine  *engine
	program string   // its path in a conda prefix
	system  []string // where else it may be: a name on PATH, or a glob
	version string   // a regexp that the --version of a system program must match
	apt     string   // a Debian package, if any
	conda   string   // a conda-forge package, if any
}

var postgresPlaces = []string{
	"postgres",
	"/usr/lib/postgresql/*/bin/postgres",
	"/usr/pgsql-*/bin/postgres",
	"/opt/homebrew/opt/postgresql*/bin/postgres",
}

var kinds = map[string]kind{
	"postgres": {
		engine: &postgres, program: "bin/postgres", system: postgresPlaces, version: `PostgreSQL`,
		apt: "postgresql", conda: "postgresql=18",
	},
	"postgres15": {
		engine: &postgres, program: "bin/postgres", system: postgresPlaces, version: `\(PostgreSQL\) 15\.`,
		apt: "postgresql-15", conda: "postgresql=15",
	},
	"postgres18": {
		engine: &postgres, program: "bin/postgres", system: postgresPlaces, version: `\(PostgreSQL\) 18\.`,
		apt: "postgresql-18", conda: "postgresql=18",
	},
	// conda-forge's mariadb is a Python client, not the server.
	"mariadb": {
		engine: &mariadb, system: []string{"mariadbd", "/usr/sbin/mariadbd"}, version: `MariaDB`,
		apt: "mariadb-server",
	},
	// Not from apt, where MySQL's packages would remove MariaDB's.
	"mysql": {
		engine: &mysql, program: "bin/mysqld", system: []string{"mysqld", "/usr/sbin/mysqld"}, version: `Ver (8\.4|9)\.`,
		conda: "mysql-server=8.4",
	},
	"trino": {engine: &trino, program: "lib/jvm/bin/java", conda: "trino-server=434"},
}

// Kinds lists the names that Start takes.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// installedMark is written in a conda prefix last, so that an interrupted
// installation is not taken for a whole one.
const installedMark = ".installed"

// provide returns the path of the kind's program, installing it if need be.
func (k kind) provide(ctx context.Context) (string, error) {
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, strings.ReplaceAll(k.conda, "=", "-"))
	if program := k.find(ctx, prefix); program != "" {
		return program, nil
	}
	unlock, err := lock(cache)
	if err != nil {
		return "", err
	}
	defer unlock()
	if program := k.find(ctx, prefix); program != "" {
		return program, nil // Another process installed it meanwhile.
	}

	var advice []string
	var failures error
	if k.apt != "" {
		failures = installApt(ctx, k.apt)
		if program := k.find(ctx, prefix); program != "" {
			return program, nil
		}
		advice = append(advice, k.apt+" (Debian's name for it)")
	}
	if k.conda != "" {
		err := installConda(ctx, k.conda, prefix)
		if err == nil {
			return filepath.Join(prefix, k.program), nil
		}
		failures = errors.Join(failures, err)
		advice = append(advice, "micromamba (to fetch "+k.conda+" from conda-forge)")
	}
	return "", errors.Join(fmt.Errorf("not found: install %s, or set %s", strings.Join(advice, " or "), Env), failures)
}

// find returns "" when the program is not installed.
func (k kind) find(ctx context.Context, prefix string) string {
	version := regexp.MustCompile(k.version)
	for _, place := range k.system {
		paths, _ := filepath.Glob(place) // The patterns are constant and valid.
		if !filepath.IsAbs(place) {
			path, _ := exec.LookPath(place)
			paths = []string{path}
		}
		for _, path := range paths {
			// A program's companions are beside the file, not beside a link to it.
			if path, err := filepath.EvalSymlinks(path); err == nil {
				if out, err := exec.CommandContext(ctx, path, "--version").Output(); err == nil && version.Match(out) {
					return path
				}
			}
		}
	}
	if _, err := os.Stat(filepath.Join(prefix, installedMark)); err == nil && k.conda != "" {
		return filepath.Join(prefix, k.program)
	}
	return ""
}

// cacheDir holds the conda prefixes. Root's servers run as another user, who
// cannot read root's home.
func cacheDir() (string, error) {
	dir := "/var/cache"
	if os.Geteuid() != 0 {
		var err error
		if dir, err = os.UserCacheDir(); err != nil {
			return "", err
		}
	}
	dir = filepath.Join(dir, "rowjson", "servers")
	return dir, os.MkdirAll(dir, 0o755)
}

func installApt(ctx context.Context, name string) error {
	if _, err := exec.LookPath("apt-get"); err != nil || os.Geteuid() != 0 {
		return errors.New("apt-get is missing, or needs root")
	}
	fmt.Fprintf(os.Stderr, "servers: looking for %s with apt-get\n", name)
	// One unreachable source fails the update, yet the others may have the package.
	updateErr := run(exec.CommandContext(ctx, "apt-get", "update"))
	cmd := exec.CommandContext(ctx, "apt-get", "install", "--yes", "--no-install-recommends", "--no-remove", name)
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	if err := run(cmd); err != nil {
		return errors.Join(updateErr, err)
	}
	return nil
}

func installConda(ctx context.Context, spec, prefix string) error {
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		fmt.Fprintf(os.Stderr, "servers: installing %s from conda-forge in %s\n", spec, prefix)
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		err := run(exec.CommandContext(ctx, tool, "create", "--yes", "--quiet", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", spec))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(prefix, installedMark), nil, 0o644)
	}
	return errors.New("none of micromamba, mamba and conda is on PATH")
}
