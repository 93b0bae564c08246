package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/testkit/testenv"
)

func figureOf(series int) Figure {
	f := Figure{X: "entries", Y: "time", Lines: true}
	for n := range series {
		f.Series = append(f.Series, Series{Label: fmt.Sprint("a<b & $", n), Points: []Point{{10, float64(n + 1)}, {1000, float64(n + 50)}}})
	}
	return f
}

// textsOf returns the words of a figure's SVG.
func textsOf(t *testing.T, f Figure) []string {
	t.Helper()
	var svg struct {
		Level  []string `xml:"g>text"`
		Turned []string `xml:"g>g>text"`
	}
	if err := xml.Unmarshal(testenv.Must(f.Render("f.svg")), &svg); err != nil {
		t.Fatal(err)
	}
	return append(svg.Level, svg.Turned...)
}

func TestSVGHasItsWords(t *testing.T) {
	for _, c := range []struct {
		Figure
		want []string
	}{
		{figureOf(2), []string{"entries", "time", "a<b & $0", "a<b & $1", "10", "100", "1k", "50"}},
		{figureOf(130), []string{"a<b & $118", "and 11 more"}},
		{Figure{Note: "nothing ran"}, []string{"nothing ran"}},
		{Figure{Series: []Series{{Points: []Point{{1e6, 0.001}}}}}, []string{"1M", "0.001"}},
		{Figure{Series: []Series{{Points: []Point{{1, 1e-29}, {1e29, 1}}}}}, []string{"1e27", "1e-27"}},
	} {
		got := textsOf(t, c.Figure)
		for _, word := range c.want {
			if !slices.Contains(got, word) {
				t.Errorf("%q is not among %q", word, got)
			}
		}
	}
}

func TestPNGShowsEachSeries(t *testing.T) {
	picture := testenv.Must(png.Decode(bytes.NewReader(testenv.Must(figureOf(3).Render("f.PNG")))))
	seen, bounds := map[int]bool{}, picture.Bounds()
	for y := range bounds.Dy() {
		for x := range bounds.Dx() / 2 { // the legend is not there
			for n, colour := range colours {
				seen[n] = seen[n] || picture.At(x, y) == colour
			}
		}
	}
	if !seen[0] || !seen[1] || !seen[2] || seen[3] {
		t.Errorf("the colours seen are %v, want the first three", seen)
	}
}

func TestStylesDiffer(t *testing.T) {
	for _, groups := range []int{1, 4, 120} {
		f, seen := figureOf(min(12*groups, 120)), map[string]bool{}
		for n := range f.Series {
			f.Series[n].Group = fmt.Sprint(n % groups)
		}
		for _, style := range f.styles() {
			seen[fmt.Sprint(style)] = true
		}
		if len(seen) != len(f.Series) {
			t.Errorf("%d series in %d groups have %d styles", len(f.Series), groups, len(seen))
		}
	}
}

func TestPlotsAreToldFromData(t *testing.T) {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{"data.png": data.Bytes(), "f.png": testenv.Must(Figure{}.Render("f.png")), "f.svg": testenv.Must(Figure{}.Render("f.svg"))} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, content, 0o600); err != nil || IsPlot(path) != (name != "data.png") {
			t.Errorf("%s is taken for a plot: %v, %v", name, IsPlot(path), err)
		}
	}
}

func TestTheLibraryDoesWithoutPlotting(t *testing.T) {
	const module = "github.com/taco-go/taco"
	listing := testenv.Must(exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Name}} {{.ImportPath}} {{.Deps}}", module+"/...").Output())
	for line := range strings.Lines(string(listing)) {
		if name, rest, _ := strings.Cut(line, " "); strings.Contains(rest, "gonum.org/v1/plot") && name != "main" && !strings.HasPrefix(rest, module+"/internal/") {
			t.Errorf("%s imports gonum/plot", strings.Fields(rest)[0])
		}
	}
}
