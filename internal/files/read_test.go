package files

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/taco-go/taco/internal/files/npy"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

const (
	real3     = "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 2.5\n2 3 -4\n1 2 1e3\n"
	real3Want = "2×3 float64: 0,0=2.5 0,1=1000 1,2=-4"
	velocity  = "%%MatrixMarket matrix coordinate integer general\n3 4 2\n1 2 5 6 7\n3 1 2 8 1e0\n"
)

func valuesIn(columns ...string) ReadOptions {
	return ReadOptions{Table: table.Options{Value: columns}}
}

func market(words, body string) string { return "%%MatrixMarket " + words + "\n" + body }

func boeing(header, formats, body string) string {
	return "title\n 3 1 1 1\n" + header + "\n" + formats + "\n" + body
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.String()
}

func utf16Of(text string, high int) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit>>high), byte(unit>>(8-high)))
	}
	return string(out)
}

// tarOf and zipOf take names and contents by turns.
func tarOf(members ...string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for n := 0; n < len(members); n += 2 {
		_ = w.WriteHeader(&tar.Header{Name: members[n], Size: int64(len(members[n+1]))})
		_, _ = io.WriteString(w, members[n+1])
	}
	w.Close()
	return out.String()
}

func zipOf(members ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for n := 0; n < len(members); n += 2 {
		member, _ := w.Create(members[n] + ".npy")
		_, _ = io.WriteString(member, members[n+1])
	}
	w.Close()
	return out.String()
}

// misplaced makes an archive's directory put its first member beyond the end.
func misplaced(archive string) string {
	const offsetField = 42
	at := strings.Index(archive, "PK\x01\x02") + offsetField
	return archive[:at] + "\x00\x00\x01\x00" + archive[at+4:]
}

func rawArray(descr, rest, data string) string {
	dict := "{'descr': '" + descr + "', " + rest + "}\n"
	return npy.Magic + "\x01\x00" + string([]byte{byte(len(dict)), 0}) + dict + data
}

func shaped[T scalar.Element](shape []int64, elements ...T) string {
	return string(npy.NewHeader(scalar.TypeOf[T](), shape...).Bytes()) + string(storage.ArrayOf(elements).Bytes)
}

func vector[T scalar.Element](elements ...T) string {
	return shaped([]int64{int64(len(elements))}, elements...)
}

func scipy(layout string, members ...string) string {
	name := rawArray("|S3", "'fortran_order': False, 'shape': ()", layout)
	return zipOf(append(members, "format", name, "shape", vector[int64](2, 4))...)
}

func unhex(digits string) string {
	text, _ := hex.DecodeString(digits)
	return string(text)
}

// sample is a file and what comes of it: a tensor as spell gives it, or after "!" a part of the error.
type sample struct {
	name, content, want string
	options             ReadOptions
	warning             string
}

