package taco_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/bundle"
	"github.com/taco-go/taco/internal/target"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

const noCompiler, product = "no-such-compiler", "y(i) = A(i,j) * x(j)"

// thin returns a matrix in CSR with about so many entries a row. They are small integers, or all 1.
func thin(rows, columns, perRow, greatest int) *taco.Tensor {
	random, entries := rand.New(rand.NewPCG(uint64(rows), 0)), formats.NewBuilder[float64](rows, columns)
	for i := range rows {
		for n := range perRow {
			entries.Add(float64(1+random.IntN(greatest)), i, n*(columns/perRow)+random.IntN(columns/perRow))
		}
	}
	return testenv.Must(entries.Build("csr"))
}

func operandsOf(side int) taco.Tensors {
	return taco.Tensors{"A": thin(side, side, 4, 9), "E": thin(side, side, 4, 1), "x": formats.Vector(ramp(side)),
		"U": testenv.Must(formats.Dense(ramp(side*8), side, 8)), "V": testenv.Must(formats.Dense(ramp(side*8), side, 8))}
}

func exported(t *testing.T, engine *taco.Engine) []byte {
	var file bytes.Buffer
	succeed(t, engine.Export(&file))
	return file.Bytes()
}

// bundleOf runs a program, and exports what that compiled.
func bundleOf(t *testing.T, cpu, program string, operands taco.Tensors) []byte {
	engine := privateEngine(t, taco.Config{CPU: cpu})
	testenv.Must(engine.Eval(t.Context(), program, operands))
	return exported(t, engine)
}

func deployed(t *testing.T, kernels []byte) *taco.Engine {
	return privateEngine(t, taco.Config{Compiler: noCompiler, Kernels: kernels, RequireNative: true})
}

// checkNatively runs a program on an engine, and returns what that says of its plans.
func checkNatively(t *testing.T, engine *taco.Engine, program string, operands taco.Tensors) (plans string) {
	t.Helper()
	got, err := engine.Eval(taco.WithTrace(t.Context(), taco.Trace{Plan: func(text string) { plans += text }}), program, operands)
	succeed(t, err)
	if want := testenv.Must(taco.Eval(t.Context(), program, operands)); !formats.Equal(got, want) || engine.Stats().Compiles > 0 {
		t.Errorf("%s gives %v after %d compiles, want %v", program, got, engine.Stats().Compiles, want)
	}
	return plans
}

var shipped = []string{
	product,
	"C(i,j) = A(i,k) * A(k,j)",
	"s = E(i,j) * E(j,k) * E(i,k)",
	"G(k,l) = U(i,k) * V(i,l)",
	"W(i,k) = A(i,j) * U(j,k) + V(i,k)",
	"S(i,j) = U(i,k) * V(j,k); T(i,j) = A(i,j) * S(i,j); y(i) = T(i,j)",
	"r(i) = x(i); repeat 3 { q(i) = A(i,j) * r(j); r(i) += q(i) }",
}

func TestABundleServesEverySize(t *testing.T) {
	small, large := operandsOf(300), operandsOf(100_000)
	for n, program := range shipped {
		if !testenv.Sampled(n, 2) {
			continue
		}
		if n != 5 { // which stores its scores when they are few
			checkNatively(t, deployed(t, bundleOf(t, target.Baseline(), program, small)), program, large)
		}
		checkNatively(t, deployed(t, bundleOf(t, target.Baseline(), program, large)), program, small)
	}
}

func TestThePlanForTheNearestSizesStandsIn(t *testing.T) {
	const program = "C(i,j) = A(i,k) * B(k,j)"
	squares := func(side int) taco.Tensors {
		m := testenv.Must(formats.Dense(ramp(side*side), side, side))
		return taco.Tensors{"A": m, "B": testenv.Must(m.Clone())}
	}
	builder := privateEngine(t, taco.Config{})
	testenv.Must(builder.Eval(t.Context(), program, squares(3)))
	few := exported(t, builder)
	testenv.Must(builder.Eval(t.Context(), program, squares(200)))
	if plans := checkNatively(t, deployed(t, few), program, squares(200)); !strings.Contains(plans, "stands in") || strings.Contains(plans, "tiles:") {
		t.Errorf("the plan for small matrices should stand in:\n%s", plans)
	}
	if plans := checkNatively(t, deployed(t, exported(t, builder)), program, squares(700)); !strings.Contains(plans, "tiles:") {
		t.Errorf("the plan for large matrices should be taken:\n%s", plans)
	}
}

