//go:build unix

package main

import (
	"bufio"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rowjson/rowjson/internal/testkit/dbtest"
	"github.com/rowjson/rowjson/internal/testkit/servers"
)

const asCommandEnv = "WITHSERVERS_RUN_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asCommandEnv) != "" {
		main()
		return
	}
	m.Run()
}

func withservers(t *testing.T, existing string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asCommandEnv+"=1", servers.Env+"="+existing)
	return cmd
}

func TestExistingServersAndExitStatusArePassedOn(t *testing.T) {
	const existing = "postgres=postgres://u@localhost/db"
	cmd := withservers(t, existing, "postgres", "--", "sh", "-c", `printf %s "$`+servers.Env+`"; exit 7`)
	out, err := cmd.Output()
	if string(out) != existing || cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("got %q, %v; want %q, status 7", out, err, existing)
	}
}

func TestUnknownKindListsTheKinds(t *testing.T) {
	const want = "withservers: oracle: not a kind of server: use one of mariadb, mysql, postgres, postgres15, postgres18, trino\n"
	if out, err := withservers(t, "", "oracle", "--", "true").CombinedOutput(); err == nil || string(out) != want {
		t.Errorf("got %q, %v; want %q and a failure", out, err, want)
	}
}

func TestSignalLeavesNoServerOrData(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *dbtest.Server) {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
			t.Run(signal.String(), func(t *testing.T) {
				t.Parallel()
				cmd := withservers(t, "", s.Engine, "--", "sh", "-c", `echo "$`+servers.Env+`"; exec cat`)
				temp := sharedTempDir(t)
				cmd.Env = append(cmd.Env, "TMPDIR="+temp)
				address := startForAddress(t, cmd)
				data, err := filepath.Glob(filepath.Join(temp, "*"))
				if err != nil || len(data) != 1 || !listening(address) {
					t.Fatalf("want one running server, got folders %v, %v", data, err)
				}
				if err := cmd.Process.Signal(signal); err != nil {
					t.Fatal(err)
				}
				if cmd.Wait() == nil {
					t.Error("an interrupted run passed")
				}
				for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
					if _, err := os.Stat(data[0]); errors.Is(err, fs.ErrNotExist) && !listening(address) {
						return
					}
					if time.Now().After(deadline) {
						t.Fatalf("the server at %s, or %s, is left", address, data[0])
					}
				}
			})
		}
	}, "mariadb")
}

// sharedTempDir is open to the user that root's servers run as, unlike t.TempDir.
func sharedTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "withservers-")
	if err := errors.Join(err, os.Chmod(dir, 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// startForAddress starts cmd, which prints one KIND=URL and then waits for input.
func startForAddress(t *testing.T, cmd *exec.Cmd) string {
	cmd.Stderr = t.Output()
	_, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	cmd.WaitDelay = time.Second // A killed withservers leaves its command holding stderr.
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	line, readErr := bufio.NewReader(stdout).ReadString('\n')
	_, rawURL, _ := strings.Cut(strings.TrimSpace(line), "=")
	u, err := url.Parse(rawURL)
	if err := errors.Join(readErr, err); err != nil {
		t.Fatal(err, cmd.Wait())
	}
	return u.Host
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
