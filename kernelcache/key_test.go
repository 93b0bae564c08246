package kernelcache_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/lower"
)

// A kernel's key is the hash of its text, so these tests compare texts. They draw a
// program with no names, sizes or order in it, and spell it in different ways.

// form is such a program's expression.
type form struct {
	op      string // or "tensor", or "literal"
	args    []form
	tensor  int
	indices []int  // of a tensor, or those that a reduction binds
	shift   string // on a tensor's last index: "", "offset" or "window"
}

// shape is a whole program. Tensors 0 to 2 are matrices and 3 and 4 vectors, and
// the first indices are the result's.
type shape struct {
	body    form
	order   int
	formats []string // the result's is last
}

const matrices, tensors, mostIndices = 3, 5, 6

var (
	chains = []string{"+", "*", "*", "*", "max", "min"} // commutative and associative
	pairs  = []string{"-", "hypot", "where", "user"}
)

type drawing struct {
	*rapid.T
	bound int // the indices so far
}

func (d *drawing) pick(count int) int { return rapid.IntRange(0, count-1).Draw(d.T, "choice") }

func (d *drawing) access(scope []int) form {
	f := form{op: "tensor", tensor: d.pick(tensors), indices: []int{scope[d.pick(len(scope))]}}
	if f.tensor < matrices {
		f.indices = append(f.indices, scope[d.pick(len(scope))])
	}
	f.shift = []string{"", "", "", "", "", "", "offset", "window"}[d.pick(8)]
	return f
}

// mentioning returns a product in which each of the indices settles its extent.
func (d *drawing) mentioning(indices, scope []int, depth int) form {
	f := form{op: "*", args: []form{d.expression(scope, depth)}}
	for _, index := range indices {
		access := d.access(scope)
		access.indices[d.pick(len(access.indices))], access.shift = index, ""
		f.args = append(f.args, access)
	}
	return f
}

func (d *drawing) reduction(scope []int, depth int) form {
	f := form{op: []string{"sum[", "sum[", "max["}[d.pick(3)]}
	for range min(1+d.pick(3), mostIndices-d.bound) {
		f.indices, d.bound = append(f.indices, d.bound), d.bound+1
	}
	f.args = []form{d.mentioning(f.indices, slices.Concat(scope, f.indices), depth)}
	return f
}

func (d *drawing) expression(scope []int, depth int) form {
	f, count := form{}, 2
	switch kind := d.pick(7); {
	case depth == 0 || kind == 0:
		return d.access(scope)
	case kind == 1:
		return form{op: []string{"*", "+"}[d.pick(2)], args: []form{{op: "literal"}, d.access(scope)}}
	case kind == 2 && d.bound < mostIndices:
		return d.reduction(scope, depth-1)
	case kind == 3:
		f.op = pairs[d.pick(len(pairs))]
	default:
		f.op, count = chains[d.pick(len(chains))], 2+d.pick(2)
	}
	for range count {
		f.args = append(f.args, d.expression(scope, depth-1))
	}
	return f
}

func drawShape(t *rapid.T) shape {
	d := &drawing{T: t}
	s := shape{order: d.pick(3)}
	free := []int{0, 1}[:s.order]
	if d.bound = s.order; s.order == 0 {
		s.body = d.reduction(nil, 2)
	} else {
		s.body = d.mentioning(free, free, 2)
		s.body.op = []string{"*", "+"}[d.pick(2)]
	}
	byOrder := [][]string{{""}, {"d", "s"}, {"ds", "ds", "ds", "dd", "ss", "ds:1,0", "uq"}}
	for _, order := range []int{2, 2, 2, 1, 1, s.order} {
		s.formats = append(s.formats, byOrder[order][d.pick(len(byOrder[order]))])
	}
	return s
}

// spelling is one way to write a shape, and to size its operands.
type spelling struct {
	*rand.Rand
	tensors, indices, words []string
	size                    int
	literal                 func() int
}

func shuffled[T any](r *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	r.Shuffle(len(items), func(a, b int) { items[a], items[b] = items[b], items[a] })
	return items
}

func newSpelling(seed uint64) *spelling {
	r := rand.New(rand.NewPCG(seed, 0))
	return &spelling{r, shuffled(r, strings.Fields("A B C x y Z w1 tmp1")), shuffled(r, strings.Fields("i j k l m n p")),
		shuffled(r, strings.Fields("f g u v left t")), 3 + r.IntN(4), func() int { return 2 + r.IntN(3) }}
}

func (s *spelling) names(indices []int) (names []string) {
	for _, index := range indices {
		names = append(names, s.indices[index])
	}
	return names
}

