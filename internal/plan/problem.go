package plan

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/schedule"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/target"
)

// Problem is all that a statement is planned from. Sizes appear only by Class, so
// one plan serves all operands of about the same size.
type Problem struct {
	Statement *tree.Statement
	Operands  []Layout // one for each of Statement.Reads
	Extents   []Class  // by variable ID
	// Measure, if set, returns finer sizes. That costs a pass over the operands' entries,
	// so the planner asks only when they could change a costly plan.
	Measure func() Statistics
	Context context.Context // ends the planning when it is done; nil if nothing does
	// Forecast asks only for the layout of the result, which is sparse if it has gaps at all. The plan has no steps.
	Forecast bool
	StandsIn bool // the plan will meet other sizes than these
	Spec
	Target target.Machine
	Memory int64 // the bytes that a run may take, if that is limited and known; otherwise 0 or less
	Debug  Debug
}

// Debug holds the settings for working on the compiler itself.
type Debug struct {
	Verify bool     // check the loop IR after every pass, and not only after the last
	Skip   []string // the passes to leave out
	// Eager has the planner take every rewrite that applies, whatever it costs, so that small operands test them.
	Eager bool
	// Dump, if set, is shown the result of each stage and of each pass.
	Dump func(after string, result fmt.Stringer)
}

// Spec is what the user asks of a statement.
type Spec struct {
	Format   *storage.Format // of the result; nil for one that suits it
	Type     scalar.Type     // of the result; 0 for the expression's
	Fill     scalar.Value    // of the result; the zero Value for the one that follows from the operands'
	Schedule *schedule.Schedule
	// Parts asks for two more kernels for each result that is appended: one that
	// builds its index, and one that computes its values.
	Parts bool
	// Overwrites lists the operands, by their place in Statement.Reads, whose memory is
	// the dense result's, element for element. See Compute.Aliases for what comes of it.
	Overwrites []int
	// Intermediates names the operands that earlier statements wrote in a format that
	// nobody chose. The statement may read them in whichever suits it.
	Intermediates []string
	// Invariant has a bit for each operand that the loop around the statement does not change.
	Invariant uint64
	// Ones has a bit for each whose stored values are all 1.
	Ones uint64
	// Inside says that no affine index leaves its tensor.
	Inside bool
	// Staged says that the user wrote it as several statements. Its sums are not multiplied out, which could make them cancel.
	Staged bool
	// Keeps says that a sparse result keeps the entries that equal its fill, whatever its expression is.
	Keeps bool
	// Standalone says that the kernels are to be printed with a driver of their own.
	Standalone bool
	// Wide says that the kernels take every position in 64 bits, and not in 32.
	Wide bool
	Iteration
	// Absent is the operand that stands for the result's earlier value, if there is none; or nil.
	Absent *tree.Tensor
}

// Iteration is what is known of a statement that runs again and again.
type Iteration struct {
	Step   bool // it is one, so that a small saving repays a kernel of its own
	Hidden bool // only later statements see its result, which may have any format
	// Steady has a bit for each operand whose pattern an earlier step has met too.
	Steady uint64
	// Grown has one for each matrix that grows by rows, and keeps an index of its columns as it does.
	Grown uint64
}

// LikelyIterations is how many are taken to share what is done only once for a loop.
const LikelyIterations = 16

// IsDefault reports whether the user asks nothing.
func (w Spec) IsDefault() bool {
	return w.Format == nil && w.Type == 0 && w.Fill.Type == 0 && w.Schedule == nil
}

// IsAbsent reports whether an input that was not given starts at an identity, and not as Empty.
// A sum starts at the fill, if that is stated.
func (w Spec) IsAbsent(ref *tree.Tensor) bool {
	return ref.Starts != nil && (ref.Starts != scalar.Add || w.Fill.Type == 0)
}

// Empty returns the tensor of no entries that a result starts from, if it is updated and not given.
func (w Spec) Empty(env storage.Env, dims []int64) (*storage.Tensor, error) {
	elem := cmp.Or(w.Type, w.Fill.Type, scalar.Bool) // a bool adapts to any type that it meets
	return storage.Empty(env, dims, storage.Uniform(storage.Compressed, len(dims)), cmp.Or(w.Fill, scalar.Zero(elem)).Convert(elem))
}

// Class is a size rounded up to one less than a power of two.
type Class uint8

// ClassOf returns the class of a size.
func ClassOf(size int64) Class { return Class(bits.Len64(uint64(size))) }

// Bound returns the greatest size in the class.
func (c Class) Bound() int64 { return int64(uint64(1)<<c - 1) }

// Limit returns the greatest extent that code planned for the class must be right for.
// Written out as C, it may meet any extent that 32-bit coordinates hold.
func (c Class) Limit() int64 { return min(max(c.Bound(), math.MaxInt32), storage.MaxExtent) }

// Layout describes a tensor without its data.
type Layout struct {
	Format storage.Format
	Type   scalar.Type
	Fill   scalar.Value // the zero Value if it is not known until the plan runs
	Levels []Level
}

