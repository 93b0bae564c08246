package mpi

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// peerOf names the process at the other end of a socket, or returns "".
func peerOf(socket int) string {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil || peer.Pid == 0 {
		return ""
	}
	return fmt.Sprintln(peer.Pid, statField(int(peer.Pid), startField))
}

// The fields of /proc/PID/stat, counted from the one after the program's name.
const parentField, startField = 1, 19

func statField(process, field int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process))
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if field >= len(fields) {
		return 0
	}
	value, _ := strconv.Atoi(fields[field])
	return value
}

// IsOwnPipe reports whether a pipe is not the standard input that the launcher gave this
// rank, but one that the rank's script has made since.
func (l Launch) IsOwnPipe(pipe os.FileInfo) bool {
	top, setting := os.Getpid(), l.launcher.rank+"="+os.Getenv(l.launcher.rank)
	for {
		parent := statField(top, parentField)
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", parent))
		if !slices.Contains(strings.Split(string(environment), "\x00"), setting) {
			break
		}
		top = parent
	}
	given, err := os.Stat(fmt.Sprintf("/proc/%d/fd/0", top))
	return err == nil && !os.SameFile(given, pipe)
}
