package files

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// pngOf returns an image of one row, whose samples are not filtered. Other chunks' names and contents come by turns.
func pngOf(width uint32, depth, colourType byte, row string, chunks ...string) string {
	var data bytes.Buffer
	w := zlib.NewWriter(&data)
	_, _ = w.Write([]byte("\x00" + row))
	w.Close()
	header := append(binary.BigEndian.AppendUint32(nil, width), 0, 0, 0, 1, depth, colourType, 0, 0, 0)
	chunks = append(append([]string{"IHDR", string(header)}, chunks...), "IDAT", data.String(), "IEND", "")
	file := []byte(pngMagic)
	for n := 0; n < len(chunks); n += 2 {
		chunk := []byte(chunks[n] + chunks[n+1])
		file = append(binary.BigEndian.AppendUint32(file, uint32(len(chunks[n+1]))), chunk...)
		file = binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(chunk))
	}
	return string(file)
}

func jpegOf(m draw.Image, c color.Color) string {
	draw.Draw(m, m.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	var file strings.Builder
	_ = jpeg.Encode(&file, m, &jpeg.Options{Quality: 100})
	return file.String()
}

var imageSamples = []sample{
	{name: "grey.png", content: pngOf(2, 8, 0, "\x07\xff"), want: "1×2 uint8: 0,0=7 0,1=255"},
	{name: "bits.png", content: pngOf(2, 1, 0, "\x40"), want: "1×2 uint8: 0,0=0 0,1=255"},
	{name: "deep", content: pngOf(1, 16, 0, "\x01\x02"), want: "1×1 uint16: 0,0=258"},
	{name: "keyed.png", content: pngOf(2, 8, 0, "\x07\x08", "tRNS", "\x00\x07"), want: "1×2 uint8: 0,0=7 0,1=8"},
	{name: "veiled.png", content: pngOf(1, 8, 4, "\x09\x01"), want: "1×1×2 uint8: 0,0,0=9 0,0,1=1"},
	{name: "rgb.png", content: pngOf(1, 8, 2, "\x01\x02\x03"), options: ReadOptions{Type: scalar.Float32}, want: "1×1×3 float32: 0,0,0=1 0,0,1=2 0,0,2=3"},
	{name: "rgb16.png", content: pngOf(1, 16, 2, "\x01\x00\x00\x02\x00\x03"), want: "1×1×3 uint16: 0,0,0=256 0,0,1=2 0,0,2=3"},
	{name: "rgba.png", content: pngOf(1, 8, 6, "\x01\x02\x03\x00"), want: "1×1×4 uint8: 0,0,0=1 0,0,1=2 0,0,2=3 0,0,3=0"},
	{name: "palette.png", content: pngOf(1, 8, 3, "\x01", "PLTE", "abc\x04\x05\x06"), want: "1×1×3 uint8: 0,0,0=4 0,0,1=5 0,0,2=6"},
	{name: "glass.png", content: pngOf(1, 8, 3, "\x00", "PLTE", "\x04\x05\x06", "tRNS", "\x02"), want: "1×1×4 uint8: 0,0,0=4 0,0,1=5 0,0,2=6 0,0,3=2"},
	{name: "claims.png", content: pngOf(1<<28, 8, 0, "\x01"), want: "!cannot hold the 1×268435456 pixels"},
	{name: "large.png", content: pngOf(1<<22, 8, 0, strings.Repeat("\x00", 1<<22)), want: "!memory"},
	{name: "cut.png", content: pngOf(2, 8, 0, "\x07\xff")[:45], want: "!the PNG image is damaged"},
	{name: "grey.jpg", content: jpegOf(image.NewGray(image.Rect(0, 0, 1, 2)), color.Gray{90}), want: "2×1 uint8: 0,0=90 1,0=90"},
	{name: "blue.JPEG", content: jpegOf(image.NewRGBA(image.Rect(0, 0, 1, 1)), color.RGBA{0, 0, 254, 255}), want: "1×1×3 uint8: 0,0,0=0 0,0,1=0 0,0,2=254"},
	{name: "text.jpg", content: "no image", want: "!the JPEG image is damaged"},
}

func TestImages(t *testing.T) { checkSamples(t, imageSamples) }

func FuzzPNG(f *testing.F)  { fuzzSamples(f, imageSamples, ".png") }
func FuzzJPEG(f *testing.F) { fuzzSamples(f, imageSamples, ".jpg", ".jpeg") }
