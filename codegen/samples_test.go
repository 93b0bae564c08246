package codegen_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/command/generate"
	"github.com/taco-go/taco/internal/engine"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testplan"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// sample is a program, with settings such as "f=A:ds t=A:int32 fill=A:inf d=i:7".
type sample struct{ name, program, settings, operator, schedule string }

// samples has every kind of step, and every kind of argument to a kernel.
var samples = []sample{
	{name: "spmv", program: "y(i) = A(i,j) * x(j)", settings: "f=A:ds"},
	{name: "scatter", program: "y(i) += 2.5 * A(j,i) * x(j)", settings: "f=A:ds"},
	{name: "dot", program: "s = a * x(i) * y(i)", settings: "f=x:s t=x:float32 t=y:float32 t=a:float32"},
	{name: "spmm", program: "C(i,k) = A(i,j) * B(j,k)", settings: "f=A:ds"},
	{name: "sddmm", program: "C(i,j) = M(i,j) * U(i,k) * V(j,k)", settings: "f=M:ds f=C:ds"},
	{name: "add", program: "C(i,j) = A(i,j) + B(i,j)", settings: "f=A:ss f=B:uq f=C:ss"},
	{name: "transpose", program: "C(i,j) = A(i,j) * B(j,i)", settings: "f=A:ds f=B:ds f=C:sd"},
	{name: "dense_rows", program: "C(i,j) = A(i,j) * B(i,j)", settings: "f=A:ss f=B:ds f=C:sd"},
	{name: "spgemm", program: "C(i,j) = A(i,k) * B(k,j)", settings: "f=A:ds f=B:ds f=C:ds"},
	{name: "masked", program: "C(i,j) = M(i,j) * A(i,k) * B(k,j)", settings: "f=M:ds f=A:ds f=B:ds f=C:ds"},
	{name: "branching", program: "C(i,l) = where(U(i,l) > 0, sum[j](A(i,j) * V(j,l)), U(i,l))", settings: "f=A:ds"},
	{name: "collect", program: "C(i,j) = max[k](A(k,i) * B(k,j))", settings: "f=A:ss f=B:ss f=C:uq t=A:bool t=B:bool d=i:5000000 d=j:5000000",
		schedule: "reorder(k,i,j)"},
	{name: "hashed", program: "C(i,j) = A(i,k) * B(k,j)", settings: "f=A:ds f=B:ds f=C:ds d=j:1099511627776"},
	{name: "single_row", program: "y(j) = x(i) * A(i,j)", settings: "f=A:ds f=x:s f=y:s"},
	{name: "mttkrp", program: "A(i,r) = B(i,j,k) * C(j,r) * D(k,r)", settings: "f=B:sss"},
	{name: "minplus", program: "d(i) = min[j](W(i,j) + d(j))", settings: "f=W:ds fill=W:inf"},
	{name: "window_from_end", program: "C(i[-4:-1], j[1:-1]) = A(i[2-extent(b,0):], j[-extent(b,0):-2])", settings: "f=A:ds f=C:ds d=A:6,7 d=b:5 d=C:8,5"},
	{name: "window", program: "C(i,j) = A(i[1:extent(A,0)-1:2], extent(A,1)-1-j)", settings: "f=A:ds f=C:ds t=A:int16 d=j:5"},
	{name: "fill", program: "C(i,j) = exp(A(i,j)) + s; D(i,j) = C(i,j) * B(i,j)", settings: "f=A:ds f=B:ds f=C:ds f=D:ss fill=B:2"},
	{name: "complex", program: "C(i,j) += conj(A(i,j)) * complex(1,2)", settings: "f=A:ds f=C:ds t=A:complex128 t=C:complex128"},
	{name: "operator", program: "g(i) = euclid(A(i,j), x(j))", settings: "f=A:ds t=A:uint64 t=x:uint64",
		operator: "uint64_t euclid(uint64_t a, uint64_t b) { while (b) { uint64_t t = a % b; a = b; b = t; } return a; }"},
	{name: "scheduled", program: "y(i) = A(i,j) * x(j)", settings: "f=A:ds", schedule: "bound(i,ib,37,MaxExact),split(ib,i0,i1,8),parallelize(i0,CPUThread,NoRaces)"},
	{name: "functions", program: "exp(sqrt) = power(pow(sqrt), 1.5) + e(sqrt) ** 0.5", settings: "f=pow:s f=exp:d"},
	{name: "names", program: "I(int,α) = pow(job(int,for), 3) * t(for,α) + NULL(α) * result * size_t(int) * taco_free(α) * chunk", settings: "f=job:ds f=t:ss f=I:ds f=NULL:s"},
}

// blocked has results with dense levels before, between and after the others.
var blocked = []sample{
	{name: "dsd", program: "C(i,j,k) = A(i,j) * B(j,k)", settings: "f=A:ds f=B:ds f=C:dsd"},
	{name: "dsdd", program: "C(i,j,k,l) = A(i,j) * x(k) * y(l)", settings: "f=A:ds f=x:s f=y:s f=C:dsdd d=i:9 d=k:4 d=l:3"},
	{name: "sds", program: "C(i,j,k) = A(i,j) * B(j,k) + 2 * A(i,j) * x(k)", settings: "f=A:ss f=B:ds f=x:s f=C:sds"},
	{name: "dds", program: "C(i,j,k) = A(i,j) * B(j,k)", settings: "f=A:ss f=B:ds f=C:dds"},
	{name: "uqd", program: "C(i,j,k) = max(A(i,j) * B(j,k), 0.25)", settings: "f=A:ds f=B:ds f=C:uqd"},
}

