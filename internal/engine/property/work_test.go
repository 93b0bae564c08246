package property

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

// These tests put a spelling, a use and a format together at random, on operands with a few
// entries for each of so many nodes. They allow far fewer iterations for each node than there are nodes.
const nodes, perNode = 10_000, 200

// graph returns sparse matrices A and B (which is 4×4), a dense vector x, and labels p and q.
func graph(format string) engine.Tensors {
	r := rand.New(rand.NewPCG(1, 1))
	draw := func(count, below int) []int {
		values := make([]int, count)
		for n := range values {
			values[n] = r.IntN(below)
		}
		return values
	}
	matrix := func(count, side int) *formats.Tensor {
		return testenv.Must(testenv.Must(formats.FromEntries(format, []int{side, side}, [][]int{draw(count, side), draw(count, side)}, draw(count, 9))).AsType(formats.Float64))
	}
	return engine.Tensors{"A": matrix(nodes, nodes), "B": matrix(5, 4), "x": testenv.Must(formats.Vector(draw(nodes, 9)).AsType(formats.Float64)),
		"p": formats.Vector(draw(nodes, nodes)), "q": formats.Vector(r.Perm(nodes))}
}

// checkWork draws programs from templates, in which each {name} stands for one of a list.
func checkWork(t *testing.T, lists map[string]string) {
	setChecks(t, testenv.Count(12, 200))
	rapid.Check(t, func(t *rapid.T) {
		text := "{program}"
		for strings.Contains(text, "{") {
			before, rest, _ := strings.Cut(text, "{")
			name, after, _ := strings.Cut(rest, "}")
			text = before + rapid.SampledFrom(strings.Split(lists[name], "\n")).Draw(t, name) + after
		}
		text, extents, _ := strings.Cut(strings.ReplaceAll(text, "N", fmt.Sprint(nodes)), " @ ")
		var options []engine.Option
		for extent := range strings.FieldsSeq(extents) {
			name, size, _ := strings.Cut(extent, ":")
			options = append(options, engine.Extent(name, size))
		}
		eng := engine.New(engine.Config{Interpret: true, Threads: 1, MemoryLimit: 256 << 20, Iterations: new(int64(nodes * perNode)), Warn: func(err error) { t.Error(err) }})
		operands, explanation := graph(rapid.SampledFrom([]string{"csr", "csc", "dcsr", "coo"}).Draw(t, "format")), ""
		ctx := engine.WithTrace(t.Context(), engine.Trace{Plan: func(plan string) { explanation += plan }})
		if _, err := testenv.Must(eng.Prepare(text, options...)).Run(ctx, operands); err != nil {
			t.Fatalf("%v\n%s", err, explanation)
		}
	})
}

func TestWorkOfRandomRelationsFollowsTheEntries(t *testing.T) {
	checkWork(t, map[string]string{
		"program": `C(i,j) = {term} @ C:N,N
C(j,i) = {term} + A(i,j)
y(i) = {reduction}[j]({term}) @ i:N j:N
y(j) = {reduction}[i]({term}) @ i:N j:N
s = {reduction}[i,j]({term}) @ i:N j:N`,
		"reduction": "sum\nmax\nmin\nprod\nany\nall",
		"term": `({relation}) * {value}
-float32({relation})
where({relation}, {value}, 0)
where(!({relation}), 0, {value})
(1 - !({relation})) * {value}
({relation}) - 2 * ({relation})
({relation} || {relation}) * {value}`,
		"value": "x(i)\nx(j)\n(x(i) - x(j))\nA(i,j)\n3",
		"relation": `i == j
j - i == 2
i + j == N - 1
3 * j == i + 1
abs(i - j) <= 2
abs(j - i) == 1
(i - 2 <= j && j < i + 2)
max(i,j) - min(i,j) < 3
(i - j) ** 2 < 5
floor_divide(i,4) == floor_divide(j,4)
floor(i / 3) == j
mod(i + 1, N) == j
mod(i - j, N) <= 1
p(i) == j
i == q(j) + 1
abs(p(j) - i) < 2
(p(i) <= j && j < p(i) + 3)
(i > q(j) - 2 && q(j) >= i)
p(i) == q(j)
p(i) / N == q(j) / N
abs(p(i) - q(j)) == 0`})
}

func TestWorkOfRandomScattersFollowsTheEntries(t *testing.T) {
	checkWork(t, map[string]string{
		"program": `y({of i}) {operator} x(i)
x({inside i}) {operator} x(i)
y({of both}) {sum} {value}
C({of i}, {of j}) {sum} {value}
C({of i}, j) {sum} {value}
C(max(i,j), min(i,j)) {sum} {value}
C(4*i + k, extent(B,1)*j + l) {sum} A(i,j) * B(k,l)
A({inside i}, {inside j}) {on zeros} {value}
A({inside i}, j) {on zeros} {value}`,
		"operator": "=\n+=\n-=\n*=\n/=\nmin=\nmax=",
		"sum":      "=\n+=\n-=",
		"on zeros": "=\n+=\n-=\nmin=\nmax=",
		"value":    "A(i,j)\nA(j,i) * x(i)\nabs(A(i,j)) + A(j,i)",
		"inside i": "p(i)\nN - 1 - i\nfloor_divide(i,3)\nmod(i + 7, N)\nwhere(x(i) > 4, i, -1)",
		"inside j": "q(j)\nj - 1\nfloor_divide(p(j),2)",
		"of i":     "{inside i}\n2*i + 1\np(i) + i",
		"of j":     "{inside j}\n3*j",
		"of both":  "N*i + j\ni + j\nabs(i - j)\nmod(i*N + j, 77)\np(i) + q(j)"})
}

func TestWorkOfComputedReadsFollowsTheEntries(t *testing.T) {
	checkWork(t, map[string]string{
		"program": `C(r,c) = A(floor_divide(r,4), floor_divide(c,4)) * B(mod(r,4), mod(c,4)) @ C:4*N,4*N
C(r,c) = A(i,j) * B(r - 4*i, c - 4*j) @ C:4*N,4*N
y(k) = A(floor_divide(k,N), mod(k,N)) @ k:N*N
C(i,j) = {read} @ C:N,N
y(i) = {reduction}[j]({read} * x(j)) @ i:N
C(i,j) = {clipped}
y(i) = {reduction}[j,k,l](A(i,j) * A(j,k) * A(k,l))
h(k) = sum[i,j](A(i,j) == k) @ k:N`,
		"reduction": "sum\nmax\nprod",
		"read":      "A(max(i,j), min(i,j))\nA(q(i), p(j))\nA(mod(i + 1, N), mod(i + j, N))\nB(abs(i - j), 0)\nB(1, j - i + 2)",
		"clipped":   "min(A(i,j), i)\nmax(A(i,j), -j)\nmin(A(i,j), abs(i - j))\nA(i,j) > i + j\nmax(0, 2 - abs(i - j)) + A(i,j)"})
}
