package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Combiner says what the values at one coordinate come to. The zero Combiner sums them.
type Combiner struct {
	fold    func(sofar, next scalar.Value) scalar.Value
	average bool // divide by their number at the end
}

func folding(name string) func(a, b scalar.Value) scalar.Value {
	op := scalar.Lookup(name)
	return func(a, b scalar.Value) scalar.Value { return op.Eval(a, b) }
}

var combiners = map[string]Combiner{
	"sum":   {fold: folding("add")},
	"prod":  {fold: folding("multiply")},
	"min":   {fold: folding("min")},
	"max":   {fold: folding("max")},
	"mean":  {fold: folding("add"), average: true},
	"first": {fold: func(sofar, _ scalar.Value) scalar.Value { return sofar }},
	"last":  {fold: func(_, next scalar.Value) scalar.Value { return next }},
}

// ParseCombiner returns the Combiner of that name.
func ParseCombiner(name string) (Combiner, error) {
	c, ok := combiners[name]
	if !ok {
		return c, fmt.Errorf("expected one of %s", strings.Join(slices.Sorted(maps.Keys(combiners)), ", "))
	}
	return c, nil
}

// combined returns a sorted stream without its repeats. They are folded in the order
// in which they came and nowhere else, so a sum has the same bits under any limit.
func (c Combiner) combined(source stream, order int, t scalar.Type, warn func(string)) stream {
	if c.fold == nil {
		c = combiners["sum"]
	}
	return func(emit func(*storage.Entries) error) error {
		f := folder{Combiner: c, emit: emit, warn: warn, out: newBatch(order, t), last: -1}
		if err := source(f.add); err != nil || f.last < 0 {
			return err
		}
		f.finish()
		return emit(f.out.Slice(0, f.last+1))
	}
}

// folder holds back its last entry, which the next batch may repeat.
type folder struct {
	Combiner
	emit    func(*storage.Entries) error
	out     *storage.Entries
	last    int
	repeats int64 // of the last entry

	warn     func(string) // nil once an integer has wrapped around
	estimate scalar.Value // the last entry's repeats, folded as floats
}

func (f *folder) add(batch *storage.Entries) error {
	size := batch.Values.Type.Size()
	for n := range batch.Len() {
		if f.last >= 0 && f.repeatedBy(batch, n) {
			f.repeat(batch.Values.At(n))
			continue
		}
		f.finish()
		if f.last++; f.last == batchSize {
			if err := f.emit(f.out.Slice(0, batchSize)); err != nil {
				return err
			}
			f.last = 0
		}
		for mode, coords := range batch.Coords {
			storage.View[int64](f.out.Coords[mode])[f.last] = storage.View[int64](coords)[n]
		}
		copy(f.out.Values.Bytes[f.last*size:][:size], batch.Values.Bytes[n*size:])
	}
	return nil
}

func (f *folder) repeat(next scalar.Value) {
	sofar := f.out.Values.At(f.last)
	if f.warn != nil && next.Type.IsInteger() {
		if f.repeats == 0 {
			f.estimate = sofar.Convert(scalar.Float64)
		}
		f.estimate = f.fold(f.estimate, next.Convert(scalar.Float64))
	}
	f.out.Values.Set(f.last, f.fold(sofar, next))
	f.repeats++
}

func (f *folder) repeatedBy(batch *storage.Entries, n int) bool {
	for mode, coords := range batch.Coords {
		if storage.View[int64](coords)[n] != storage.View[int64](f.out.Coords[mode])[f.last] {
			return false
		}
	}
	return true
}

func (f *folder) finish() {
	if f.repeats > 0 && f.warn != nil && storage.Wrapped(f.out.Values.At(f.last), f.estimate.Float()) {
		f.warn(files.WrappingWarning(f.out.Values.At(f.last), f.estimate.Float()))
		f.warn = nil
	}
	if f.average && f.repeats > 0 {
		sum, count := f.out.Values.At(f.last).Complex(), float64(f.repeats+1)
		f.out.Values.Set(f.last, scalar.Of(complex(real(sum)/count, imag(sum)/count)))
	}
	f.repeats = 0
}
