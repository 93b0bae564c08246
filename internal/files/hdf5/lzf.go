package hdf5

import (
	"unsafe"

	"github.com/ebitengine/purego"
)

// This file lends the library a decoder for LZF, a filter that h5py and so AnnData bring with them.

// filterClass is the library's H5Z_class2_t.
type filterClass struct {
	version, number int32
	_               uint32 // whether it encodes
	decodes         uint32
	_               [3]uintptr
	filter          uintptr
}

func (l *library) registerLZF() bool {
	const lzf = 32000
	// The filter replaces a chunk, and returns its new length, or 0 for a failure.
	filter := func(_ uint32, _, _, length uintptr, room *uintptr, chunk **byte) uintptr {
		expanded := expandLZF(unsafe.Slice(*chunk, length))
		if len(expanded) == 0 {
			return 0
		}
		replacement := l.H5allocate_memory(uintptr(len(expanded)), false)
		if replacement == nil {
			return 0
		}
		l.H5free_memory(*chunk)
		*chunk, *room = replacement, uintptr(copy(unsafe.Slice(replacement, len(expanded)), expanded))
		return *room
	}
	return l.H5Zregister(&filterClass{version: 1, number: lzf, decodes: 1, filter: purego.NewCallback(filter)}) >= 0
}

// expandLZF returns nil if the data is damaged. A byte below 32 starts a run of literals. Any
// other has a match's length in its top three bits, to which a byte is added if they are all
// set, and the top of the match's distance in the rest.
func expandLZF(packed []byte) []byte {
	out := make([]byte, 0, 2*len(packed))
	for len(packed) > 1 {
		length, far, rest := int(packed[0]>>5), int(packed[0]&31), packed[1:]
		if length == 0 {
			if far >= len(rest) {
				return nil
			}
			out, packed = append(out, rest[:far+1]...), rest[far+1:]
			continue
		}
		if length == 7 {
			length, rest = length+int(rest[0]), rest[1:]
		}
		if len(rest) == 0 || far<<8+int(rest[0]) >= len(out) {
			return nil
		}
		from := len(out) - 1 - far<<8 - int(rest[0])
		for n := range length + 2 { // a match may run into its own copy
			out = append(out, out[from+n])
		}
		packed = rest[1:]
	}
	if len(packed) > 0 {
		return nil
	}
	return out
}