func TestAPlanDoesNotStandInWhereItsWorkspaceWouldBeVast(t *testing.T) {
	const program = "C(i,j) = A(i,k) * B(k,j)"
	kernels := bundleOf(t, "", program, taco.Tensors{"A": thin(9, 9, 3, 9), "B": thin(9, 9, 3, 9)})
	_, err := deployed(t, kernels).Eval(t.Context(), program, taco.Tensors{"A": thin(9, 9, 3, 9), "B": thin(9, 2e9, 3, 9)})
	if !errors.Is(err, taco.ErrNoCompiler) {
		t.Errorf("a row of 2e9 elements gives %v", err)
	}
}

func TestAWarmCacheServesOnceTheCompilerIsGone(t *testing.T) {
	config := taco.Config{CacheDir: filepath.Join(t.TempDir(), "kernels")}
	testenv.Must(taco.NewEngine(config).Eval(t.Context(), shipped[3], operandsOf(30)))
	config.Compiler, config.RequireNative = noCompiler, true
	checkNatively(t, taco.NewEngine(config), shipped[3], operandsOf(100_000))
	config.CompilerFlags = []string{"-ffast-math"}
	if _, err := taco.NewEngine(config).Prepare(shipped[3]); !errors.Is(err, taco.ErrNoCompiler) {
		t.Errorf("kernels that were compiled with other flags give %v", err)
	}
}

func TestAfterCompileTheFirstRunDoesNotWait(t *testing.T) {
	options := []taco.Option{taco.Format("A", "csr"), taco.Format("E", "csr")}
	for n, text := range shipped {
		if !testenv.Sampled(n, 3) {
			continue
		}
		options := slices.Clone(options)
		for at, name := range []string{"A(", "E("} {
			if !strings.Contains(text, name) {
				options[at] = taco.Option{}
			}
		}
		engine := privateEngine(t, taco.Config{})
		program := testenv.Must(engine.Prepare(text, options...))
		succeed(t, program.Compile(t.Context(), nil))
		before, operands := engine.Stats().Compiles, operandsOf(2000)
		got := testenv.Must(program.Run(t.Context(), operands))
		if after := engine.Stats().Compiles; before == 0 || after > before || !formats.Equal(got, testenv.Must(taco.Eval(t.Context(), text, operands))) {
			t.Errorf("%s gives %v, with %d compiles ahead and %d in all", text, got, before, after)
		}
		shipping := deployed(t, exported(t, engine))
		succeed(t, testenv.Must(shipping.Prepare(text, options...)).Compile(t.Context(), nil))
		checkNatively(t, shipping, text, operands)
	}
}

func TestAStandInIsReplacedOnceACompileIsRepaid(t *testing.T) {
	engine := privateEngine(t, taco.Config{})
	program := testenv.Must(engine.Prepare("C(i,j) = A(i,k) * A(k,j)"))
	succeed(t, program.Compile(t.Context(), taco.Tensors{"A": testenv.Must(formats.Dense(ramp(9), 3, 3))}))
	operands, runs := taco.Tensors{"A": testenv.Must(formats.Dense(ramp(250*250), 250, 250))}, 0
	for ; engine.Stats().Compiles == 1 && runs < 5000; runs++ {
		testenv.Must(program.Run(t.Context(), operands))
	}
	if runs < 2 || runs == 5000 {
		t.Errorf("the plan for these sizes was compiled in run %d", runs)
	}
}

