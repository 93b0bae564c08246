package docs

import (
	"encoding/csv"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/testkit/testenv"
)

// The recipes of sweeps.md run here on small folders, against references that are computed densely.

// array is a dense tensor in row-major order.
type array struct {
	dims   []int
	values []float64
}

func arrayOf(dims []int, value func(at int) float64) array {
	size := 1
	for _, extent := range dims {
		size *= extent
	}
	a := array{dims, make([]float64, size)}
	for at := range a.values {
		a.values[at] = value(at)
	}
	return a
}

// text lists the entries from 1, as .tns does. It leaves out zeros unless all are asked for.
func (a array) text(all bool) (text string, entries int) {
	for at, value := range a.values {
		line := fmt.Sprintln(value)
		for _, extent := range slices.Backward(a.dims) {
			line, at = fmt.Sprint(at%extent+1, " ", line), at/extent
		}
		if all || value != 0 {
			text, entries = text+line, entries+1
		}
	}
	return text, entries
}

// shifted has a 2 for each entry, one further along the last mode.
func (a array) shifted() array {
	moved, last := arrayOf(a.dims, func(int) float64 { return 0 }), a.dims[len(a.dims)-1]
	for at, value := range a.values {
		if k := at % last; len(a.dims) == 2 || k%2 == 0 {
			at += (k+1)%last - k
		}
		moved.values[at] += 2 * number(value != 0)
	}
	return moved
}

func number(b bool) float64 { return map[bool]float64{true: 1}[b] }

// programs holds the recipes' by name, as functions of A, B and the third operand.
var programs = map[string]func(a, b, c float64) float64{
	"logical_xor": xor, "xor": xor, "edges": xor,
	"ldexp":       func(a, b, _ float64) float64 { return math.Ldexp(a, int(b)) },
	"right_shift": func(a, b, _ float64) float64 { return float64(int(a) >> int(b)) },
	"power":       func(a, b, _ float64) float64 { return math.Pow(a, b) },
	"xor_and":     xorAnd, "masked": xorAnd,
	"xor_or":  func(a, b, c float64) float64 { return max(xor(a, b, 0), number(c != 0)) },
	"xor_xor": func(a, b, c float64) float64 { return xor(xor(a, b, 0), c, 0) },
}

func xor(a, b, _ float64) float64    { return number((a != 0) != (b != 0)) }
func xorAnd(a, b, c float64) float64 { return xor(a, b, 0) * number(c != 0) }

// experiment is the folder in which a recipe runs.
type experiment struct {
	*testing.T
	dir    string
	random *rand.Rand
}

func (e experiment) write(path, text string) {
	path = filepath.Join(e.dir, path)
	testenv.Succeed(e, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Succeed(e, os.WriteFile(path, []byte(text), 0o600))
}

func (e experiment) read(path string) string {
	return string(testenv.Must(os.ReadFile(filepath.Join(e.dir, path))))
}

func (e experiment) expect(name string, a, b, c array) {
	for program, f := range programs {
		text, _ := arrayOf(a.dims, func(at int) float64 { return f(a.values[at], b.values[at], c.values[at]) }).text(true)
		e.write("ref/"+name+"-"+program+".tns", text)
	}
}

// addTensor has values on both sides of 0 and of 1, and an entry in the last corner.
func (e experiment) addTensor(path string, dims ...int) {
	data := arrayOf(dims, func(int) float64 { return []float64{0, 0, 0, 0, 0, 0, 0.5, -0.25, 1, 9.75, -17.5}[e.random.IntN(11)] })
	data.values[len(data.values)-1] = 40
	text, entries := data.text(false)
	if len(dims) == 2 {
		text = fmt.Sprintln("%%MatrixMarket matrix coordinate real general\n", dims[0], dims[1], entries) + text
	}
	e.write(path, text)
	a := arrayOf(dims, func(at int) float64 {
		return math.Trunc(data.values[at]) + number(data.values[at] != 0 && math.Abs(data.values[at]) < 1)
	})
	e.expect(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), a, a.shifted(), a.shifted().shifted())
}

