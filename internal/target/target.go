// Package target describes the processor that kernels are generated for. Every width,
// block size and prefetch distance in the generated code follows from a Machine.
package target

import (
	"cmp"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"
)

// Machine describes a processor. Sizes are in bytes.
type Machine struct {
	VectorBytes     int
	VectorRegisters int
	CacheLine       int
	L1              int  // a core's data cache
	L2              int  // a core's second cache
	LastLevel       int  // the largest cache that a core can use
	Streams         bool // it has AVX2, whose stores may bypass the caches, and that is faster for a large result
	FollowsRows     bool // it fetches gathered rows ahead by itself, where they lie near earlier ones
}

// Stores bypass the caches in AVX2's vectors, which are realigned in words.
const (
	StreamBytes     = 32
	StreamWordBytes = 4
)

// Typical is a processor with AVX2. It stands in for what the host does not tell, and
// where code must come out the same everywhere.
var Typical = Machine{VectorBytes: 32, VectorRegisters: 16, CacheLine: 64, L1: 32 << 10, L2: 512 << 10, LastLevel: 32 << 20, Streams: true}

// Host returns the processor that this process runs on.
var Host = sync.OnceValue(func() Machine {
	m := hostCaches()
	m.VectorBytes, m.VectorRegisters = hostVectors()
	// Intel's first cores with AVX-512, from Skylake to Cooper Lake, stream more slowly than they write through their caches.
	m.Streams = cpu.X86.HasAVX2 && (!cpu.X86.HasAVX512F || cpu.X86.HasAVX512VBMI)
	model, _ := hostProcessor()
	m.FollowsRows = strings.HasPrefix(model, "AuthenticAMD")
	m.CacheLine, m.L1 = cmp.Or(m.CacheLine, Typical.CacheLine), cmp.Or(m.L1, Typical.L1)
	m.L2, m.LastLevel = cmp.Or(m.L2, Typical.L2), cmp.Or(m.LastLevel, Typical.LastLevel)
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

// Gathering returns m with the vectors that it fills best an element at a time.
func (m Machine) Gathering() Machine { return m.withVectors(min(m.VectorBytes, 16), m.VectorRegisters) }

// AdditionLatency is how many additions of floats can be under way at once in one unit.
func (Machine) AdditionLatency() int { return 4 }

// RowPrefetchBytes is how much of a gathered row to ask for. The hardware follows on from there.
func (m Machine) RowPrefetchBytes() int { return 4 * m.CacheLine }

// NearBytes is the size below which so much of an operand stays in the second cache that its rows are not worth asking for.
func (m Machine) NearBytes() int { return 2 * m.L2 }

// RowsAhead is how many gathered rows to ask for ahead of their use. They take under
// a fifth of the first cache, so that none is evicted before it is read.
func (m Machine) RowsAhead() int { return m.L1 * 3 / 16 / m.RowPrefetchBytes() }

// FibersAhead is how many picked fibers to ask for ahead of their use. Each takes longer to walk than a row does to add.
func (m Machine) FibersAhead() int { return m.RowsAhead() / 2 }

// EntriesAhead is how far ahead to ask for a tensor's own arrays as they are walked in
// order: an eighth of the first cache, in words of eight bytes.
func (m Machine) EntriesAhead() int { return m.L1 / 8 / 8 }

// StreamBytesAhead is how far ahead to ask for the lines of dense rows that are read or written in order.
func (m Machine) StreamBytesAhead() int { return m.L1 / 16 }

// UncachedBytes is the size from which nothing of a result is still cached when it is next read.
func (m Machine) UncachedBytes() int { return m.LastLevel * 3 / 2 }

// Tiling is the shape in which a product of dense operands passes through the registers and the caches.
type Tiling struct {
	Rows, Vectors, Lanes int // of a tile of sums, which fills the registers
	Depth                int // of a panel; a tile's rows stay in the first cache over that many terms
	Panels               int // side by side, which stay in the second cache
	BlockRows            int // that share those panels
}

// Columns returns the width of a tile, and of a panel.
func (t Tiling) Columns() int { return t.Vectors * t.Lanes }

// Tiling returns that for elements of a size, so many packed operands, and a result with at least so many columns.
func (m Machine) Tiling(size, packed int, columns int64) Tiling {
	const (
		mostRows     = 8 // each takes a general register
		deepest      = 256
		mostColumns  = 256
		tilesInBlock = 50 // over which the cost of packing is spread
	)
	t := Tiling{Lanes: int(max(1, min(int64(m.VectorBytes/size), columns)))}
	t.Vectors = int(max(1, min(int64(m.VectorRegisters/8), columns/int64(t.Lanes))))
	t.Rows = max(1, min(mostRows, (m.VectorRegisters-2)/t.Vectors-packed))
	t.Depth = max(1, min(deepest, m.L1/2/(t.Rows*size)))
	t.Panels = max(1, min(mostColumns, m.L2*3/8/(t.Depth*size*max(packed, 1)))/t.Columns())
	t.BlockRows = t.Rows * max(1, min(tilesInBlock, m.L2/2/(t.Rows*t.Panels*t.Columns()*size)))
	return t
}
