// Package chart draws series of points on logarithmic axes, as SVG or PNG.
//
// It alone imports gonum/plot, whose fonts take megabytes, and only the command imports it.
package chart

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Figure is what a plot shows.
type Figure struct {
	X, Y   string // the axes' labels
	Note   string // above the plot
	Lines  bool   // join each series' points
	Series []Series
}

// Series is points that are drawn alike.
type Series struct {
	Label  string // in the legend; empty for none
	Group  string // the series of a group share a colour, if there are shapes enough to tell them apart
	Points []Point
}

// Point is a place on the axes.
type Point struct{ X, Y float64 }

// Fits reports whether logarithmic axes have a place for the point.
func (p Point) Fits() bool { return min(p.X, p.Y) > 1e-30 && max(p.X, p.Y) < 1e30 }

const (
	plotWidth, height = 6.5 * vg.Inch, 4.5 * vg.Inch
	margin            = vg.Length(10)
)

var typeface = font.Font{Typeface: "Liberation", Variant: "Sans"}

// layout returns the plot, and the legend that stands to its right.
func (f Figure) layout() (*plot.Plot, legend) {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = f.Note, font.From(typeface, 9), margin/2
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 225}, color.Gray{Y: 225}
	p.Add(grid)
	var key legend
	for n, style := range f.styles() {
		points := f.Series[n].sorted()
		if f.Lines {
			p.Add(&plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: style.Color, Width: 1}})
		}
		key.add(f.Series[n].Label, style)
		style.Radius = f.radius()
		p.Add(&plotter.Scatter{XYs: points, GlyphStyle: style})
	}
	setLogarithmic(&p.X, f.X)
	setLogarithmic(&p.Y, f.Y)
	return p, key
}

func (s Series) sorted() (points plotter.XYs) {
	for _, p := range s.Points {
		points = append(points, plotter.XY(p))
	}
	slices.SortFunc(points, func(a, b plotter.XY) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	return points
}

// radius shrinks the points as they crowd.
func (f Figure) radius() vg.Length {
	count := 0
	for _, s := range f.Series {
		count += len(s.Points)
	}
	return vg.Length(min(max(6-1.2*math.Log10(float64(count)), 1.2), markRadius))
}
