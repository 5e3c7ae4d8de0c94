//go:build unix

package servers

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
)

// nobody is the user and group of root's servers, as PostgreSQL refuses root.
const nobody = 65534

// unprivileged hands dir to the user that a server runs as, and returns the
// attributes that start a process as that user. A process group of its own
// keeps Ctrl-C from a server, so that it is stopped in order.
func unprivileged(dir string) (*syscall.SysProcAttr, error) {
	attr := &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() != 0 {
		return attr, nil
	}
	attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return attr, os.Chown(dir, nobody, nobody)
}

// watch starts a shell that signals pid and deletes dir if this process ends,
// however it ends, before dismiss is called. The shell waits on a pipe that
// only this process holds open.
func watch(pid int, stop syscall.Signal, dir string) (dismiss func(), err error) {
	const script = `read -r line; kill "-$1" "$2"; sleep 5; rm -rf "$3"`
	cmd := exec.Command("/bin/sh", "-c", script, "watch", strconv.Itoa(int(stop)), strconv.Itoa(pid), dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // Reports the kill, and closes the pipe.
	}, nil
}

// lock waits for sole use of dir, among goroutines and processes alike.
func lock(dir string) (unlock func(), err error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() { _ = f.Close() }, nil
}

// locale names a UTF-8 locale that the system always has.
func locale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}