// Extent returns the class of a mode's extent.
func (l Layout) Extent(mode int) Class { return l.Levels[slices.Index(l.Format.Modes(), mode)].Extent }

// Entries returns the class of the number of stored entries.
func (l Layout) Entries() Class {
	if len(l.Levels) == 0 {
		return ClassOf(1)
	}
	return l.Levels[len(l.Levels)-1].Positions
}

// HasFillOf reports whether two tensors are known to have one fill.
func (l Layout) HasFillOf(other Layout) bool {
	return l.Fill.Type != 0 && l.Fill.Type == other.Fill.Type && l.Fill.Same(other.Fill)
}

// Level describes one level of a tensor.
type Level struct {
	Crd                        scalar.Type // 0 for a level that locates
	Extent, Positions, Longest Class
}

// LayoutOf describes t.
func LayoutOf(t *storage.Tensor) Layout {
	layout := Layout{t.Format, t.Type(), t.Fill, make([]Level, t.Order())}
	for level := range layout.Levels {
		layout.Levels[level] = levelOf(t, level)
	}
	return layout
}

func levelOf(t *storage.Tensor, level int) Level {
	if t.Format.IsMapped() { // whose levels' own sizes say little
		return Level{Crd: t.Levels[level].Crd.Type, Extent: ClassOf(t.Dims[t.Format.Mode(level)]), Positions: ClassOf(t.Stored())}
	}
	described := Level{Extent: ClassOf(t.Extent(level)), Positions: ClassOf(t.Positions(level))}
	if described.Longest = described.Extent; !t.Format.Kind(level).Full() {
		// A vector is its one fiber, which spares a frontier the memory of measuring.
		if described.Crd, described.Longest = t.Levels[level].Crd.Type, described.Positions; t.Order() > 1 {
			described.Longest = ClassOf(t.Longest()[level])
		}
	}
	return described
}

// AppendGuard appends bytes that are equal for two tensors just when LayoutOf is, apart from the fill unless that matters.
func AppendGuard(guard []byte, t *storage.Tensor, fillMatters bool) []byte {
	guard = t.Format.AppendStructure(appendValuesGuard(guard, t.Type(), t.Fill, fillMatters))
	for level := range t.Levels {
		guard = levelOf(t, level).appendGuard(guard, t.Format, level)
	}
	return guard
}

// AppendGuard appends the bytes that a tensor of this layout would.
func (l *Layout) AppendGuard(guard []byte, fillMatters bool) []byte {
	guard = l.Format.AppendStructure(appendValuesGuard(guard, l.Type, l.Fill, fillMatters))
	for level, described := range l.Levels {
		guard = described.appendGuard(guard, l.Format, level)
	}
	return guard
}

func appendValuesGuard(guard []byte, t scalar.Type, fill scalar.Value, fillMatters bool) []byte {
	if !fillMatters {
		return append(guard, byte(t), 0xff)
	}
	guard = binary.LittleEndian.AppendUint64(append(guard, byte(t), byte(fill.Type)), fill.Uint())
	if t.Kind() == scalar.Complex {
		guard = binary.LittleEndian.AppendUint64(guard, scalar.Of(imag(fill.Complex())).Uint())
	}
	return guard
}

func (l Level) appendGuard(guard []byte, format storage.Format, level int) []byte {
	return append(guard, byte(format.Kind(level)), byte(format.Mode(level)), byte(l.Crd), byte(l.Extent), byte(l.Positions), byte(l.Longest))
}

// AppendGuard appends bytes that tell apart the specs that one statement may get.
// Its fill, its schedule, its intermediates and its invariants never vary.
func (w Spec) AppendGuard(guard []byte) []byte {
	guard = binary.AppendUvarint(binary.AppendUvarint(append(guard, byte(w.Type)), w.Ones), w.Steady)
	guard = binary.AppendUvarint(guard, w.Grown)
	for _, flag := range [...]bool{w.Parts, w.Wide, w.Inside, w.Keeps, w.Step, w.Hidden, w.Absent != nil, w.Format != nil} {
		guard = append(guard, byte(scalar.OfBool(flag).Uint()))
	}
	if w.Format != nil {
		guard = w.Format.AppendStructure(guard)
	}
	for level := 0; w.Format != nil && level < w.Format.Order(); level++ {
		guard = append(guard, byte(w.Format.Kind(level)), byte(w.Format.Mode(level)))
	}
	guard = binary.AppendUvarint(guard, uint64(len(w.Overwrites)))
	for _, operand := range w.Overwrites {
		guard = binary.AppendUvarint(guard, uint64(operand))
	}
	return guard
}

// StoredAs returns the spec with the format and the type that a variable has settled on.
func (w Spec) StoredAs(layout *Layout) Spec {
	w.Format, w.Type = &layout.Format, layout.Type
	return w
}

// Admits reports whether a tensor can be the result as it is.
func (w Spec) Admits(t *storage.Tensor) bool {
	return (w.Format == nil || *w.Format == t.Format || w.Format.IsAuto() && t.Auto) && (w.Type == 0 || w.Type == t.Type()) && w.Fill.Type == 0
}