func (s *spelling) expression(f form) string {
	var args []string
	for _, arg := range f.args {
		args = append(args, s.expression(arg))
	}
	switch f.op {
	case "literal":
		return fmt.Sprint(s.literal())
	case "tensor":
		names := s.names(f.indices)
		if last := &names[len(names)-1]; f.shift == "offset" {
			*last += fmt.Sprint("+", s.literal())
		} else if f.shift == "window" {
			lo := s.IntN(5)
			*last += fmt.Sprintf("[%d:%d]", lo, lo+s.size)
		}
		return s.tensorName(f) + "(" + strings.Join(names, ",") + ")"
	case "sum[", "max[":
		return fmt.Sprintf("%s%s](%s)", f.op, strings.Join(shuffled(s.Rand, s.names(f.indices)), ","), args[0])
	case "-":
		return "(" + args[0] + " - " + args[1] + ")"
	case "where":
		return fmt.Sprintf("where(%s > 0, %s, 0)", args[0], args[1])
	case "user":
		return fmt.Sprintf("%s(%s, %s)", s.words[0], args[0], args[1])
	}
	return s.associate(f.op, shuffled(s.Rand, args))
}

// tensorName gives a window a tensor of its own, which is wide enough for it.
func (s *spelling) tensorName(f form) string {
	if f.shift == "window" {
		return s.tensors[f.tensor] + "wide"
	}
	return s.tensors[f.tensor]
}

func (s *spelling) associate(op string, args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	cut := 1 + s.IntN(len(args)-1)
	left, right := s.associate(op, args[:cut]), s.associate(op, args[cut:])
	if len(op) == 1 {
		return "(" + left + " " + op + " " + right + ")"
	}
	return op + "(" + left + ", " + right + ")"
}

// instance is a spelt program with its data.
type instance struct {
	text     string
	options  []taco.Option
	operands taco.Tensors
}

func (s *spelling) instance(p shape) instance {
	result := s.tensors[tensors]
	in := instance{text: result + " = ", operands: taco.Tensors{}}
	if p.order > 0 {
		in.text = fmt.Sprintf("%s(%s) = ", result, strings.Join(s.indices[:p.order], ","))
		in.options = append(in.options, taco.Format(result, p.formats[tensors]))
	}
	if in.text += s.expression(p.body); strings.Contains(in.text, s.words[0]+"(") {
		in.options = append(in.options, taco.Operator(fmt.Sprintf(
			"double %s(double %s, double %s) { double %s = %[2]s - %[3]s; return fabs(%[4]s) + %[2]s; }", s.words[0], s.words[1], s.words[2], s.words[3])))
	}
	for n := range tensors {
		dims := []int{s.size, s.size}[min(n/matrices, 1):]
		in.operands[s.tensors[n]] = sample(n, p.formats[n], dims)
		dims[len(dims)-1] += 4
		in.operands[s.tensors[n]+"wide"] = sample(n, p.formats[n], dims)
	}
	return in
}

// sample returns small whole numbers, on which every order of summing gives the same bits.
func sample(seed int, format string, dims []int) *taco.Tensor {
	r, builder := rand.New(rand.NewPCG(uint64(seed), 1)), formats.NewBuilder[float64](dims...)
	for range dims[0] * len(dims) * len(dims) {
		coords := slices.Clone(dims)
		for mode := range coords {
			coords[mode] = r.IntN(dims[mode])
		}
		builder.Add(float64(r.IntN(7)-2), coords...)
	}
	tensor, err := builder.Build(format)
	if err != nil {
		panic(err)
	}
	return tensor
}

func ok(t rapid.TB, in instance, err error) {
	if t.Helper(); err != nil {
		t.Fatalf("%s: %v", in.text, err)
	}
}

var interpreter = taco.NewEngine(taco.Config{Interpret: true})

func (in instance) plan(t rapid.TB, format string) *plan.Plan {
	prepared, err := interpreter.Prepare(in.text, in.options...)
	ok(t, in, err)
	program := opaque.Open(prepared.Notation())
	problem, shapes := &plan.Problem{Statement: program.Statements[0]}, program.UnknownShapes()
	for _, ref := range problem.Statement.Reads {
		operand := opaque.Open(in.operands[ref.Name])
		problem.Operands, shapes[ref.Slot] = append(problem.Operands, plan.LayoutOf(operand)), operand.Dims
	}
	extents, err := program.Infer(shapes, program.UnknownShapes(), tree.Unknown)
	ok(t, in, err)
	for _, extent := range extents[0] {
		problem.Extents = append(problem.Extents, plan.ClassOf(extent))
	}
	if format != "" {
		problem.Format = &opaque.Open(sample(0, format, []int{1, 1}[:program.Result().Order])).Format
	}
	planned, err := lower.Statement(problem)
	ok(t, in, err)
	return planned
}

