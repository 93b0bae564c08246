package mpi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Alone is the reason why a process cannot meet the other ranks. It has lost nothing
// by trying, and can still do its job by itself.
type Alone string

func (a Alone) Error() string { return string(a) }

// ErrDifferent says that the ranks have arrived with different commands. All of them get it.
const ErrDifferent Alone = "the ranks' arguments, working folders or environments differ"

func absent(limit time.Duration) Alone {
	return Alone(fmt.Sprintf("the other ranks have not all arrived in %v (%s gives the seconds to wait)", limit, WaitVariable))
}

// Delegate runs this program again as a worker, which is to call Join, and returns its exit
// status. An error of type Alone means that no worker has started on the job. Ranks
// whose command texts differ may be found out here already.
func (l Launch) Delegate(ctx context.Context, command string) (status int, err error) {
	limit, err := l.patience()
	switch {
	case err != nil:
		return 0, err
	case l.usesDescriptor() && !isSocket(number("PMI_FD")):
		// MPI would write to whichever file has that number now.
		return 0, Alone("this process has inherited a launcher's variables, but not its connection")
	case !l.claim():
		return 0, Alone("only the first command of a launch can meet the other ranks")
	}
	if err := l.callRoll(ctx, command, limit); err != nil {
		return 0, err
	}
	return supervise(ctx, limit)
}

func isSocket(descriptor int) bool {
	var info unix.Stat_t
	return unix.Fstat(descriptor, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFSOCK
}

// claim reports whether this is the rank's first attempt to meet the others, and leaves
// a mark for its later commands. Launchers let a rank start MPI once; and ranks that have
// gone their own ways would wait for one another in vain at every command.
func (l Launch) claim() bool {
	identity := l.identity()
	if identity == "" {
		return true
	}
	// A port or a process's number comes round again, but hardly with the same session.
	session, _ := unix.Getsid(0)
	name := fmt.Sprintf("taco-go-rank-%.16x", sha256.Sum256(fmt.Append(nil, identity, l.rank, session)))
	mark, err := os.OpenFile(filepath.Join(marksFolder(), name), os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return !os.IsExist(err)
	}
	_ = mark.Close() // it is empty
	return true
}

// marksFolder returns the launcher's own folder, which goes with it, or else one of
// the user's, which it rids of old marks.
func marksFolder() string {
	const lifetime = 7 * 24 * time.Hour
	if folder := os.Getenv("PMIX_SERVER_TMPDIR"); unix.Access(folder, unix.W_OK) == nil {
		return folder
	}
	folder := filepath.Join(os.TempDir(), fmt.Sprint("taco-go-ranks-", os.Getuid()))
	_ = os.Mkdir(folder, 0o700) // without marks, a later command only takes longer to give up
	marks, _ := filepath.Glob(filepath.Join(folder, "taco-go-rank-*"))
	for _, mark := range marks {
		if info, err := os.Lstat(mark); err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.Remove(mark)
		}
	}
	return folder
}
