package main

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// clientCPU is this process's user and system time, on all of its threads. Its
// clock in cpuTime would move only with the kernel's ticks during a profile.
func clientCPU() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// cpuTime is the user and system time of another process, or 0 if it has ended.
func cpuTime(pid int) time.Duration {
	const scheduled = 2 // with ^pid<<3, the clock that clock_getcpuclockid(3) returns
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|scheduled), &t)
	return time.Duration(t.Nano())
}

// serverCPU adds a process's children to it, as PostgreSQL has one for each
// connection. It is 0 if pid is.
func serverCPU(pid int) (time.Duration, error) {
	if pid == 0 {
		return 0, nil
	}
	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	total := cpuTime(pid)
	for child := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			total += cpuTime(pid)
		}
	}
	return total, err
}

// peakRSS asks /proc, since getrusage gives a child its parent's peak.
func peakRSS(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, field, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kib float64
	_, err = fmt.Sscan(string(field), &kib)
	return kib * 1024, err
}
