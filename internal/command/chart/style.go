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
	mark{0, 0, tinted}, mark{3, 90, hollow}, mark{4, 45, tinted}, mark{4, 45, spokes}, mark{4, 0, hollow}, mark{3, 270, tinted},
	mark{4, 0, spokes}, mark{0, 0, hollow}, mark{3, 90, tinted}, mark{4, 45, hollow}, mark{4, 0, tinted}, mark{3, 270, hollow},
}

// mark is a regular polygon with its first corner at an angle in degrees, or a circle if it has no corners.
// None is opaque, since the runs on one file often fall on one spot.
type mark struct {
	corners, angle int
	manner         manner
}

type manner int

const (
	hollow manner = iota
	tinted
	spokes // only the lines from the centre to the corners
)

// DrawGlyph implements draw.GlyphDrawer.
func (m mark) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, centre vg.Point) {
	path := m.path(centre, style.Radius)
	if m.manner == tinted {
		tint, _ := color.NRGBAModel.Convert(style.Color).(color.NRGBA)
		tint.A = 110
		c.SetColor(tint)
		c.Fill(path)
	}
	c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: style.Radius / 3.5})
	c.Stroke(path)
}

func (m mark) path(centre vg.Point, radius vg.Length) (path vg.Path) {
	if m.corners == 0 {
		path.Move(centre.Add(vg.Point{X: radius}))
		path.Arc(centre, radius, 0, 2*math.Pi)
	}
	for n := range m.corners {
		y, x := math.Sincos(float64(m.angle+360*n/m.corners) * math.Pi / 180)
		corner := centre.Add(vg.Point{X: vg.Length(x), Y: vg.Length(y)}.Scale(1.25 * radius))
		switch {
		case m.manner == spokes:
			path.Move(centre)
			path.Line(corner)
		case n == 0:
			path.Move(corner)
		default:
			path.Line(corner)
		}
	}
	path.Close()
	return path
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
