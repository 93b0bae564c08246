package files

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/taco-go/taco/internal/files/text"
)

func isBundle(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && startsWith("ustar")(head[magicAt:])
}

// openBundle reads the matrix in an archive of the SuiteSparse Matrix Collection: the
// member Name/Name.mtx or Name/Name.rb, among any others. Nothing is unpacked.
func openBundle(s *Source) (*content, error) {
	archive := tar.NewReader(s.reader)
	var seen []string
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("expected a member Name/Name.mtx or Name/Name.rb in the archive, found %s", text.Quote(seen...))
		}
		if err = cmp.Or(s.ctx.Err(), err); err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, fmt.Errorf("reading the archive: %w", err)
		}
		folder, name := path.Base(path.Dir(member.Name)), path.Base(member.Name)
		if member.Typeflag == tar.TypeReg && (strings.EqualFold(name, folder+".mtx") || strings.EqualFold(name, folder+".rb")) {
			s.Name, s.path, s.plain = fmt.Sprintf("%s(%s)", s.Name, member.Name), member.Name, nil
			if err := s.start(expanded{archive, "tar"}); err != nil {
				return nil, err
			}
			extension, _ := extensions(name)
			return byExtension(extension).open(s)
		}
		if len(seen) < 8 {
			seen = append(seen, member.Name)
		}
	}
}
