package distribute

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/command/generate"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// generated returns small whole numbers, whose sums do not depend on their order.
func generated(t *testing.T, name, method, format string, fill scalar.Value, dims ...int64) *storage.Tensor {
	t.Helper()
	recipe, err := generate.Parse(method)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := storage.ParseFormat(format, len(dims))
	if err != nil {
		t.Fatal(err)
	}
	tensor, err := generate.Request{Recipe: recipe, Name: name, Dims: dims, Format: &parsed, Fill: fill}.Make(storage.NewEnv(0, 1))
	if err != nil {
		t.Fatal(err)
	}
	return tensor
}

func operandsForTests(t *testing.T) map[string]*storage.Tensor {
	const n = 24
	zero := scalar.Zero(scalar.Int64)
	return map[string]*storage.Tensor{
		"A": generated(t, "A", "s:0.4", "csr", zero, n, n),
		"B": generated(t, "B", "s:0.3", "dcsr", zero, n, n),
		"K": generated(t, "K", "s:0.4", "csc", zero, n, n),
		"F": generated(t, "F", "s:0.4", "csr", scalar.Of[int64](2), n, n),
		"N": generated(t, "N", "s:0.9", "csr", scalar.Of[int8](0), n, n),
		"E": generated(t, "E", "s:0", "csr", zero, n, n),
		"S": generated(t, "S", "s:0.9", "csr", zero, 2, n),
		"T": generated(t, "T", "s:0.1", "csf", zero, n, n, n),
		"U": generated(t, "U", "r", "dense", zero, n, 3),
		"V": generated(t, "V", "r", "dense", zero, n, 3),
		"x": generated(t, "x", "r", "dense", zero, n),
		"b": generated(t, "b", "r", "dense", zero, n),
	}
}

// bySlabs distributes the operands that a program reads as loading them does.
func (r *Rank) bySlabs(program *engine.Program, whole map[string]*storage.Tensor) (map[string]*Tensor, error) {
	operands := map[string]*Tensor{}
	for _, name := range program.Notation().Operands() {
		slab, spans, err := r.ordered(Replicated(whole[name]))
		if err != nil {
			return nil, err
		}
		if operands[name], err = r.distributed(slab, slab.Format.Mode(0), spans); err != nil {
			return nil, err
		}
	}
	return operands, nil
}

func TestRanksGiveOneProcessResult(t *testing.T) {
	eng, whole := interpreter(t), operandsForTests(t)
	sealed := engine.Tensors{}
	for name, tensor := range whole {
		sealed[name] = opaque.Seal[formats.Tensor](tensor)
	}
	for _, c := range []struct{ program, explained string }{
		{"y(i) = A(i,j) * x(j)", "on i among"},
		{"y(j) = A(i,j) * x(i)", "combined by sum"},
		{"y(i) = b(i) - K(i,j) * x(j)", "combined by sum"},
		{"C(i,j) = A(i,k) * B(k,j)", "B is replicated"},
		{"C(i,j) = A(k,i) * B(k,j)", "C stays distributed"},
		{"C(i,j) = A(i,j) + B(i,j)", "B is cut into slabs along mode 0"},
		{"C(i,j) = A(i,j) + A(j,i)", "is cut into slabs along mode 1"},
		{"C(i,j) = logical_xor(A(i,j), B(i,j))", "on i among"},
		{"s = A(i,j) * B(i,j)", "combined by sum"},
		{"M(i,r) = T(i,j,k) * U(j,r) * V(k,r)", "on i among"},
		{"M(j,r) = T(i,j,k) * U(i,r) * V(k,r)", "on i among"},
		{"M(k,r) = T(i,j,k) * U(i,r) * V(j,r)", "on i among"},
		{"y(j) = F(i,j) * x(i)", "combined by sum"},
		{"y(j) = prod[i](F(i,j))", "combined by prod"},
		{"y(j) = min[i](S(i,j) + 1)", ""},
		{"s = max[i,j](S(i,j))", "combined by max"},
		{"s = N(i,j) * N(i,j)", ""},
		{"C(i,j) = N(i,j) * N(i,j) * 9", ""},
		{"C(i,j) = E(i,j) + 2 * E(i,j)", ""},
		{"C(i,j) = A(i-1,j) + A(i,j) + A(i+1,j)", "along mode 0"},
		{"C(i,j) = where(j < i, A(i,j), 0) * extent(A,0)", ""},
		{"C(i,j) = A(i[3:20:2],j)", ""},
		{"y(i) = A(i,i) + x(23-i) + A(5,i)", ""},
		{"y(i) = A(i,j) * x(j); z(i) = A(i,j) * y(j); s = z(i) * y(i); w(i) = z(i) / s", "y is replicated"},
		{"y(i) = x(i) / sum[j](x(j))", "combined by sum"},
		{"y(i) = x(i); y(i[4:9]) = 7; y(i) += b(i)", ""},
		{"s = A(3,4)", "no index"},
	} {
		program, err := eng.Prepare(c.program)
		if err != nil {
			t.Fatal(err)
		}
		want, err := program.Run(t.Context(), sealed)
		if err != nil {
			t.Fatal(err)
		}
		for size := 1; size <= 4; size++ {
			var explained strings.Builder
			err := onRanks(t, size, func(ctx context.Context, r *Rank) error {
				if r.Group.Rank == 0 {
					r.Explain = func(text string) { explained.WriteString(text) }
				}
				return r.compare(ctx, program, whole, want)
			})
			if err != nil || size == 4 && !strings.Contains(explained.String(), c.explained) {
				t.Errorf("%s on %d ranks: %v; expected %q in:\n%s", c.program, size, err, c.explained, &explained)
			}
		}
	}
}