var samples = []sample{
	{name: "a.mtx", content: real3, want: real3Want},
	{name: "A.MTX", content: "\ufeff\r\n" + strings.ReplaceAll(real3, "\n", "\r\n\r\n"), want: real3Want},
	{name: "cr", content: strings.ReplaceAll(strings.TrimSpace(real3), "\n", "\r"), want: real3Want},
	{name: "commas.mtx", content: strings.NewReplacer(" ", ",", "\n", ",,\n").Replace(real3), want: real3Want},
	{name: "german.mtx", content: strings.NewReplacer(" ", ";", ".", ",").Replace(real3), want: real3Want},
	{name: "utf16.mtx", content: utf16Of("\ufeff"+real3, 0), want: real3Want},
	{name: "unmarked.mtx", content: gzipped(utf16Of(real3, 8)), want: real3Want},
	{name: "misnamed.tns", content: gzipped(real3), want: real3Want},
	{name: "a.tar.gz", content: gzipped(tarOf("a/a_b.mtx", "other", "a/a.mtx", real3)), want: real3Want},
	{name: "a.tns.bz2", content: unhex("425a6839314159265359f4aafbef000001d80000104000380020002183419a03185c5dc914e14243d2abefbc"), want: "1×2 float64: 0,1=3"},
	{name: "repeats.mtx", content: market("matrix coordinate pattern general", "2 2 3\n2 1\n% x\n2 1\n1 1"), want: "2×2 float64: 0,0=1 1,0=2"},
	{name: "zero.mtx", content: market("MATRIX Coordinate real general", "1 2 2\n1 1 0\n1 2 +1.5D+02\n"), want: "1×2 float64: 0,0=0 0,1=150"},
	{name: "skew.mtx", content: market("matrix coordinate integer skew-symmetric", "3 3 2\n2 1 5\n2 3 7\n"), options: ReadOptions{Integers: true}, want: "3×3 int64: 0,1=-5 1,0=5 1,2=7 2,1=-7"},
	{name: "hermitian.mtx", content: market("matrix array complex hermitian", "2 2\n1 0\n2 3\n4 0\n"), want: "2×2 complex128: 0,0=1 0 0,1=2 -3 1,0=2 3 1,1=4 0"},
	{name: "skewarray.mtx", content: market("matrix array real skew-symmetric", "2 2\n3\n"), want: "2×2 float64: 0,0=0 0,1=-3 1,0=3 1,1=0"},
	{name: "array.ttx", content: market("tensor array real general", "2 1 2\n1\n2\n3\n4\n"), want: "2×1×2 float64: 0,0,0=1 0,0,1=3 1,0,0=2 1,0,1=4"},
	{name: "row.mtx", content: market("matrix coordinate real general", "1 3 1\n1 2 5\n"), options: ReadOptions{Order: new(1)}, want: "3 float64: 1=5"},
	{name: "one.mtx", content: market("matrix array real general", "1 1\n5\n"), options: ReadOptions{Order: new(0)}, want: "scalar float64: =5"},
	{name: "exact.mtx", content: market("vector coordinate integer general", "1 1\n1 9007199254740993\n"), options: ReadOptions{Type: scalar.Int64}, want: "1 int64: 0=9007199254740993"},
	{name: "fill.mtx", content: market("vector coordinate real general", "% fill: 3\n% taco-go: fill=-inf\n2 1\n1 4\n"), want: "2 float64 fill -inf: 0=4"},
	{name: "half.mtx", content: real3, options: ReadOptions{Type: scalar.Int32}, want: `!half.mtx:3: int32 cannot hold the value "2.5"`},
	{name: "long.mtx", content: real3 + "\n2 2 1\n", want: "!long.mtx:7: expected 3 entries, found more"},
	{name: "short.mtx", content: market("matrix coordinate real general", "3 3 99999999999\n1 1 2\n"), want: "!short.mtx:3: expected 99999999999 entries"},
	{name: "vast.mtx", content: market("matrix array real general", "4000000000 4000000000\n1\n"), want: "!found 1"},
	{name: "outside.mtx", content: strings.Replace(real3, "2 3 -4", "2 4 -4", 1), want: `!outside.mtx:4: expected an index from 1 to 3 in column 2, found "4"`},
	{name: "grouped.mtx", content: strings.Replace(real3, "2.5", "1,234", 1), want: "!grouped.mtx:3: the comma"},
	{name: "twins.mtx", content: market("matrix coordinate real symmetric", "2 2 2\n1 2 1\n2 1 1\n"), want: `!"general"`},
	{name: "unsigned.mtx", content: market("matrix coordinate real skew-symmetric", "2 2 1\n2 1 1\n"), options: ReadOptions{Type: scalar.Uint8}, want: "!cannot hold the negative"},
	{name: "bare.mtx", content: "%%\n%\n2 3 1\n1\t2\t4\n", want: "2×3 float64: 0,1=4", warning: "no banner"},
	{name: "barepattern.mtx", content: "2 3 1\n1 2\n", want: "2×3 float64: 0,1=1", warning: "no banner"},
	{name: "barearray.mtx", content: "2 1\n4\n5\n", want: "2×1 float64: 0,0=4 1,0=5", warning: "no banner"},
	{name: "words.mtx", content: "gene cell count\n", want: "!words.mtx:1: expected a banner"},
	{name: "misspelt.mtx", content: "%%Matrix Market matrix coordinate real symmetric\n2 2 0\n", want: "!misspelt.mtx:1: expected a banner"},
	{name: "float.mtx", content: market("matrix coordinate float general", "1 2 1\n1 2 0.5\n"), want: "1×2 float64: 0,1=0.5"},
	{name: "sizeless.mtx", content: market("matrix coordinate real general", "1 2 0.5\n3 1 2\n"), want: "!sizeless.mtx:2: the size line is missing"},
	{name: "sizeless-counts.mtx", content: market("matrix coordinate integer general", "9 1 1\n8 1 3\n7 1 2\n"), want: "!if line 2 is an entry, the size line is missing"},
	{name: "sizeless-few.mtx", content: "9 9 5\n8 1 3\n", want: "!if line 1 is an entry, the size line is missing"},
	{name: "sizeless-pattern.mtx", content: market("matrix coordinate pattern general", "1 2\n3 1\n"), want: "!the size line is missing"},
	{name: "sizeless-array.mtx", content: market("matrix array real general", "0.5\n2\n"), want: "!the size line is missing"},
	{name: "velocity.mtx", content: velocity, want: "!velocity.mtx:3: expected 3 fields, as the header implies, found 5"},
	{name: "spliced.mtx", content: velocity, options: valuesIn("3"), want: "3×4 float64: 0,1=5 2,0=2"},
	{name: "unspliced.mtx", content: velocity, options: valuesIn("4"), want: "3×4 float64: 0,1=6 2,0=8"},
	{name: "ambiguous.mtx", content: velocity, options: valuesIn("5"), want: "3×4 float64: 0,1=7 2,0=1"},
	{name: "two.mtx", content: velocity, options: valuesIn("4", "5"), want: "3×4 complex128: 0,1=6 7 2,0=8 1"},
	{name: "index.mtx", content: velocity, options: valuesIn("2"), want: "!the values are in columns 3 to 5"},
	{name: "lacking.mtx", content: strings.Replace(velocity, "8 1e0", "8", 1), options: valuesIn("3"), want: "!lacking.mtx:4: expected 2 indices and 3 numbers"},
	{name: "banner.mtx", content: market("matrix sparse real general", "1 1 0\n"), want: `!banner.mtx:1: expected one of coordinate, array in the banner, found "sparse"`},
	{name: "cut.mtx.gz", content: gzipped(real3)[:len(gzipped(real3))-4], want: "!cut.mtx.gz: the gzip data is damaged or cut short"},
	{name: "page.mtx.gz", content: "<!DOCTYPE html>\n<p>Not found", want: "!a web page"},
	{name: "none.tar", content: tarOf("a/b.mtx", real3), want: `!found "a/b.mtx"`},

	{name: "sidecar.tns.gz", content: gzipped(tarOf("._A.tns", "\x00\x05\x16\x07", "A.tns", "1\t2\t3\t4\n")), want: "1×2×3 float64: 0,1,2=4"},
	{name: "nested.tar", content: tarOf("data/._b.tns", "", "data/b.tns", "2 4\n", "data/c.tns", "1 1\n"), want: "2 float64: 1=4", warning: "also holds data/c.tns"},
	{name: "beside.tar", content: tarOf("a/b.tns", "2 4\n", "a/a.mtx", real3), want: real3Want},
	{name: "konect.tar", content: tarOf("g/README.g", "text", "g/out.g", "% asym unweighted\n1 2\n"), want: "2×2 float64: 0,1=1"},

	{name: "a.tns", content: "# note\n1 2 3 4.5\n2 1 1 -1", want: "2×2×3 float64: 0,1,2=4.5 1,0,0=-1"},
	{name: "names.tns", content: "i,j,value\n1.0,2e0,3\n", want: "1×2 float64: 0,1=3"},
	{name: "moved.tns", content: "Value i j\n3 1 2\n", want: "3×1 float64: 2,0=2", warning: "another has that name"},
	{name: "title.tns", content: "Flights by day\ni j v\n1 2 3\n", want: "1×2 float64: 0,1=3", warning: "skipped 2 lines"},
	{name: "zero.tns", content: "1 1 5\n0 2 6\n", want: "2×3 float64: 0,2=6 1,1=5", warning: "count from 0"},
	{name: "wide.tns", content: "1 1\n5000000000 2\n", want: "5000000000 float64: 0=1 4999999999=2"},
	{name: "mlir.tns", content: "2 1\n4 5\n1 2 3\n", want: "4×5 float64: 0,1=3"},
	{name: "parti.tns", content: "2\n4 5\n1 2 3\n", want: "4×5 float64: 0,1=3"},
	{name: "toolbox.tns", content: "sptensor\n2\n4 5\n1\n0 4 3\n", want: "4×5 float64: 0,4=3", warning: "count from 0"},
	{name: "comet.tns", content: "3 3 1\n1 1 5\n", want: "3×3 float64: 0,0=5 2,2=1", warning: "may be the extents"},
	{name: "vector.tns", content: "2 3\n4 5\n", want: "4 float64: 1=3 3=5"},
	{name: "column.tns", content: "2 1 3\n4 1 5\n", options: ReadOptions{Order: new(1)}, want: "4 float64: 1=3 3=5"},
	{name: "complex.tns", content: "2 1.0 3.0\n", options: ReadOptions{Order: new(1)}, want: "2 complex128: 1=1 3"},
	{name: "typed.tns", content: "1 2\n", options: ReadOptions{Order: new(0), Type: scalar.Complex64}, want: "scalar complex64: =1 2"},
	{name: "empty.tns", options: ReadOptions{Order: new(2)}, want: "0×0 float64:", warning: "no entries"},
	{name: "nothing.tns", want: "!no entries"},
	{name: "list.tns", content: "7\n8\n", want: "!list.tns:2"},
	{name: "ragged.tns", content: "1 1 2\n2 2 3\n2 2 2 4\n", want: "!ragged.tns:3: expected 2 indices and a value, found 4 fields"},
	{name: "word.tns", content: "1 1 two\n2 2 2\n", want: `!word.tns:1: expected a number, found "two"`},
	{name: "thousand.tns", content: "1;2,5\n1.000;3\n", want: "!thousand.tns:2"},
	{name: "edge.tns", content: "0 1\n2147483648 2\n", want: "2147483649 float64: 0=1 2147483648=2", warning: "count from 0"},
	{name: "values.tns", content: "1\n2\n", options: ReadOptions{Order: new(1)}, want: "!values.tns:2"},
	{name: "gap.tns", content: "1,1,2\n2,,2\n", want: "!gap.tns:2"},
	{name: "both.tns", content: "2\n2 2\n0 2 3\n", want: "!either from 0 or from 1"},

	{name: "a.rua", content: boeing("RUA 2 2 3 0", "(3I1) (3I1) (1P,2D8.1)", "134\n122\n 1.5D 01-2.5-101\n    25.0\n"), want: "2×2 float64: 0,0=15 1,0=-2.5e-101 1,1=2.5"},
	{name: "a", content: boeing("psa 2 2 2", "(26I3) (26I3)", "  1  3  3\n  1  2\n"), want: "2×2 float64: 0,0=1 0,1=1 1,0=1"},
	{name: "a.rb", content: "t\n5 1 1 1 1\nCRA 1 2 1 0\n(9I2) (9I2) (2F5.1) (2F5.1)\nF 1 0\n 1 1 2\n 1\n1.0 2.0\n9.0 9.0\n", want: "1×2 complex128: 0,1=1 2"},
	{name: "a.pse", content: boeing("PSE 2 2 2 0", "(9I2) (9I2)", ""), want: "!a.pse:3: the type PSE is elemental"},
	{name: "falls.rb", content: boeing("pua 2 2 2", "(9I2) (9I2)", " 1 4 3\n 1 2\n"), want: "!falls.rb:5: expected column pointers"},
	{name: "row.rb", content: boeing("pua 2 2 2", "(9I2) (9I2)", " 1 2 3\n 1 3\n"), want: "!row.rb:6: expected a row index from 1 to 2, found 3"},
	{name: "claims.rb", content: boeing("pua 2 99999999999 2", "(2I2) (9I2)", " 1 2\n"), want: "!found the end of the file"},

	{name: "big.npy", content: rawArray(">i2", "'fortran_order': True, 'shape': (2, 2)", "\x00\x01\x00\x02\x00\x03\xff\xff"), want: "2×2 int16: 0,0=1 0,1=3 1,0=2 1,1=-1"},
	{name: "half.npy", content: rawArray("<f2", "'fortran_order': False, 'shape': (3,)", "\x00\x3e\x00\xfc\x01\x00"), want: "3 float32: 0=1.5 1=-inf 2=5.9604645e-08"},
	{name: "whole.npy", content: vector(2.0), options: ReadOptions{Type: scalar.Int8}, want: "1 int8: 0=2"},
	{name: "pickle.npy", content: rawArray("|O", "'fortran_order': False, 'shape': ()", ""), want: "!pickled"},
	{name: "claims.npy", content: shaped([]int64{1 << 40}, 1.0), want: "!the data ends before the 1099511627776 elements"},
	{name: "csr.npz", content: scipy("csr", "indptr", vector[int32](0, 3, 3), "indices", vector[int32](3, 0, 3), "data", vector[int8](1, 2, 4)), want: "2×4 int8: 0,0=2 0,3=5"},
	{name: "coo.npz", content: scipy("coo", "row", vector[uint8](1), "col", vector[int64](2), "data", vector(true)), want: "2×4 bool: 1,2=1"},
	{name: "bsr.npz", content: scipy("bsr", "indptr", vector[int32](0, 1), "indices", vector[int32](1), "data", shaped([]int64{1, 2, 2}, 1.0, 0, 3, 4)), want: "2×4 float64: 0,2=1 1,2=3 1,3=4"},
	{name: "dia.npz", content: scipy("dia", "offsets", vector[int32](1), "data", shaped([]int64{1, 4}, 1.0, 2, 3, 4)), want: "2×4 float64: 0,1=2 1,2=3"},
	{name: "gcxs.npz", content: zipOf("shape", vector[int64](2, 2, 3), "compressed_axes", vector[int64](1), "indptr", vector[int64](0, 0, 1), "indices", vector[int64](5), "data", vector(7.0), "fill_value", shaped(nil, 1.0)), want: "2×2×3 float64 fill 1: 1,1,2=7"},
	{name: "outside.npz", content: scipy("csr", "indptr", vector[int32](0, 1, 1), "indices", vector[int32](4), "data", vector(1.0)), want: "!outside the extent 4"},
	{name: "beyond.npz", content: misplaced(scipy("coo", "row", vector[int8](1), "col", vector[int8](2), "data", vector(1.0))), want: "!row.npy: the archive is damaged"},
	{name: "wraps.npz", content: scipy("coo", "row", vector[int64](1<<32), "col", vector[int64](0), "data", vector(1.0)), want: "!beyond the extent"},
	{name: "bounds.npz", content: scipy("csr", "indptr", vector[int32](0, 9, 1), "indices", vector[int32](0), "data", vector(1.0)), want: "!falls"},
}