func (in instance) result(t rapid.TB, engine *taco.Engine) *taco.Tensor {
	result, err := engine.Eval(context.Background(), in.text, in.operands, in.options...)
	ok(t, in, err)
	return result
}

func firstDifference(a, b string) string {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	start := strings.LastIndexByte(a[:at], '\n') + 1
	return fmt.Sprintf("%.400s\n--- against ---\n%.400s", a[start:], b[start:])
}

func sameKey(t rapid.TB, p shape, seeds ...uint64) {
	first := newSpelling(seeds[0]).instance(p)
	want := codegen.Unit(first.plan(t, p.formats[tensors]))
	for _, seed := range seeds[1:] {
		other := newSpelling(seed).instance(p)
		if got := codegen.Unit(other.plan(t, p.formats[tensors])); got != want {
			t.Fatalf("in formats %q, two kernels for\n%s\n%s\n%s", p.formats, first.text, other.text, firstDifference(want, got))
		}
	}
}

func TestSpellingsShareAKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		sameKey(t, drawShape(t), seed, seed+1, seed+2)
	})
}

// In these products every factor, or every index, looks like another.
func TestSymmetricTies(t *testing.T) {
	for _, test := range []struct {
		order   int
		factors string // a tensor's number and its indices'
	}{
		{0, "002 021 001"}, {2, "002 021 001"}, {0, "001 012 020"}, {0, "001 112 220"}, {0, "001 012 023 030"},
		{0, "001 010"}, {1, "001 102 31 42"}, {2, "002 121 003 231"}, {0, "001 012 020 034 045 053"},
		{0, "001 010 023 034 042"},
		// Every index has as many uses as the next, yet they are not interchangeable.
		{0, "001 012 023 034 040 101 110 123 134 142"}, {0, "001 010 023 034 042 102 123 131 114 140"},
	} {
		product := form{op: "*"}
		body := form{op: "sum[", args: []form{product}}
		for factor := range strings.FieldsSeq(test.factors) {
			access := form{op: "tensor", tensor: int(factor[0] - '0')}
			for _, digit := range factor[1:] {
				index := int(digit - '0')
				if access.indices = append(access.indices, index); index >= test.order && !slices.Contains(body.indices, index) {
					body.indices = append(body.indices, index)
				}
			}
			body.args[0].args = append(body.args[0].args, access)
		}
		p := shape{body: body, order: test.order, formats: []string{"ds", "ds", "ds", "d", "d", []string{"", "d", "ds"}[test.order]}}
		sameKey(t, p, 0, 1, 2, 3, 4, 5)
	}
}

func TestWhatSharesAKey(t *testing.T) {
	operators := taco.Operator(`
		double half(double x) { return x / 2; }
		double square(double x) { return x * x; }
		double f(double x) { return half(x); }
		double g(double x) { return square(x); }
		double p(double x) { double a = x * x, b = x + x; return a - b; }
		double q(double x) { double a = x * x, b = x + x; return b - a; }
		double r(double y) { double b = y * y, c = y + y; return (b - c); }`)
	operands := taco.Tensors{"A": sample(0, "ds", []int{9, 9}), "B": sample(1, "ds", []int{9, 9}), "a": sample(2, "s", []int{9}), "b": sample(3, "s", []int{9})}
	seen := map[string]string{}
	for _, group := range [][]string{
		{"s = A(i,k)*A(k,j)*A(i,j)", "t = B(p,q)*B(r,q)*B(p,r)", "s = A(k,j)*(A(i,j)*A(i,k))"},
		{"y(i) = b(i) - A(i,j)*a(j)", "y_k = a_k - b_m * B_{k,m}", "y(i) = b(i) - sum[j](a(j)*A(i,j))"},
		{"y(i) = A(i,j)*B(j,k)*a(k)", "y(i) = A(i,j)*(B(j,k)*a(k))", "y(i) = b(j)*A(k,j)*B(i,k)"},
		{"y(i) = 2*a(i)", "y(i) = a(i) * -0.25", "y(i) = 2*3*a(i)", "y(i) = 2*a(i)*3"},
		{"y(i) = a(i[2:5])", "y(i) = a(i[0:4])", "y(i) = a(i[1:2])", "y(i) = a(i[3:9])", "y(i) = a(i[:3])", "y(i) = a(i[4:])", "y(i) = a(i[1:extent(a,0)-1])"},
		{"y(i) = a(i[::2])", "y(i) = a(i[1:8:3])"},
		{"y(i) = a(i) * b(i+4)", "y(i) = a(i) * b(i-3)", "y(i) = a(2+i) * b(i)"},
		{"y(i) = a(i) + a(i-1) + a(i+1) + a(i+2)", "y(i) = a(i+5) + a(i+1) + a(i-1) + a(i)"},
		{"y(i) = a(i)**2 + a(i)**3 + a(i)**0.5", "y(i) = a(i)**0.5 + a(i)**3 + a(i)**2"},
		{"y(i) = a(i) * (i < 4 && b(i) != 2)", "y(k) = (5 != a(k) && k < 7) * b(k)"},
		{"y(i) = a(i) * a(i)"}, {"y(i) = a(i) * b(i)"}, {"y(i) = a(i) ** 3"},
		{"y(i) = f(a(i)) + g(a(i))", "y(i) = g(a(i)) + f(a(i))"},
		{"y(i) = p(a(i)) + q(a(i))", "y(i) = q(a(i)) + p(a(i))", "y(i) = q(b(i)) + r(b(i))"},
	} {
		want := codegen.Unit(instance{group[0], []taco.Option{operators}, operands}.plan(t, ""))
		if other, ok := seen[want]; ok {
			t.Errorf("one key for %s and %s", other, group[0])
		}
		seen[want] = group[0]
		for _, text := range group[1:] {
			if got := codegen.Unit(instance{text, []taco.Option{operators}, operands}.plan(t, "")); got != want {
				t.Errorf("two kernels for %s and %s\n%s", group[0], text, firstDifference(want, got))
			}
		}
	}
}