func (r *Rank) compare(ctx context.Context, program *engine.Program, whole map[string]*storage.Tensor, want *formats.Tensor) error {
	operands, err := r.bySlabs(program, whole)
	if err != nil {
		return err
	}
	e, err := r.Evaluate(ctx, program, operands)
	if err != nil {
		return err
	}
	result := e.Tensors[program.Notation().Result()]
	if len(result.dims) > 0 && result.spans == nil {
		return fmt.Errorf("rank %d holds the whole result", r.Group.Rank)
	}
	view, err := r.View(result)
	if err != nil {
		return err
	}
	got, err := r.gather(result)
	if err != nil {
		return err
	}
	if !formats.Equal(opaque.Seal[formats.Tensor](got), want) || view != opaque.Open(want).String() {
		return fmt.Errorf("got %s\nwant %v", view, opaque.Open(want))
	}
	return got.Validate()
}

func TestAPickedOperandIsRefusedByName(t *testing.T) {
	whole := operandsForTests(t)
	program, err := interpreter(t).Prepare("y(i) = A(x(i), b(i))")
	if err != nil {
		t.Fatal(err)
	}
	err = onRanks(t, 2, func(ctx context.Context, r *Rank) error {
		r.Large = 1000
		operands, err := r.bySlabs(program, whole)
		if err == nil {
			_, err = r.Evaluate(ctx, program, operands)
		}
		return err
	})
	if err == nil || strings.Count(err.Error(), "A cannot be partitioned") != 1 {
		t.Fatal(err)
	}
}

func TestSpansAreBalancedByEntries(t *testing.T) {
	for _, c := range []struct {
		name    string
		samples []sample
		extent  int64
		want    []span
	}{
		{"no entries", nil, math.MaxInt64 / 2, []span{{0, 1537228672809129301}, {1537228672809129301, 3074457345618258602}, {3074457345618258602, math.MaxInt64 / 2}}},
		{"crowded at the start", []sample{{0, 1}, {1, 1}, {2, 1}, {3, 1}, {4, 1}, {900, 1}}, 1000, []span{{0, 2}, {2, 4}, {4, 1000}}},
		{"one heavy row", []sample{{0, 100}, {1, 1}, {2, 1}, {3, 1}, {4, 1}}, 5, []span{{0, 1}, {1, 3}, {3, 5}}},
		{"fewer rows than ranks", []sample{{0, 1}, {1, 1}}, 2, []span{{0, 1}, {1, 2}, {2, 2}}},
	} {
		if got := quantiles(c.samples, c.extent, 3); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