// addImage fills a picture with bright noise, and takes the reference from the file, since a JPEG loses detail.
func (e experiment) addImage(name, extension string, picture interface {
	image.Image
	Set(x, y int, c color.Color)
}, encode func(io.Writer, image.Image) error,
) {
	size, bright := picture.Bounds().Size(), func() uint8 { return uint8(150 + e.random.IntN(100)) }
	for at := range size.X * size.Y {
		picture.Set(at%size.X, at/size.X, color.RGBA{bright(), bright(), bright(), 255})
	}
	var file strings.Builder
	testenv.Succeed(e, encode(&file, picture))
	e.write("images/"+name+extension, file.String())
	saved, _, err := image.Decode(strings.NewReader(file.String()))
	testenv.Succeed(e, err)
	grey := arrayOf([]int{size.Y, size.X}, func(at int) float64 {
		r, g, b, _ := saved.At(at%size.X, at/size.X).RGBA()
		return math.RoundToEven(0.299*float64(r>>8) + 0.587*float64(g>>8) + 0.114*float64(b>>8))
	})
	above := func(share float64) array {
		threshold := share * slices.Max(grey.values)
		return arrayOf(grey.dims, func(at int) float64 { return number(grey.values[at] > threshold) })
	}
	e.expect(name, above(0.75), above(0.8), arrayOf(grey.dims, func(at int) float64 { return number(inBand(at/size.X, size.Y) && inBand(at%size.X, size.X)) }))
}

func inBand(at, extent int) bool {
	from, step := at-extent/2, extent/2/10
	return step <= from && from < 3*step || -3*step <= from && from < -step
}

// check runs the recipe that writes a table, with the references, which a placeholder tells apart.
func (e experiment) check(stem, placeholder string, runs int) {
	blocks := fencedBlock.FindAllStringSubmatch(string(testenv.Must(os.ReadFile("sweeps.md"))), -1)
	at := slices.IndexFunc(blocks, func(block []string) bool { return strings.Contains(block[2], "-csv="+stem+".csv") })
	if at < 0 {
		e.Fatalf("no recipe writes %s.csv", stem)
	}
	call := strings.TrimSpace(blocks[at][2]) + " -expect=C:ref/{name}-" + placeholder + ".tns"
	if !testenv.Thorough() {
		call += " -interpret"
	}
	run(e.T, e.dir, "sh", "-c", call)
	table := e.read(stem + ".csv")
	rows := testenv.Must(csv.NewReader(strings.NewReader(table)).ReadAll())[1:]
	if len(rows) != runs || slices.ContainsFunc(rows, func(row []string) bool { return row[1] != "ok" || row[4] == "0" }) {
		e.Errorf("expected %d runs that are ok and have entries:\n%s", runs, table)
	}
	if plot := e.read(stem + ".svg"); !strings.Contains(plot, "<svg") || strings.Contains(plot, "not shown") {
		e.Errorf("the plot lacks runs:\n%.500s", plot)
	}
}

func TestRecipes(t *testing.T) {
	t.Setenv("TACO_CACHE_DIR", filepath.Join(t.TempDir(), "kernels"))
	e := experiment{t, t.TempDir(), rand.New(rand.NewPCG(1, 2))}

	e.addTensor("matrices/wide.mtx", 5, 9)
	e.addTensor("matrices/tall.mtx", 12, 4)
	e.check("suitesparse", "{f}", 2*4)

	e.addTensor("tensors/odd.tns", 3, 4, 5)
	e.addTensor("tensors/even.tns", 2, 3, 2, 6)
	e.check("frostt", "{program}", 2*7)

	e.addImage("grey", ".png", image.NewGray(image.Rect(0, 0, 45, 40)), png.Encode)
	e.addImage("colour", ".png", image.NewRGBA(image.Rect(0, 0, 40, 61)), png.Encode)
	e.addImage("photo", ".jpg", image.NewGray(image.Rect(0, 0, 48, 48)), func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) })
	e.check("images", "{program}", 3*2)
}
