package codegen_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"modernc.org/cc/v4"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/bundle"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

var update = flag.Bool("update", false, "write the golden files anew")

// goldens returns the text of each golden file: the kernels of every sample and schedule, and one whole file.
func goldens(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, s := range slices.Concat(samples, schedules) {
		source := s.source(t)
		if texts[s.name] = source.String(); s.name == "spgemm" {
			texts["spgemm_assembly"] = codegen.Listing(opaque.Open(source), "", codegen.Assembly)
			texts["spgemm_computation"] = codegen.Listing(opaque.Open(source), "", codegen.Computation)
			texts["spgemm_file"] = testenv.Must(source.File(""))
		}
	}
	return texts
}

// The generator's name follows the golden files, so that a bundle of kernels from before a change is refused.
func TestGoldenFilesNameTheGenerator(t *testing.T) {
	const path = "../internal/bundle/generator.go"
	texts, hash := goldens(t), sha256.New()
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		hash.Write([]byte(texts[name]))
	}
	switch want := fmt.Sprintf("%.8x", hash.Sum(nil)); {
	case *update:
		renamed := strings.Replace(string(testenv.Must(os.ReadFile(path))), bundle.Generator, want, 1)
		if err := os.WriteFile(path, []byte(renamed), 0o666); err != nil {
			t.Fatal(err)
		}
	case want != bundle.Generator:
		t.Errorf("the generator is named %s, not %s; run go test ./codegen -update", bundle.Generator, want)
	}
}

func TestGoldenFiles(t *testing.T) {
	for name, text := range goldens(t) {
		path := filepath.Join("testdata", "golden", name+".c")
		if *update {
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || string(want) != text {
			t.Errorf("%s is not what is printed; to see the change, run go test ./codegen -update and then git diff", path)
		}
	}
}

// TestEachCommandChangesTheCode compares a schedule's kernels with those that it gives
// when it stops short of the command that it shows.
func TestEachCommandChangesTheCode(t *testing.T) {
	for _, s := range schedules {
		unit := func() string { return codegen.Unit(opaque.Open(s.source(t)).Plans[0]) }
		with := unit()
		command := strings.TrimPrefix(s.name, "schedule_")
		before, _, _ := strings.Cut(s.schedule, command)
		if s.schedule = strings.TrimSuffix(before, ","); unit() == with {
			t.Errorf("%s changes nothing", command)
		}
	}
}

// headers declares what the samples use of the C library, so that no compiler is needed.
var headers = fstest.MapFS{
	"include/stdbool.h": {Data: []byte("#define bool _Bool\n#define true 1\n#define false 0\n")},
	"include/stddef.h":  {Data: []byte("#define NULL ((void *)0)\n")},
	"include/stdint.h": {Data: []byte(`typedef short int16_t; typedef int int32_t; typedef long int64_t; typedef unsigned char uint8_t;
typedef unsigned short uint16_t; typedef unsigned uint32_t; typedef unsigned long uint64_t, uintptr_t;
#define UINT64_C(n) n##ul
enum { INT32_MAX, INT64_MAX, PTRDIFF_MAX };
`)},
	"include/stdlib.h":  {Data: []byte("void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);\n")},
	"include/string.h":  {Data: []byte("void *memcpy(), *memmove(), *memset(); int memcmp(); size_t strlen();\n")},
	"include/math.h":    {Data: []byte("extern const float INFINITY, NAN; double exp(double), fabs(double), pow(double, double); int isnan(double);\n")},
	"include/complex.h": {Data: []byte("#define complex _Complex\ndouble creal(double complex), cimag(double complex); double complex conj(double complex);\n")},
}

func TestPrintedCParses(t *testing.T) {
	config := &cc.Config{ABI: testenv.Must(cc.NewABI(runtime.GOOS, runtime.GOARCH)), FS: headers, FSOnly: true, SysIncludePaths: []string{"include"}}
	for name, text := range goldens(t) {
		if _, err := cc.Translate(config, []cc.Source{{Name: "<predefined>", Value: "int __predefined_declarator; typedef unsigned long size_t; typedef long ptrdiff_t; typedef int wchar_t;"}, {Name: name, Value: text}}); err != nil {
			t.Error(err)
		}
	}
}

func TestPrintedCHasNoWarnings(t *testing.T) {
	dir := t.TempDir()
	var paths []string
	for name, text := range goldens(t) {
		paths = append(paths, filepath.Join(dir, name+".c"))
		if err := os.WriteFile(paths[len(paths)-1], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	forCompilers(t, func(t *testing.T, _ int, command []string) {
		args := append(append(command[1:], "-Wshadow", "-fsyntax-only"), paths...)
		if output, err := exec.Command(command[0], args...).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	})
}

func TestLongSumStaysShort(t *testing.T) {
	s, terms := sample{settings: "f=C:dcsr"}, make([]string, 16)
	for n := range terms {
		terms[n] = fmt.Sprintf("A%d(i,j)", n)
		s.settings += fmt.Sprintf(" f=A%d:dcsr", n)
	}
	s.program = "C(i,j) = " + strings.Join(terms, " + ")
	text := s.source(t).String()
	if lines := strings.Count(text, "\n"); lines >= 1000 || !strings.Contains(text, "A15_vals[") {
		t.Errorf("the sum of 16 matrices takes %d lines:\n%s", lines, text)
	} else {
		t.Log(lines, "lines")
	}
}

func TestUnitHasNoNames(t *testing.T) {
	unit := func(s sample) string { return codegen.Unit(opaque.Open(s.source(t)).Plans[0]) }
	first := unit(sample{program: "y(i) = 2 * A(i,j) * x(j)", settings: "f=A:ds"})
	if second := unit(sample{program: "int(t) = α(lane) * I(t,lane) * 7", settings: "f=I:ds"}); first != second {
		t.Errorf("equivalent programs give\n%s\nand\n%s", first, second)
	}
}
