package codegen_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/testenv"
	"github.com/taco-go/taco/internal/testkit/testgen"
)

var seed = flag.Uint64("seed", 0, "the first random program")

var strict = []string{"-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"}

// forCompilers runs a test with gcc, using OpenMP however small the work, and with clang.
func forCompilers(t *testing.T, test func(t *testing.T, number int, command []string)) {
	for number, command := range [][]string{{"gcc", "-fopenmp", "-DTACO_SERIAL_WORK=0"}, {"clang"}} {
		t.Run(command[0], func(t *testing.T) {
			if _, err := exec.LookPath(command[0]); err != nil {
				t.Skip(command[0], "is not installed")
			}
			t.Parallel()
			if version, _ := exec.Command(command[0], "--version").Output(); bytes.Contains(version, []byte("clang")) {
				command = command[:1] // on macOS gcc is clang, without OpenMP
			}
			test(t, number, slices.Concat(command, strict))
		})
	}
}

// buildAndRun builds C files under the sanitizers, and returns what the program writes.
func buildAndRun(t *testing.T, command []string, sources ...string) []byte {
	t.Helper()
	dir := t.TempDir()
	program := filepath.Join(dir, "program")
	args := slices.Concat(command[1:], []string{"-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-Itestdata", "-o", program})
	for n, source := range sources {
		args = append(args, filepath.Join(dir, fmt.Sprint(n, ".c")))
		if err := os.WriteFile(args[len(args)-1], []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := exec.Command(command[0], append(args, "-lm")...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	run := exec.Command(program)
	var errs bytes.Buffer
	// The harness counts leaks itself, where the sanitizer would need to trace the process.
	run.Stderr, run.Env = &errs, append(os.Environ(), "OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive", "ASAN_OPTIONS=detect_leaks=0")
	output, err := run.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &errs)
	}
	return output
}

// trial is a program's file, with operands and the library's result.
type trial struct {
	name     string
	source   *taco.Source
	operands taco.Tensors
	want     *taco.Tensor
}

func sampleTrial(t *testing.T, s sample) trial {
	program := s.prepare(t)
	operands := s.operands(opaque.Open(program.Notation()))
	return trial{s.name, s.source(t), operands, testenv.Must(program.Run(t.Context(), operands))}
}

func randomTrial(t *testing.T, family testgen.Family, seed uint64) trial {
	c, operands := testgen.New(family, seed), taco.Tensors{}
	for name, operand := range c.Operands {
		operands[name] = opaque.Seal[taco.Tensor](operand)
	}
	s := sample{name: fmt.Sprintf("%v%d", family, seed), program: c.Program}
	for name, extent := range c.Extents {
		s.settings += fmt.Sprintf(" d=%s:%d", name, extent)
	}
	for name, format := range c.Formats {
		s.settings += fmt.Sprintf(" f=%s:%s", name, format)
	}
	for name, fill := range c.Fills {
		s.settings += fmt.Sprintf(" fill=%s:%d", name, fill)
	}
	program := s.prepare(t)
	want := testenv.Must(program.Run(t.Context(), operands))
	if err := c.Check(opaque.Open(want)); err != nil {
		t.Fatal(s.name, err)
	}
	return trial{s.name, opaque.Seal[taco.Source](testenv.Must(program.Source(operands))), operands, want}
}

// TestFilesGiveTheLibrarysResults builds many files into one program, which calls
// every entry point of each, and first makes each of their allocations fail.
func TestFilesGiveTheLibrarysResults(t *testing.T) {
	forCompilers(t, func(t *testing.T, number int, command []string) {
		var trials []trial
		for n, s := range slices.Concat(samples, blocked, structured) {
			if testenv.Sampled(n+1+number, 4) {
				trials = append(trials, sampleTrial(t, s))
			}
		}
		for n := 0; testenv.Thorough() && n < len(schedules); n++ {
			trials = append(trials, sampleTrial(t, schedules[n]))
		}
		for n := range uint64(testenv.Count(1, 3)) {
			for _, family := range testgen.Families {
				if family <= testgen.Vast || testenv.Sampled(int(family)+number, 2) {
					trials = append(trials, randomTrial(t, family, *seed+2*n+uint64(number)))
				}
			}
		}
		for batch := range slices.Chunk(trials, 40) {
			// A random program may well compare a bool with 2, or a value with itself.
			checkTrials(t, append(command, "-Wno-tautological-compare"), batch)
		}
	})
}

func checkTrials(t *testing.T, command []string, trials []trial) {
	var files, calls strings.Builder
	for _, trial := range trials {
		files.WriteString(testenv.Must(trial.source.File(trial.name + "_")))
		trial.call(&calls)
	}
	output := bytes.NewBuffer(buildAndRun(t, command, fmt.Sprintf("#include \"harness.h\"\n%s\nint main(void) {\n%s}\n", &files, &calls)))
	for _, trial := range trials {
		trial.check(t, output)
	}
}

// entries returns the entry points that can serve the trial.
func (tr trial) entries() []string {
	for _, layout := range opaque.Open(tr.source).Layouts {
		if opaque.Open(tr.source).HasStructure() || slices.ContainsFunc(layout.Levels, func(l plan.Level) bool { return l.Extent > 31 }) {
			return []string{"run"}
		}
	}
	return []string{"run", "evaluate", "compute"}
}

// inputs returns the operands in order, with an empty one for any that may be left out.
func (tr trial) inputs() (inputs []*storage.Tensor) {
	planned, env := opaque.Open(tr.source), storage.NewEnv(0, 1)
	for _, ref := range planned.Inputs() {
		t, layout := opaque.Open(tr.operands[ref.Name]), planned.Layouts[ref.Slot]
		if t == nil {
			none := testenv.Must(storage.NewEntries(env.Budget, opaque.Open(tr.want).Dims, layout.Type, 0))
			t = testenv.Must(none.Pack(env, layout.Format, layout.Fill))
		}
		inputs = append(inputs, t)
	}
	return inputs
}

// held spells a copy of an array in the given type.
func held(a storage.Array, t scalar.Type) string {
	var text strings.Builder
	data := testenv.Must(a.Converted(storage.NewEnv(0, 1).Budget, t)).Bytes
	for _, b := range data {
		fmt.Fprintf(&text, "%d,", int8(b))
	}
	return fmt.Sprintf("hold((const char[]){%s0}, %d)", &text, len(data))
}

// call writes the C that calls each entry point, and sends its result.
func (tr trial) call(c *strings.Builder) {
	fmt.Fprintf(c, "running = %q;\n", tr.name)
	for _, entry := range tr.entries() {
		c.WriteString("{\n")
		if entry == "run" {
			tr.callRun(c)
		} else {
			tr.callTACO(c, entry)
		}
		c.WriteString("let_go();\n}\n")
	}
}

func (tr trial) callRun(c *strings.Builder) {
	args := []string{"&r"}
	argument := func(declaration, value string) {
		args = append(args, fmt.Sprint("a", len(args)))
		fmt.Fprintf(c, "%s%s = %s;\n", declaration, args[len(args)-1], value)
	}
	for _, t := range tr.inputs() {
		if t.Order() == 0 {
			argument(t.Type().C()+" ", fmt.Sprintf("*(%s *)%s", t.Type().C(), held(t.Values, t.Type())))
			continue
		}
		argument("void *", held(storage.ArrayOf(t.Dims), scalar.Int64))
		for level, l := range t.Levels {
			if t.Format.Kind(level).HasPos() {
				argument("void *", held(l.Pos, scalar.Int64))
			}
			if t.Format.Kind(level).HasCrd() {
				argument("void *", held(l.Crd, l.Crd.Type))
			}
		}
		argument("void *", held(t.Values, t.Type()))
	}
	fmt.Fprintf(c, "struct %s_result r;\nSUCCEED(%[1]s_run(%s));\n", tr.name, strings.Join(args, ", "))
	tr.send(c, "r.dims[%d]", func(level, which int) string { return fmt.Sprint("r.", []string{"pos", "crd"}[which], level+1) }, "r.vals", "&r.fill")
	fmt.Fprintf(c, "REQUIRE(n == r.size);\n%s_free_result(&r);\n", tr.name)
}

func (tr trial) callTACO(c *strings.Builder, entry string) {
	planned := opaque.Open(tr.source)
	layout := planned.Result()
	given, names := []*storage.Tensor{{Dims: opaque.Open(tr.want).Dims, Format: layout.Format}}, []string{"t0"}
	for n, t := range tr.inputs() {
		if ref := planned.Inputs()[n]; !planned.Updates(ref) {
			given, names = append(given, t), append(names, fmt.Sprint("t", len(names)))
		} else if tr.operands[ref.Name] != nil {
			given[0] = t
		}
	}
	for n, t := range given {
		zeros := held(storage.ArrayOf(make([]int64, t.Order())), scalar.Int32)

		fmt.Fprintf(c, "taco_tensor_t *t%d = init_taco_tensor_t(%d, 0, %s, %s, %[4]s);\nheld[holding++] = t%[1]d;\n", n, t.Order(), held(storage.ArrayOf(t.Dims), scalar.Int32), zeros)
		for level, l := range t.Levels {
			if t.Format.Kind(level).HasPos() {
				fmt.Fprintf(c, "t%d->indices[%d][0] = %s;\n", n, level, held(l.Pos, scalar.Int32))
			}
			if t.Format.Kind(level).HasCrd() {
				fmt.Fprintf(c, "t%d->indices[%d][1] = %s;\n", n, level, held(l.Crd, scalar.Int32))
			}
		}
		if t.Type() != 0 {
			fmt.Fprintf(c, "t%d->vals = %s;\n", n, held(t.Values, t.Type()))
		}
	}
	fill := testenv.Must(storage.NewArray(storage.NewEnv(0, 1).Budget, layout.Type, 1))
	if layout.Fill.Type != 0 {
		fill.Set(0, layout.Fill)
	}
	fmt.Fprintf(c, "t0->fill_value = %s;\nvoid *before = t0->vals;\n", held(fill, layout.Type))
	if entry == "compute" {
		fmt.Fprintf(c, "SUCCEED(%s_assemble(%s));\n", tr.name, strings.Join(names, ", "))
	}
	fmt.Fprintf(c, "SUCCEED(%s_%s(%s));\n", tr.name, entry, strings.Join(names, ", "))
	tr.send(c, "(int64_t[]){t0->dimensions[%d]}[0]", func(level, which int) string { return fmt.Sprintf("((int32_t *)t0->indices[%d][%d])", level, which) },
		fmt.Sprintf("((%s *)t0->vals)", layout.Type.C()), "t0->fill_value")
	fmt.Fprintf(c, "if (t0->vals != before) {\nREQUIRE(n == t0->vals_size);\nfree(t0->vals);\n")
	for level := range layout.Levels {
		fmt.Fprintf(c, "free(t0->indices[%d][0]), free(t0->indices[%[1]d][1]);\n", level)
	}
	c.WriteString("}\n")
}

// send writes the C that sends a result's arrays, a level at a time.
func (tr trial) send(c *strings.Builder, dim string, index func(level, which int) string, vals, fill string) {
	format := opaque.Open(tr.source).Result().Format
	c.WriteString("int64_t n = 1;\n")
	for level, mode := range format.Modes() {
		extent := strings.Replace(dim, "%d", strconv.Itoa(mode), 1)
		fmt.Fprintf(c, "send(&%s, 8);\n", extent)
		if format.Kind(level).HasPos() {
			fmt.Fprintf(c, "send(%s, (n + 1) * sizeof *%[1]s);\nn = %[1]s[n];\n", index(level, 0))
		}
		if format.Kind(level).Full() {
			fmt.Fprintf(c, "n *= (%s + %d - 1) / %[2]d;\n", extent, format.Structure().Block(mode))
		} else {
			fmt.Fprintf(c, "send(%s, n * sizeof *%[1]s);\n", index(level, 1))
		}
	}
	if fmt.Fprintf(c, "n *= %d;\n", format.Structure().BlockValues()); format.IsPattern() {
		c.WriteString("n = 1;\n")
	}
	fmt.Fprintf(c, "send(%s, n * sizeof *%[1]s);\nsend(%s, sizeof *%[1]s);\n", vals, fill)
}

// check reads what send sent.
func (tr trial) check(t *testing.T, output *bytes.Buffer) {
	layout := opaque.Open(tr.source).Result()
	receive := func(elem scalar.Type) storage.Array {
		size := int64(binary.NativeEndian.Uint64(output.Next(8)))
		a := testenv.Must(storage.NewArray(storage.NewEnv(0, 1).Budget, elem, size/int64(elem.Size())))
		copy(a.Bytes, output.Next(int(size)))
		return a
	}
	for _, entry := range tr.entries() {
		got := new(storage.Tensor)
		got.Reshape(make([]int64, len(layout.Levels)), layout.Format)
		for level, mode := range layout.Format.Modes() {
			pos, crd := scalar.Int64, layout.Levels[level].Crd
			if entry != "run" {
				pos, crd = scalar.Int32, scalar.Int32
			}
			if got.Dims[mode] = receive(scalar.Int64).Int(0); layout.Format.Kind(level).HasPos() {
				got.Levels[level].Pos = receive(pos)
			}
			if layout.Format.Kind(level).HasCrd() {
				got.Levels[level].Crd = receive(crd)
			}
		}
		got.Values, got.Fill = receive(layout.Type), receive(layout.Type).At(0)
		want := opaque.Open(tr.want)
		if env := storage.NewEnv(0, 1); !got.Format.IsPlain() {
			got = testenv.Must(got.Restructured(env, got.Format.Structure()).Expanded(env))
		}
		if err := got.Validate(); err != nil {
			t.Errorf("%s_%s: %v\n%v", tr.name, entry, err, tr.source)
		} else if !formats.EqualApprox(opaque.Seal[taco.Tensor](got), tr.want, 1e-5) {
			t.Errorf("%s_%s gives %v\nwant %v\n%v", tr.name, entry, got, want, tr.source)
		}
	}
}