func TestTheBestProcessorOfABundleIsUsed(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has several")
	}
	const list = "x86-64-v2,x86-64-v3,x86-64-v4"
	all, operands := testenv.Must(bundle.Decode(bundleOf(t, list, product, operandsOf(30)))), operandsOf(50)
	cpus := testenv.Must(target.ParseCPUs(list))
	best := cpus[slices.IndexFunc(cpus, target.CPU.Runs)]
	if !slices.Equal(bundle.CPUs(all), cpus) {
		t.Fatalf("the bundle holds %s", bundle.Describe(all))
	}
	for n := range all { // to load any other is an error
		if all[n].CPU != best {
			all[n].Image = []byte("junk")
		}
	}
	checkNatively(t, deployed(t, testenv.Must(bundle.Encode(all))), product, operands)
}

func TestAnUnfitBundleIsRefusedByName(t *testing.T) {
	whole := bundleOf(t, "", product, operandsOf(30))
	altered := func(change func(*target.CPU)) []byte {
		kernels := testenv.Must(bundle.Decode(whole))
		change(&kernels[0].CPU)
		return testenv.Must(bundle.Encode(kernels))
	}
	flipped := slices.Clone(whole)
	flipped[len(whole)/2] ^= 1
	for _, c := range []struct {
		file []byte
		want string
	}{
		{[]byte{}, "is no bundle"},
		{whole[:len(whole)-1], "is damaged"},
		{whole[:30], "is damaged"},
		{flipped, "is damaged"},
		{bytes.Replace(whole, []byte(bundle.Generator), []byte("0123456789abcdef"), 1), "is from another generator"},
		{altered(func(cpu *target.CPU) { cpu.Features += " novelty" }), "is for another processor"},
		{altered(func(cpu *target.CPU) { cpu.Arch = "riscv64" }), "is for another processor"},
		{altered(func(cpu *target.CPU) { cpu.OS = "plan9" }), "under plan9"},
	} {
		engine := privateEngine(t, taco.Config{Kernels: c.file})
		_, prepared := engine.Prepare(product)
		_, evaluated := engine.Eval(t.Context(), product, operandsOf(30))
		path := filepath.Join(t.TempDir(), "app.kernels")
		succeed(t, os.WriteFile(path, c.file, 0o600))
		t.Setenv("TACO_KERNELS", path)
		_, named := privateEngine(t, taco.Config{}).Prepare(product)
		for name, errs := range map[string][]error{"Config.Kernels": {prepared, evaluated}, path: {named}} {
			for _, err := range errs {
				if err == nil || !strings.HasPrefix(err.Error(), name) || !strings.Contains(err.Error(), c.want) || engine.Stats().Loaded > 0 {
					t.Errorf("got %v, want %s and %q", err, name, c.want)
				}
			}
		}
	}
}

func TestAStatementThatABundleLacks(t *testing.T) {
	kernels, operands := bundleOf(t, "", product, operandsOf(30)), operandsOf(30)
	operands["A"] = testenv.Must(operands["A"].Convert("coo"))
	const want = "no kernel was compiled ahead for y(i) = A(i,j) * x(j) with A as float64 in uq, x as float64 in d, and no C compiler"
	err := testenv.Must(deployed(t, kernels).Prepare(product)).Compile(t.Context(), operands)
	if !errors.Is(err, taco.ErrNoCompiler) || !strings.Contains(err.Error(), want) {
		t.Errorf("where native code is required, it gives %v", err)
	}
	var warnings []error
	lenient := taco.NewEngine(taco.Config{Compiler: noCompiler, Kernels: kernels, MaxCacheBytes: -1, Warn: func(err error) { warnings = append(warnings, err) }})
	for range 2 {
		checkNatively(t, lenient, product, operands)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0].Error(), want) {
		t.Errorf("the warnings are %v", warnings)
	}
	operands["A"] = testenv.Must(formats.Zeros[float64]("csr", 0, 30))
	checkNatively(t, deployed(t, kernels), product, operands)
}

