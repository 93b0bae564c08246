package storage

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// model is a tensor as a map, which shares no code with levels.
type model map[[3]int64]int64

func key(coords []int64) (k [3]int64) {
	copy(k[:], coords)
	return k
}

// modelOf returns the entries of t that are not zero.
func modelOf(t *Tensor) model {
	m := model{}
	for coords, position := range t.All() {
		if value := t.Value(position).Int(); value != 0 {
			m[key(coords)] = value
		}
	}
	return m
}

func drawFormat(t *rapid.T, order int) Format {
	letters := [][]string{{""}, {"d", "s"}, {"dd", "ds", "sd", "ss", "uq"}, {"ddd", "dss", "sds", "ssd", "sss", "ucq", "duq", "uqd", "uqs"}}
	modes := rapid.Permutation(Uniform(Dense, order).Modes()).Draw(t, "modes")
	return NewFormat(rapid.SampledFrom(letters[order]).Draw(t, "letters"), modes...)
}

// drawTensor packs entries that come in any order, and may repeat.
func drawTensor(t *rapid.T) (*Tensor, model) {
	dims := rapid.SliceOfN(rapid.Int64Range(0, 5), 0, 3).Draw(t, "dims")
	count := rapid.Int64Range(0, 2*memory.Product(dims...)).Draw(t, "count")
	env, want := NewEnv(0, 2), model{}
	entries := testenv.Must(NewEntries(env.Budget, dims, scalar.Int64, count))
	for n := range entries.Len() {
		var at [3]int64
		for mode, extent := range dims {
			at[mode] = rapid.Int64Range(0, extent-1).Draw(t, "coordinate")
			entries.Coords[mode].SetInt(n, at[mode])
		}
		entries.Values.SetInt(n, int64(n+1))
		want[at] += int64(n + 1)
	}
	return testenv.Must(entries.Pack(env, drawFormat(t, len(dims)), scalar.Zero(scalar.Int64))), want
}

func check(t *rapid.T, got *Tensor, want model) {
	if err := got.Validate(); err != nil {
		t.Fatalf("%v: %v", got, err)
	}
	if !maps.Equal(modelOf(got), want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	everywhere := NewDense(got.Dims, Uniform(Dense, got.Order()), ArrayOf(make([]bool, memory.Product(got.Dims...))))
	for coords := range everywhere.All() {
		if value := got.At(coords).Int(); value != want[key(coords)] {
			t.Fatalf("At(%v) = %d, want %d, in %v", coords, value, want[key(coords)], got)
		}
	}
}

func TestEveryFormatHoldsTheSameEntries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packed, want := drawTensor(t)
		check(t, packed, want)
		check(t, testenv.Must(packed.Clone(memory.NewBudget(0))), want)
		check(t, testenv.Must(packed.Convert(NewEnv(0, 2), drawFormat(t, packed.Order()))), want)
	})
}

func TestPermutingAndFlippingMoveCoordinates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packed, before := drawTensor(t)
		modes := rapid.Permutation(packed.Format.Modes()).Draw(t, "permutation")
		flip, want := rapid.Uint64Range(0, 1<<packed.Order()-1).Draw(t, "flip"), model{}
		for from, value := range before {
			var to [3]int64
			for n, mode := range modes {
				if to[n] = from[mode]; flip>>n&1 != 0 {
					to[n] = packed.Dims[mode] - 1 - from[mode]
				}
			}
			want[to] = value
		}
		got := new(Tensor)
		if err := packed.Permuted(modes).ConvertInto(NewEnv(0, 2), got, Conversion{Format: drawFormat(t, packed.Order()), Flip: flip}); err != nil {
			t.Fatal(err)
		}
		check(t, got, want)
	})
}

func TestARangeStartsAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packed, _ := drawTensor(t)
		list := func(begin, end int) (keys [][3]int64) {
			for coords := range packed.Range(begin, end) {
				keys = append(keys, key(coords))
			}
			return keys
		}
		end := rapid.IntRange(0, packed.Values.Len()).Draw(t, "end")
		begin := rapid.IntRange(0, end).Draw(t, "begin")
		if got, want := list(begin, end), list(0, packed.Values.Len())[begin:end]; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestParseFormat(t *testing.T) {
	for _, c := range []struct {
		text  string
		order int
		want  string
	}{
		{"CSR", 2, "ds"}, {"csc", 2, "ds:1,0"}, {"coo", 3, "ucq"}, {"coo", 1, "s"}, {"csf:2,0,1", 3, "sss:2,0,1"},
		{"dz", 2, "ds"}, {"up", 2, "uq"}, {"ds:0,1", 2, "ds"}, {"dense", 0, ""},
	} {
		if got, err := ParseFormat(c.text, c.order); err != nil || got.String() != c.want {
			t.Errorf("ParseFormat(%q, %d) = %q, %v; want %q", c.text, c.order, got, err, c.want)
		}
	}
	for text, want := range map[string]string{
		"dx": "one of the letters", "dss": "order 3", "dq": "must follow", "du": "must follow",
		"ds:1,1": "once", "ds:0": "once", "ds:0,2": "once",
	} {
		if _, err := ParseFormat(text, 2); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("ParseFormat(%q, 2) gives %v, want %q", text, err, want)
		}
	}
}

