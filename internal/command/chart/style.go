package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const markRadius = 3.2

// colours starts with Okabe and Ito's, which the colour-blind can tell apart. Their number shares no
// factor with that of the shapes, so stepping through both at once meets every pair.
var colours = []color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {230, 159, 0, 255}, {86, 180, 233, 255},
	{0, 0, 0, 255}, {110, 50, 160, 255}, {130, 80, 40, 255}, {135, 135, 135, 255}, {150, 175, 20, 255},
}

var shapes = []draw.GlyphDrawer{
	draw.CircleGlyph{}, polygon{3, 90, false}, polygon{4, 45, true}, draw.CrossGlyph{}, polygon{4, 0, false}, polygon{3, 270, true},
	draw.PlusGlyph{}, draw.RingGlyph{}, polygon{3, 90, true}, polygon{4, 45, false}, polygon{4, 0, true}, polygon{3, 270, false},
}

// polygon is a regular one, with its first corner at an angle in degrees.
type polygon struct {
	corners, angle int
	filled         bool
}

// DrawGlyph implements draw.GlyphDrawer.
func (p polygon) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, centre vg.Point) {
	var corners []vg.Point
	for n := range p.corners + 1 {
		y, x := math.Sincos(float64(p.angle+360*n/p.corners) * math.Pi / 180)
		corners = append(corners, centre.Add(vg.Point{X: vg.Length(x), Y: vg.Length(y)}.Scale(1.25*style.Radius)))
	}
	if p.filled {
		c.FillPolygon(style.Color, corners)
	} else {
		c.StrokeLines(draw.LineStyle{Color: style.Color, Width: 0.7}, corners)
	}
}

// styles gives each group a colour and each of its series a shape. Where there is
// nothing to group, or too much, every series gets the next of both.
func (f Figure) styles() []draw.GlyphStyle {
	var groups []string
	var grouped, plain []draw.GlyphStyle
	members, largest := map[string]int{}, 0
	for n, s := range f.Series {
		if members[s.Group] == 0 {
			groups = append(groups, s.Group)
		}
		grouped, plain = append(grouped, style(slices.Index(groups, s.Group), members[s.Group])), append(plain, style(n, n))
		members[s.Group]++
		largest = max(largest, members[s.Group])
	}
	if len(groups) > 1 && len(groups) <= len(colours) && largest > 1 && largest <= len(shapes) {
		return grouped
	}
	return plain
}

func style(colour, shape int) draw.GlyphStyle {
	return draw.GlyphStyle{Color: colours[colour%len(colours)], Shape: shapes[shape%len(shapes)], Radius: markRadius}
}