// spell lists all that a tensor means, whatever its format.
func spell(t *storage.Tensor) string {
	text := fmt.Appendf(nil, "%s %v", storage.Shape(t.Dims), t.Type())
	if t.Fill.Bool() {
		text = t.Fill.Append(append(text, " fill "...))
	}
	env := storage.NewEnv(0, 1)
	e, _ := t.Entries(env)
	_ = e.Sort(env, storage.Uniform(storage.Dense, t.Order()).Modes())
	text = append(text, ':')
	for n := range e.Len() {
		var coords []string
		for _, crd := range e.Coords {
			coords = append(coords, fmt.Sprint(crd.Int(n)))
		}
		text = e.Values.At(n).Append(fmt.Appendf(text, " %s=", strings.Join(coords, ",")))
	}
	return string(text)
}

func load(t testing.TB, env storage.Env, path string, options ReadOptions) (*storage.Tensor, error) {
	data, err := Read(t.Context(), env, path, options)
	if err != nil {
		return nil, err
	}
	return data.Pack(env, PackOptions{})
}

func save(t testing.TB, folder, name, content string) string {
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func checkOutcome(t *testing.T, got *storage.Tensor, err error, want string) {
	t.Helper()
	switch part, refused := strings.CutPrefix(want, "!"); {
	case refused && (err == nil || !strings.Contains(err.Error(), part)):
		t.Errorf("the error is %v, want one with %q", err, part)
	case !refused && err != nil:
		t.Error(err)
	case !refused && spell(got) != want:
		t.Errorf("got  %.300s\nwant %.300s", spell(got), want)
	}
}

func TestSamples(t *testing.T) {
	folder := t.TempDir()
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			warnings := ""
			s.options.Warn = func(message string) { warnings += message }
			got, err := load(t, storage.NewEnv(16<<20, 2), save(t, folder, s.name, s.content), s.options)
			checkOutcome(t, got, err, s.want)
			if err != nil && !strings.Contains(err.Error(), s.name) {
				t.Errorf("%q does not name the file", err)
			}
			if err == nil && (!strings.Contains(warnings, s.warning) || s.warning == "" && warnings != "") {
				t.Errorf("the warnings are %q, want %q", warnings, s.warning)
			}
		})
	}
}

