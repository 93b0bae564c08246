// Package target describes the processor that kernels are generated for. Every width,
// block size and prefetch distance in the generated code follows from a Machine.
package target

import (
	"cmp"
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"
)

// Machine describes a processor. Sizes are in bytes.
type Machine struct {
	VectorBytes     int
	VectorRegisters int
	CacheLine       int
	L1              int // a core's data cache
	LastLevel       int // the largest cache that a core can use
}

// Typical is a processor with AVX2. It stands in for what the host does not tell, and
// where code must come out the same everywhere.
var Typical = Machine{VectorBytes: 32, VectorRegisters: 16, CacheLine: 64, L1: 32 << 10, LastLevel: 32 << 20}

// Host returns the processor that this process runs on.
var Host = sync.OnceValue(func() Machine {
	m := hostCaches()
	m.VectorBytes, m.VectorRegisters = hostVectors()
	m.CacheLine, m.L1, m.LastLevel = cmp.Or(m.CacheLine, Typical.CacheLine), cmp.Or(m.L1, Typical.L1), cmp.Or(m.LastLevel, Typical.LastLevel)
	return m
})

func hostVectors() (bytes, registers int) {
	switch {
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512VL:
		return 64, 32
	case cpu.X86.HasAVX:
		return 32, 16
	case runtime.GOARCH == "amd64":
		return 16, 16
	}
	return 16, 32
}

// BlockBytes is the most sums that a loop should keep in vector registers. Half of the
// registers stay free for the terms.
func (m Machine) BlockBytes() int { return m.VectorBytes * m.VectorRegisters / 2 }

// AccumulatorBytes is enough partial sums to hide the latency of an addition.
func (m Machine) AccumulatorBytes() int { return 2 * m.VectorBytes }

// AdditionLatency is how many additions of floats can be under way at once in one unit.
func (Machine) AdditionLatency() int { return 4 }

// RowPrefetchBytes is how much of a gathered row to ask for. The hardware follows on from there.
func (m Machine) RowPrefetchBytes() int { return 4 * m.CacheLine }

// RowsAhead is how many gathered rows to ask for ahead of their use. They take under
// a fifth of the first cache, so that none is evicted before it is read.
func (m Machine) RowsAhead() int { return m.L1 * 3 / 16 / m.RowPrefetchBytes() }

// EntriesAhead is how far ahead to ask for a tensor's own arrays as they are walked in
// order: an eighth of the first cache, in words of eight bytes.
func (m Machine) EntriesAhead() int { return m.L1 / 8 / 8 }

// StreamBytes is the narrowest store that can bypass the caches, and its alignment.
const StreamBytes = 16

// UncachedBytes is the size from which nothing of a result is still cached when it is next read.
func (m Machine) UncachedBytes() int { return m.LastLevel * 3 / 2 }

// Tiling is the shape in which a product of dense operands passes through the registers and the caches.
type Tiling struct {
	Rows, Vectors, Lanes int // of a tile of sums, which fills the registers
	Depth                int // of the panels, which fill the first cache
	BlockRows            int // that share a panel
}

// Columns returns the width of a tile, and of a panel.
func (t Tiling) Columns() int { return t.Vectors * t.Lanes }

// Tiling returns that for elements of a size, so many panels, and a result with at least so many columns.
func (m Machine) Tiling(size, panels int, columns int64) Tiling {
	const mostRows, deepest = 8, 256 // each row takes a general register
	t := Tiling{Lanes: int(max(1, min(int64(m.VectorBytes/size), columns)))}
	t.Vectors = int(max(1, min(int64(m.VectorRegisters/8), columns/int64(t.Lanes))))
	t.Rows = max(1, min(mostRows, (m.VectorRegisters-2)/t.Vectors-panels))
	t.Depth = max(1, min(deepest, m.L1/(t.Columns()*size*max(panels, 1))))
	t.BlockRows = max(1, min(deepest, 2*m.L1/(t.Columns()*size))/t.Rows) * t.Rows
	return t
}