func TestMistakesInShipping(t *testing.T) {
	cramped := privateEngine(t, taco.Config{MaxKernels: 1})
	for _, program := range []string{product, "s = x(i)"} {
		testenv.Must(cramped.Eval(t.Context(), program, operandsOf(30)))
	}
	prepare := func(config taco.Config) error {
		_, err := privateEngine(t, config).Prepare(product)
		return err
	}
	for want, err := range map[string]error{
		"raise MaxKernels":         cramped.Export(new(bytes.Buffer)),
		"no kernels to export":     privateEngine(t, taco.Config{}).Export(new(bytes.Buffer)),
		"did you mean":             prepare(taco.Config{CPU: "x86_64-v3"}),
		"no-such-compiler was not": prepare(taco.Config{Compiler: noCompiler, RequireNative: true}),
		"interpreter was asked":    prepare(taco.Config{Interpret: true, RequireNative: true}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCompileServesRunsWithAndWithoutAnEarlierValue(t *testing.T) {
	without := taco.Tensors{"A": thin(50, 50, 4, 9), "x": formats.Vector(ramp(50))}
	with := taco.Tensors{"A": without["A"], "x": without["x"], "y": formats.Vector(ramp(50))}
	for _, text := range []string{"y(i) += A(i,j) * x(j)", "y(i) min= A(i,j) * x(j)", "repeat 2 { y(i) += A(i,j) * x(j) }"} {
		builder := privateEngine(t, taco.Config{})
		succeed(t, testenv.Must(builder.Prepare(text)).Compile(t.Context(), without))
		for _, operands := range []taco.Tensors{with, without} {
			checkNatively(t, deployed(t, exported(t, builder)), text, operands)
		}
	}
	const text = "y(i) += A(i,j) * x(j)"
	for _, operands := range []taco.Tensors{with, without} { // a bundle with one of the two will do
		succeed(t, testenv.Must(deployed(t, bundleOf(t, "", text, operands)).Prepare(text)).Compile(t.Context(), without))
	}
}

func TestCompileServesQueriesOnAMatrixThatGrows(t *testing.T) {
	const terms = 3000
	q := testenv.Must(formats.FromEntries("s", []int{terms}, [][]int{{1, 70, 900}}, []float64{1, 2, 3}))
	for text, format := range map[string]string{
		"r(d) = topk[d](sum[t](D(d,t) * q(t)), 10)": "csr",
		"s(d) = D(d,t) * q(t); r = max[d](s(d))":    "dcsr",
		"s(d) = D(d,t) * q(t); r(d) = 2 * s(d)":     "csr",
		"s(d) = D(d,t) * q(t)":                      "coo",
	} {
		builder := privateEngine(t, taco.Config{})
		succeed(t, testenv.Must(builder.Prepare(text, taco.Format("D", format), taco.Format("q", "s"))).Compile(t.Context(), nil))
		service, documents := deployed(t, exported(t, builder)), testenv.Must(thin(5000, terms, 10, 9).Convert(format))
		for round := range 3 {
			documents = testenv.Must(documents.Append(0, q))
			if plans := checkNatively(t, service, text, taco.Tensors{"D": documents, "q": q}); strings.Contains(plans, "gather what q selects") != (round > 0) {
				t.Errorf("%s: round %d has the plan\n%s", text, round, plans)
			}
		}
	}
}

func TestOtherStatementsDoNotCrowdAStandInOut(t *testing.T) {
	const program = "C(i,j) = A(i,k) * B(k,j)"
	squares := func(side int) taco.Tensors {
		return taco.Tensors{"A": testenv.Must(formats.Dense(ramp(side*side), side, side)), "B": testenv.Must(formats.Dense(ramp(side*side), side, side))}
	}
	kernels := testenv.Must(bundle.Decode(bundleOf(t, "", program, squares(3))))
	other := testenv.Must(bundle.Decode(bundleOf(t, "", "C(i,j) = max[k](A(i,k) + B(k,j))", squares(200))))[0]
	for n := range 100 {
		other.Key[0] = byte(n)
		kernels = append(kernels, other)
	}
	checkNatively(t, deployed(t, testenv.Must(bundle.Encode(kernels))), program, squares(200))
}