// folders holds a descriptor's fields, then names and arrays by turns, and last the outcome.
var folders = [][]string{
	{`"format":"CSC","shape":[3,2],"data_types":{"values":"iso[int8]"}`, "pointers_to_1", vector[uint64](0, 1, 2), "indices_1", vector[uint16](2, 0), "values", vector[int8](7), "3×2 int8: 0,1=7 2,0=7"},
	{`"format":"COO","shape":[2,2],"structure":"hermitian_lower","data_types":{"values":"complex[float32]"}`, "indices_0", vector[int32](1), "indices_1", vector[int32](0), "values", vector[float32](1, 2), "2×2 complex64: 0,1=1 -2 1,0=1 2"},
	{`"format":"custom","custom":{"transpose":[2,0,1],"level":{"level_desc":"sparse","rank":2,"level":{"level_desc":"dense","rank":1,"level":{"level_desc":"element"}}}},"shape":[4,1,5],"fill":true,"data_types":{"values":"bint8"}`,
		"indices_0", vector[int64](4), "indices_1", vector[int64](3), "values", vector[uint8](0), "fill_value", vector[uint8](1), "4×1×5 bool fill 1: 3,0,4=0"},
	{`"format":"CVEC","shape":[3],"data_types":{"values":"float64"}`, "indices_0", vector[uint32](1 << 31), "values", vector(1.0), "!outside the extent"},
	{`"format":"CSR","shape":[2,2],"data_types":{"values":"float64"}`, "pointers_to_1", vector[int64](0, 5, 1), "indices_1", vector[int32](0), "values", vector(1.0), "!falls"},
	{`"format":"DVEC","shape":[2],"data_types":{"values":"float64"}`, "values", vector[int64](1, 2), "!expected float64"},
	{`"format":"DVEC","shape":[4611686018427387904],"data_types":{"values":"iso[float64]"}`, "values", vector(1.0), "!memory"},
}

func saveFolder(t testing.TB, folder []string) string {
	path := t.TempDir()
	save(t, path, "binsparse.json", `{"binsparse":{"version":"0.1",`+folder[0]+`}}`)
	for n := 1; n+1 < len(folder); n += 2 {
		save(t, path, folder[n]+".npy", folder[n+1])
	}
	return path
}

func TestBinsparseFromOtherWriters(t *testing.T) {
	for _, folder := range folders {
		got, err := load(t, storage.NewEnv(0, 2), saveFolder(t, folder), ReadOptions{})
		checkOutcome(t, got, err, folder[len(folder)-1])
	}
}
