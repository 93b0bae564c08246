package chart

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

// CheckPath tells whether a path names a format that can be drawn.
func CheckPath(path string) error {
	if !hasExtension(path, ".svg") && !hasExtension(path, ".png") {
		return errors.New("the name must end in .svg or .png")
	}
	return nil
}

// Render returns the content of a file in the format that its path names.
func (f Figure) Render(path string) ([]byte, error) {
	const dotsPerInch = 150
	p, key := f.layout()
	width, isPNG := plotWidth+key.width(), hasExtension(path, ".png")
	var canvas vg.CanvasWriterTo = vgsvg.New(width, height)
	if isPNG {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}
	}
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	p.Draw(draw.Crop(whole, margin, -margin-key.width(), margin, -margin))
	key.draw(whole, plotWidth)
	var file bytes.Buffer
	if _, err := canvas.WriteTo(&file); err != nil || !isPNG {
		return file.Bytes(), err
	}
	return slices.Insert(file.Bytes(), pngHeaderSize, signature()...), nil
}

// pngHeaderSize is where the first chunk of every PNG ends.
const pngHeaderSize = 33

// signature is a PNG chunk that names the program, and so tells a plot from an image that is data.
func signature() []byte {
	const kind, content = "tEXt", "Software\x00taco-go sweep"
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), kind+content...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE([]byte(kind+content)))
}

// IsPlot reports whether a file is a PNG from Render, or an SVG, which is never data.
func IsPlot(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1<<10))
	return err == nil && (bytes.Contains(start, signature()) || bytes.Contains(start, []byte("<svg")))
}
