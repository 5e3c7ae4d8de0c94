// Command bench compares rowjson with other ways to turn a query into JSON, on
// servers that it starts, and judges the result against the project's targets.
// It needs Linux, and runs in its own folder.
//
// A whole run rewrites RESULTS.md, the figures in docs/performance.md, its chart
// and the README's headline. Any other run only prints:
//
//	go run . -only postgres/large -contenders floor,query -profiles /tmp
//	go run . -db postgres://reader@localhost/shop -query 'SELECT * FROM orders'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// defaultTime is exceeded on a slow machine, since every job runs at least three rounds.
const defaultTime = 400 * time.Second

type settings struct {
	only       *regexp.Regexp // nil for all jobs
	contenders []string
	time       time.Duration
	servers    map[string]*string // the kind of server for an engine
	nextGo     string
	profiles   string
	tiny       bool
	update     bool
	root       string // the folder to publish in
	db, query  string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if encoded := os.Getenv(orderEnv); encoded != "" {
		err = serveOrder(ctx, encoded)
	} else {
		err = benchmark(ctx, parseFlags())
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() settings {
	var s settings
	flag.StringVar(&s.db, "db", "", "the `URL` of your own database, which is only read; with -query, $ROWJSON_DB is the default")
	flag.StringVar(&s.query, "query", "", "the `SQL` to compare on your own database")
	flag.Func("only", "run the jobs whose names, such as postgres/large, match this `regexp`", func(pattern string) (err error) {
		s.only, err = regexp.Compile(pattern)
		return err
	})
	flag.Func("contenders", "run only these, by the comma-separated `names` in RESULTS.md", func(names string) error {
		s.contenders = strings.Split(names, ",")
		return nil
	})
	flag.BoolVar(&s.update, "update", false, "with -only, replace those jobs in the last whole run and publish it again")
	flag.DurationVar(&s.time, "time", defaultTime, "how long a whole run aims to take after its builds; each job has its share")
	flag.StringVar(&s.profiles, "profiles", "", "a `folder` to write each job's CPU profile to")
	flag.BoolVar(&s.tiny, "tiny", false, "try every step on a few rows, and publish in a temporary folder")
	flag.StringVar(&s.nextGo, "next-go", "go1.27.3", "the `toolchain` of the job mysql/next-go")
	s.servers = map[string]*string{
		postgresEngine: flag.String("postgres", "postgres", "the `server`: postgres, postgres15 or postgres18"),
		mysqlEngine:    flag.String("mysql", "mariadb", "the `server`: mariadb or mysql"),
	}
	flag.Parse()
	s.root = ".."
	return s
}

func benchmark(ctx context.Context, s settings) (err error) {
	if s.db != "" || s.query != "" {
		return compareOwn(ctx, s)
	}
	jobs := slices.DeleteFunc(allJobs(), func(j job) bool { return s.only != nil && !s.only.MatchString(j.String()) })
	publishes := (s.only == nil || s.update) && s.contenders == nil && s.profiles == ""
	all := &results{Machine: machine()}
	switch {
	case s.update && (s.only == nil || !publishes || s.tiny):
		return errors.New("-update needs -only, and does not go with -contenders, -profiles or -tiny")
	case s.update:
		all, err = loadResults(s.root)
	case len(jobs) == 0:
		return fmt.Errorf("-only matches none of %s", allJobs())
	case s.tiny && publishes:
		s.root, err = copyPages(s.root)
	}
	if err != nil {
		return err
	}
	err = runJobs(ctx, s, jobs, all.put)
	if ctx.Err() != nil || len(all.Outcomes) == 0 {
		return errors.Join(err, ctx.Err())
	}
	if publishes {
		err = errors.Join(err, all.save(s.root), publish(all, s.root))
		fmt.Println("Published in", s.root)
	} else {
		fmt.Print(all.tables())
	}
	fmt.Print(targetTable(slices.DeleteFunc(all.targets(), func(t target) bool { return !publishes && !t.measured() })))
	return errors.Join(err, all.failure())
}
