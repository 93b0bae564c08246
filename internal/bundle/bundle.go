// Package bundle holds compiled kernels as data, so that they can be kept and shipped.
//
// A bundle is a list of kernels in one file. Each entry of the store on disk is a bundle
// of one. A kernel says what it was compiled for and what it was planned for, so that
// it can be found again where there is no compiler (shelf.go).
package bundle

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/target"
)

// Key names a kernel's C text, its entry points and its processor.
type Key [sha256.Size]byte

// KeyOf returns that. It covers the entries, since a loaded kernel holds the functions of just one list.
func KeyOf(cpu target.CPU, source string, entries []string) Key {
	return sha256.Sum256(append(fmt.Appendf(nil, "%s%q", cpu.Identity(), entries), source...))
}

// Kernel is a shared library, and what it serves.
type Kernel struct {
	Key   Key
	CPU   target.CPU
	Flags string       // the user's own, with which it was compiled
	Sizes []plan.Sizes // for which its text was generated, one for each Shape
	Image []byte
}

// mostSizes bounds what a kernel remembers of the statements that share it.
const mostSizes = 16

// Noting returns the kernel with one more use, and reports whether that is news.
func (k Kernel) Noting(sizes plan.Sizes) (Kernel, bool) {
	if sizes.Shape == "" || len(k.Sizes) >= mostSizes || slices.ContainsFunc(k.Sizes, func(s plan.Sizes) bool { return s.Shape == sizes.Shape }) {
		return k, false
	}
	k.Sizes = append(slices.Clip(k.Sizes), sizes)
	return k, true
}

// A file is this line, a line with the generator, the hash of the rest, and the kernels as gob in gzip.
const magic = "taco-go kernels\n"

// Encode returns a bundle of the kernels. Of those with one key it keeps the first.
func Encode(kernels []Kernel) ([]byte, error) {
	kernels = slices.SortedStableFunc(slices.Values(kernels), func(a, b Kernel) int { return bytes.Compare(a.Key[:], b.Key[:]) })
	kernels = slices.CompactFunc(kernels, func(a, b Kernel) bool { return a.Key == b.Key })
	var body bytes.Buffer
	compressed := gzip.NewWriter(&body)
	if err := cmp.Or(gob.NewEncoder(compressed).Encode(kernels), compressed.Close()); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(body.Bytes())
	return slices.Concat([]byte(magic+Generator+"\n"), sum[:], body.Bytes()), nil
}

// Decode returns a bundle's kernels. Its error completes a sentence that starts with the bundle's name.
func Decode(file []byte) (kernels []Kernel, err error) {
	rest, ok := bytes.CutPrefix(file, []byte(magic))
	if !ok {
		return nil, errors.New("is no bundle of kernels, or is damaged; taco-go cache export writes one")
	}
	generator, rest, _ := bytes.Cut(rest, []byte("\n"))
	if len(rest) < sha256.Size || len(generator) != len(Generator) || sha256.Sum256(rest[sha256.Size:]) != [sha256.Size]byte(rest) {
		return nil, errors.New("is damaged: it does not match its checksum")
	}
	if string(generator) != Generator {
		return nil, fmt.Errorf("is from another generator (%q, where this release of taco-go has %q); export it again", generator, Generator)
	}
	body, err := gzip.NewReader(bytes.NewReader(rest[sha256.Size:]))
	if err == nil {
		err = gob.NewDecoder(body).Decode(&kernels)
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	return kernels, nil
}

// CPUs lists the processors that some kernels are for, the most able first.
func CPUs(kernels []Kernel) (cpus []target.CPU) {
	for _, k := range kernels {
		if !slices.Contains(cpus, k.CPU) {
			cpus = append(cpus, k.CPU)
		}
	}
	return target.Sorted(cpus)
}

// Describe counts kernels by their processors, as in "3 for x86-64-v3, 3 for x86-64-v2".
func Describe(kernels []Kernel) string {
	var counts []string
	for _, cpu := range CPUs(kernels) {
		keys := map[Key]bool{}
		for _, k := range kernels {
			if k.CPU == cpu {
				keys[k.Key] = true
			}
		}
		counts = append(counts, fmt.Sprintf("%d for %v", len(keys), cpu))
	}
	return strings.Join(counts, ", ")
}

// Request asks a cache for a kernel.
type Request struct {
	// Kernel is what is known of it. If it has an Image, that is loaded.
	Kernel
	Source  string
	Entries []string
}

// NewRequest returns the request for a text that was generated for some sizes.
func NewRequest(cpu target.CPU, source string, entries []string, sizes plan.Sizes) Request {
	kernel, _ := Kernel{Key: KeyOf(cpu, source, entries), CPU: cpu}.Noting(sizes)
	return Request{kernel, source, entries}
}
