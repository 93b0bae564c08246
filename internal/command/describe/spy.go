package describe

import (
	"image"
	"image/color"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/storage"
)

// Plot counts the entries that fall in each cell of a grid laid over two modes.
type Plot struct {
	height, width int
	counts        []int64 // by rows
}

// Spy plots the entries with one mode running down and one across, on a grid
// whose longer side has at most so many cells. A mode that the tensor lacks has
// one coordinate, so a vector is a single row.
func Spy(e *storage.Entries, down, across, side int) *Plot {
	rows, columns := axisOf(e, down), axisOf(e, across)
	longer := max(rows.extent, columns.extent)
	rows.fit(side, longer)
	columns.fit(side, longer)
	p := &Plot{rows.cells, columns.cells, make([]int64, rows.cells*columns.cells)}
	for n := range e.Len() {
		p.counts[rows.cell(n)*p.width+columns.cell(n)]++
	}
	return p
}

// axis maps a mode's coordinates to cells.
type axis struct {
	coords *storage.Array
	extent int64
	cells  int
}

func axisOf(e *storage.Entries, mode int) axis {
	if mode < 0 || mode >= len(e.Dims) {
		return axis{extent: 1}
	}
	return axis{coords: &e.Coords[mode], extent: max(e.Dims[mode], 1)}
}

// fit keeps the tensor's proportions, unless that would leave too thin a strip to read.
func (a *axis) fit(side int, longer int64) {
	cells := math.Ceil(float64(side) * float64(a.extent) / float64(longer))
	a.cells = int(min(a.extent, int64(max(cells, float64(side/4), 1))))
}

func (a *axis) cell(entry int) int {
	if a.coords == nil {
		return 0
	}
	high, low := bits.Mul64(uint64(a.coords.Int(entry)), uint64(a.cells))
	cell, _ := bits.Div64(high, low, uint64(a.extent))
	return int(cell)
}

// brailleDots holds the bit of each dot of a Braille character, by row and column.
var brailleDots = [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

// String draws the plot in a frame, with a Braille dot for each cell that has an entry.
func (p *Plot) String() string {
	const blank = '\u2800'
	edge := strings.Repeat("─", (p.width+1)/2)
	text := "┌" + edge + "┐\n"
	for top := 0; top < p.height; top += 4 {
		line := slices.Repeat([]rune{blank}, (p.width+1)/2)
		for row := top; row < min(top+4, p.height); row++ {
			for column, count := range p.counts[row*p.width:][:p.width] {
				if count > 0 {
					line[column/2] |= brailleDots[row%4][column%2]
				}
			}
		}
		text += "│" + string(line) + "│\n"
	}
	return text + "└" + edge + "┘\n"
}

// Image draws the plot with a longer side of about so many pixels. An empty cell is
// white, and the others grow darker with the logarithm of their count.
func (p *Plot) Image(side int) *image.Gray {
	const lightest = 160
	zoom := max(1, side/max(p.height, p.width))
	most := math.Log(float64(slices.Max(p.counts)))
	picture := image.NewGray(image.Rect(0, 0, p.width*zoom, p.height*zoom))
	for y := range p.height * zoom {
		for x := range p.width * zoom {
			var shade color.Gray
			if count := p.counts[y/zoom*p.width+x/zoom]; count == 0 {
				shade.Y = math.MaxUint8
			} else if most > 0 {
				shade.Y = uint8(lightest * (1 - math.Log(float64(count))/most))
			}
			picture.SetGray(x, y, shade)
		}
	}
	return picture
}
