package mpi

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// peerOf names the process at the other end of a socket, or returns "".
func peerOf(socket int) string {
	peer, err := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return ""
	}
	return strconv.Itoa(peer) + "\n"
}

// IsOwnPipe takes every pipe for the launcher's, since macOS does not show another process's files.
func (Launch) IsOwnPipe(os.FileInfo) bool { return false }