// structured has operands and results whose formats have parts.
var structured = []sample{
	{name: "blocks", program: matVec, settings: "f=A:bsr(3,2)"},
	{name: "diagonals", program: "y(j) = A(i,j) * x(i)", settings: "f=A:dia"},
	{name: "triangle", program: "S(i,j) = A(i,j) + A(j,i); y(i) = S(i,j) * x(j)", settings: "f=A:ds f=S:symmetric+bsr(2,2)"},
	{name: "gram", program: "C(j,k) = A(i,j) * A(i,k)", settings: "f=A:relative+narrow(8) f=C:symmetric+dia+nofill"},
	{name: "rounded", program: "S(i,j) = A(i,j) + A(j,i); C(i,j) = S(i,j) / x(i) / x(j)", settings: "f=A:ds f=S:ds f=C:symmetric"},
	{name: "edges", program: "C(j,i) = A(i,j) > 0", settings: "f=A:ss+block(2,4)+narrow(16) f=C:pattern+narrow(8)"},
	{name: "reshaped", program: "C(j,i) = A(i,j)", settings: "f=A:ds f=C:relative+block(4,2)"},
}

const (
	matVec  = "y(i) = A(i,j) * x(j)"
	matMul  = "C(i,j) = A(i,k) * B(k,j)"
	overlap = "C(i,j) = A(i,j) * B(i,j)"
)

// schedules has one sample for each scheduling command.
var schedules = []sample{
	{name: "schedule_reorder", program: matVec, settings: "f=A:ds", schedule: "reorder(j,i)"},
	{name: "schedule_split", program: matVec, settings: "f=A:ds", schedule: "split(i,i0,i1,32)"},
	{name: "schedule_divide", program: matVec, settings: "f=A:ds", schedule: "divide(i,i0,i1,4)"},
	{name: "schedule_fuse", program: "C(i,j) = A(i,j) + B(i,j)", schedule: "fuse(i,j,f)"},
	{name: "schedule_pos", program: matVec, settings: "f=A:ds", schedule: "pos(j,jp,A),split(jp,j0,j1,8)"},
	{name: "schedule_precompute", program: matVec, settings: "f=A:ds", schedule: "precompute(A(i,j)*x(j),j,jw)"},
	{name: "schedule_bound", program: matVec, schedule: "bound(j,jb,37,MaxExact)"},
	{name: "schedule_unroll", program: matVec, settings: "f=A:ds", schedule: "unroll(j,4)"},
	{name: "schedule_parallelize", program: matVec, settings: "f=A:ds", schedule: "parallelize(j,CPUThread,Atomics)"},
	{name: "schedule_assemble", program: matMul, settings: "f=A:ds f=B:ds f=C:ds", schedule: "assemble(C,Insert)"},
	{name: "schedule_mergeby", program: overlap, settings: "f=A:ds f=B:ds f=C:ds", schedule: "mergeby(j,TwoFinger)"},
}

// each calls visit with the name and the value of every setting of one kind.
func (s sample) each(kind string, visit func(name, value string)) {
	for setting := range strings.FieldsSeq(s.settings) {
		if rest, ok := strings.CutPrefix(setting, kind+"="); ok {
			name, value, _ := strings.Cut(rest, ":")
			visit(name, value)
		}
	}
}

func (s sample) setting(kind, name string) (found string) {
	s.each(kind, func(other, value string) {
		if other == name {
			found = value
		}
	})
	return found
}

// interpreter gives the library's results without a C compiler. Its target is fixed, so
// that the golden files are the same on every host.
var interpreter = engine.New(engine.Config{Interpret: true, Target: target.Typical})

func (s sample) prepare(t *testing.T) *engine.Program {
	t.Helper()
	options := testplan.Options(s.settings)
	if s.schedule != "" {
		options = append(options, engine.Schedule(s.schedule))
	}
	if s.operator != "" {
		options = append(options, engine.Operator(s.operator))
	}
	program, err := interpreter.Prepare(s.program, options...)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// source returns the sample's C, planned without data.
func (s sample) source(t *testing.T) *taco.Source {
	t.Helper()
	source, err := s.prepare(t).Source(nil)
	if err != nil {
		t.Fatal(err)
	}
	return opaque.Seal[taco.Source](source)
}

// operands generates data, of other extents than the plan assumes.
func (s sample) operands(program *tree.Program) taco.Tensors {
	shapes, operands := program.UnknownShapes(), taco.Tensors{}
	testenv.Must(program.Infer(shapes, program.UnknownShapes(), 37))
	for _, ref := range program.Inputs() {
		format := testenv.Must(storage.ParseFormat(cmp.Or(s.setting("f", ref.Name), "dense"), ref.Order))
		elem, recipe := testenv.Must(scalar.ParseType(cmp.Or(s.setting("t", ref.Name), "float64"))), "r"
		if !format.IsDense() {
			recipe = fmt.Sprint("s:", min(0.2, 20/float64(shapes[ref.Slot][ref.Order-1])))
		}
		fill := testenv.Must(scalar.Parse(cmp.Or(s.setting("fill", ref.Name), "0"))).Convert(elem)
		request := generate.Request{Recipe: testenv.Must(generate.Parse(recipe)), Name: ref.Name, Dims: shapes[ref.Slot], Format: &format, Fill: fill}
		operands[ref.Name] = opaque.Seal[taco.Tensor](testenv.Must(request.Make(storage.NewEnv(0, 1))))
	}
	return operands
}
