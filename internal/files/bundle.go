package files

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
)

func isBundle(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && startsWith("ustar")(head[magicAt:])
}

// openBundle reads the tensor in a tar archive, among any other members. Nothing is unpacked.
func openBundle(s *Source) (*content, error) {
	archive := tar.NewReader(s.reader)
	name, passed, err := findMember(s, archive, isMainMember)
	if errors.Is(err, io.EOF) && s.isRegular() && slices.ContainsFunc(passed, isListMember) {
		if err = s.reopen(); err == nil {
			archive = tar.NewReader(s.reader)
			name, _, err = findMember(s, archive, isListMember)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("expected a member Name/Name.mtx, Name/Name.rb, Name/out.Name or Name.tns in the archive, found %s", text.Quote(passed...))
	}
	if err != nil {
		return nil, err
	}
	s.Name, s.path, s.plain = fmt.Sprintf("%s(%s)", s.Name, name), name, nil
	if err := s.start(expanded{archive, "tar"}); err != nil {
		return nil, err
	}
	if extension, _ := extensions(name); !isListMember(name) {
		return byExtension(extension).open(s)
	}
	c, err := openTNS(s)
	if err == nil {
		c.scan = warningOfOthers(s, archive, c.scan)
	}
	return c, err
}

// findMember moves to the next file whose name passes a test, or returns io.EOF. It also
// returns the names of the first few that it passed, and of any list among the rest.
func findMember(s *Source, archive *tar.Reader, wanted func(string) bool) (name string, passed []string, _ error) {
	const shown = 8
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return "", passed, io.EOF
		}
		if err = cmp.Or(s.ctx.Err(), err); err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return "", nil, fmt.Errorf("reading the archive: %w", err)
		}
		if member.Typeflag == tar.TypeReg && wanted(member.Name) {
			return member.Name, passed, nil
		}
		if len(passed) < shown || len(passed) == shown && isListMember(member.Name) {
			passed = append(passed, member.Name)
		}
	}
}

// isMainMember reports whether a member is named as a collection names its tensor: after its
// folder by SuiteSparse and KONECT, and with no folder by FROSTT.
func isMainMember(member string) bool {
	folder, name := path.Base(path.Dir(member)), path.Base(member)
	own := []string{folder + ".mtx", folder + ".rb", folder + ".tns", "out." + folder}
	return slices.ContainsFunc(own, func(other string) bool { return strings.EqualFold(name, other) }) || folder == "." && isListMember(member)
}

// isListMember reports whether a member is a .tns file or KONECT's list of edges. The
// sidecar that macOS adds for a file has the same name after "._".
func isListMember(member string) bool {
	name := path.Base(member)
	extension, _ := extensions(name)
	return !strings.HasPrefix(name, ".") && (extension == ".tns" || strings.HasPrefix(name, "out.") && byExtension(extension) == nil)
}

// warningOfOthers makes a member's scan look through the rest of the archive for another list.
func warningOfOthers(s *Source, archive *tar.Reader, scan func(yield) error) func(yield) error {
	return func(yield yield) error {
		if err := scan(yield); err != nil {
			return err
		}
		other, _, err := findMember(s, archive, isListMember)
		if err == nil {
			s.warn("the archive also holds %s, which is not read; unpack it to choose", other)
		} else if !errors.Is(err, io.EOF) {
			return err
		}
		return nil
	}
}