// Each spelling runs the first one's compiled code, and must still get its own result.
func TestSharedKernelsServeEverySpelling(t *testing.T) {
	t.Setenv("TACO_INTERPRET", "")
	engine := taco.NewEngine(taco.Config{MaxCacheBytes: -1, CompilerFlags: []string{"-O0"}})
	defer engine.Close()
	for n := range 12 {
		p, before := rapid.Custom(drawShape).Example(n), engine.Stats().Compiles
		for seed := range uint64(4) {
			in := newSpelling(seed).instance(p)
			if got, want := in.result(t, engine), in.result(t, interpreter); !formats.EqualApprox(got, want, 1e-9) {
				t.Fatalf("%s: got %v, want %v", in.text, got, want)
			}
		}
		if compiles := engine.Stats().Compiles - before; compiles > 1 {
			t.Errorf("%d compiles for %s", compiles, newSpelling(0).instance(p).text)
		}
	}
}

// Among all the programs of a small family, those with one key must be one function,
// up to the names of their operands, when they pass it the same literals.
func TestOneKeyOneMeaning(t *testing.T) {
	leaves, ops := []string{"a(i)", "b(i)", "b(i+1)", "0", "1", "3"}, []string{"%s + %s", "%s - %s", "%s * %s", "max(%s, %s)"}
	u, v := sample(1, "s", []int{12}), sample(2, "s", []int{12})
	type meaning struct{ text, results string }
	meanings, programs := map[string]meaning{}, 0
	for _, inner := range combinations(ops, []string{"a(i)", "b(i)"}, leaves) {
		for _, body := range combinations(ops, []string{"(" + inner + ")"}, leaves) {
			var results []string
			in := instance{text: "y(i) = " + body}
			for _, in.operands = range []taco.Tensors{{"a": u, "b": v}, {"a": v, "b": u}} {
				dense, err := in.result(t, interpreter).Convert("d")
				ok(t, in, err)
				values, err := formats.Values[float64](dense)
				ok(t, in, err)
				results = append(results, strings.ReplaceAll(fmt.Sprint(values), "-0", "0"))
			}
			slices.Sort(results)
			key, this := withLiterals(in.plan(t, "d")), meaning{in.text, fmt.Sprint(results)}
			if other, seen := meanings[key]; seen && other.results != this.results {
				t.Errorf("one key for %v and %v", other, this)
			}
			meanings[key], programs = this, programs+1
		}
	}
	if len(meanings) < 100 || len(meanings) > programs*3/4 {
		t.Errorf("%d keys for %d programs, which tests too little", len(meanings), programs)
	}
}

func withLiterals(p *plan.Plan) string {
	text := codegen.Unit(p)
	for _, call := range p.Calls {
		for _, arg := range call.Args {
			if arg.Source == plan.Literal {
				text += " " + arg.Value.String()
			}
		}
	}
	return text
}

func combinations(ops, lefts, rights []string) (all []string) {
	for _, op := range ops {
		for _, left := range lefts {
			for _, right := range rights {
				all = append(all, fmt.Sprintf(op, left, right))
			}
		}
	}
	return all
}
