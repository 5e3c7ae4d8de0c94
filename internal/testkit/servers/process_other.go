//go:build !unix

package servers

import (
	"errors"
	"syscall"
)

var errUnsupported = errors.New("starting servers needs Linux or macOS: set " + Env + " to running ones")

func unprivileged(string) (*syscall.SysProcAttr, error) { return nil, errUnsupported }

func watch(int, syscall.Signal, string) (func(), error) { return nil, errUnsupported }

func lock(string) (func(), error) { return nil, errUnsupported }

func locale() string { return "C" }
