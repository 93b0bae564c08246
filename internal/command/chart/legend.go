package chart

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// legend stands beside the plot, in as many columns as it needs. The one of package plot has
// one column, and covers the data.
type legend []entry

type entry struct {
	label string
	style draw.GlyphStyle
}

const (
	legendRows, legendColumns = 24, 5
	rowHeight                 = (height - 2*margin) / legendRows
	markWidth                 = vg.Length(12)
	textRise                  = vg.Length(1) // centres the letters on their mark, and not the line with its descenders
	longestLabel              = 60
)

func (l *legend) add(label string, style draw.GlyphStyle) {
	letters := []rune(strings.Join(strings.Fields(label), " "))
	if len(letters) > longestLabel {
		letters = slices.Concat(letters[:longestLabel/2], []rune("…"), letters[len(letters)-longestLabel/2:])
	}
	if len(letters) > 0 {
		*l = append(*l, entry{string(letters), style})
	}
}

// columns ends in a count of the entries that find no room.
func (l legend) columns() []legend {
	if shown := legendRows*legendColumns - 1; len(l) > shown+1 {
		l = append(l[:shown:shown], entry{label: fmt.Sprintf("and %d more", len(l)-shown)})
	}
	return slices.Collect(slices.Chunk(l, legendRows))
}

func labelStyle() text.Style {
	return text.Style{Color: color.Black, Font: font.From(typeface, 9), YAlign: text.YCenter, Handler: plot.DefaultTextHandler}
}

func (l legend) columnWidth() (width vg.Length) {
	for _, e := range l {
		width = max(width, markWidth+labelStyle().Width(e.label)+margin)
	}
	return width
}

func (l legend) width() (width vg.Length) {
	for _, column := range l.columns() {
		width += column.columnWidth()
	}
	return width
}

func (l legend) draw(c draw.Canvas, left vg.Length) {
	for _, column := range l.columns() {
		for row, e := range column {
			y := height - margin - rowHeight*(vg.Length(row)+0.5)
			c.DrawGlyph(e.style, vg.Point{X: left + markRadius, Y: y})
			c.FillText(labelStyle(), vg.Point{X: left + markWidth, Y: y + textRise}, e.label)
		}
		left += column.columnWidth()
	}
}