// csr returns the 2×3 matrix whose rows are [1 0 2] and [0 3 0].
func csr() *Tensor {
	return &Tensor{Dims: []int64{2, 3}, Format: NewFormat("ds"), Values: ArrayOf([]int64{1, 2, 3}), Fill: scalar.Zero(scalar.Int64),
		Levels: []Level{{}, {Pos: ArrayOf([]int64{0, 2, 3}), Crd: ArrayOf([]int32{0, 2, 1})}}}
}

func TestValidateFindsEachFault(t *testing.T) {
	for want, spoil := range map[string]func(*Tensor){
		"between 0 and 2^62": func(t *Tensor) { t.Dims[1] = -1 },
		"do not suit":        func(t *Tensor) { t.Levels = t.Levels[:1] },
		"does not keep":      func(t *Tensor) { t.Levels[0].Pos = OneFiber(2) },
		"int32 or int64":     func(t *Tensor) { t.Levels[1].Crd = ArrayOf([]int16{0, 2, 1}) },
		"need one more":      func(t *Tensor) { t.Levels[1].Pos = Array{} },
		"positions run from": func(t *Tensor) { t.Levels[1].Pos.SetInt(2, 4) },
		"falls":              func(t *Tensor) { t.Levels[1].Pos.SetInt(1, 9) },
		"outside the extent": func(t *Tensor) { t.Levels[1].Crd.SetInt(2, 3) },
		"2 values":           func(t *Tensor) { t.Values = t.Values.Slice(0, 2) },
		"not a bool":         func(t *Tensor) { t.Values = Array{scalar.Bool, []byte{0, 1, 2}} },
		"must ascend":        func(t *Tensor) { t.Levels[1].Crd.SetInt(0, 2) },
	} {
		spoiled := csr()
		spoil(spoiled)
		if err := spoiled.Validate(); !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, errUnsorted) != (want == "must ascend") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReshapeKeepsOnlyUnsharedArrays(t *testing.T) {
	readOnly := csr()
	readOnly.ReadOnly = true
	for tensor, keeps := range map[*Tensor]bool{csr(): true, readOnly: false, csr().Lend(): false, csr().Lend().Share(): false} {
		tensor.Reshape(tensor.Dims, tensor.Format)
		if (tensor.Levels[1].Pos.Bytes != nil) != keeps || (tensor.Values.Bytes != nil) != keeps {
			t.Errorf("arrays %v and %v are left, but keeping them should be %v", tensor.Levels, tensor.Values, keeps)
		}
	}
}

func TestBuiltFromFollowsStructures(t *testing.T) {
	result, operands := csr(), []*Tensor{csr()}
	result.RecordSources(1, operands, nil)
	operands[0].Values.SetInt(0, 9)
	if !result.BuiltFrom(1, operands) || result.BuiltFrom(2, operands) || result.BuiltFrom(1, []*Tensor{csr()}) {
		t.Error("BuiltFrom must hold for just the recorded recipe and operands, whatever their values")
	}
	if operands[0].Reshape(operands[0].Dims, operands[0].Format); result.BuiltFrom(1, operands) {
		t.Error("BuiltFrom holds after an operand was overwritten")
	}
}

func TestOverlaps(t *testing.T) {
	values := make([]float64, 10)
	window := func(begin, end int) *Tensor {
		return NewDense([]int64{int64(end - begin)}, NewFormat("d"), ArrayOf(values[begin:end]))
	}
	if window(0, 5).Overlaps(window(5, 10)) || !window(0, 5).Overlaps(window(4, 9)) || !window(4, 9).Overlaps(window(0, 5)) {
		t.Error("windows overlap just where they have an element in common")
	}
	if !window(0, 5).SameMemory(window(0, 5)) || window(0, 5).SameMemory(window(1, 6)) {
		t.Error("only equal windows are the same memory")
	}
}

func TestASnapshotTellsAnIndexThatWasWrittenOver(t *testing.T) {
	var before Snapshot
	matrix := csr()
	before.Set(matrix)
	if matrix.Values.SetInt(0, 9); !before.Matches(matrix) || before.Matches(csr()) {
		t.Error("a snapshot must match just its own arrays, whatever their values")
	}
	matrix.Reshape(matrix.Dims, matrix.Format)
	matrix.Levels[1].Pos.SetInt(1, 0)
	if before.Matches(matrix) {
		t.Error("a snapshot matches another pattern in the same arrays")
	}
}

func TestValidateFindsDisorderAmongEmptyFibers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fibers := rapid.SliceOfN(rapid.SliceOfN(rapid.Int32Range(0, 3), 0, 3), 0, 4).Draw(t, "fibers")
		pos, crd, ordered := []int64{0}, []int32{}, true
		for _, fiber := range fibers {
			crd = append(crd, fiber...)
			pos = append(pos, int64(len(crd)))
			ordered = ordered && slices.IsSorted(fiber) && len(slices.Compact(fiber)) == len(fiber)
		}
		matrix := &Tensor{Dims: []int64{int64(len(fibers)), 4}, Format: NewFormat("ds"),
			Levels: []Level{{}, {ArrayOf(pos), ArrayOf(crd)}}, Values: ArrayOf(make([]int64, len(crd)))}
		if err := matrix.Validate(); (err == nil) != ordered || ascend(ArrayOf(pos), crd) != ordered {
			t.Fatalf("got %v for %v and %v", err, pos, crd)
		}
	})
}
