package files

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// This file reads an image as a dense tensor: rows × columns if it is grey, and
// rows × columns × channels if not.

const (
	pngMagic  = "\x89PNG\r\n\x1a\n"
	jpegMagic = "\xff\xd8\xff"
)

// imageCodec decodes one kind of image, and says what that can cost: a decoder
// allocates all of an image as soon as it has read the size.
type imageCodec struct {
	name         string
	decodeConfig func(io.Reader) (image.Config, error)
	decode       func(io.Reader) (image.Image, error)
	// densest is the most pixels that a byte of a file can stand for.
	densest int64
	// footprints is the most bytes that the decoder takes for a grey pixel, and for any other.
	footprints [2]int64
	// channels lists those of red, green, blue and alpha that the file holds. Grey is read as red.
	channels func(head []byte, decoded image.Image) []int
}

var (
	// Deflate shrinks by 1032 at most, and a pixel may be a bit. A transparent grey has four samples,
	// and interlacing doubles the footprint.
	pngCodec = imageCodec{"PNG", png.DecodeConfig, png.Decode, 1032 * 8, [2]int64{8, 16}, pngChannels}
	// A block of 8×8 takes a bit at least. A progressive file's coefficients are kept as int32.
	jpegCodec = imageCodec{"JPEG", jpeg.DecodeConfig, jpeg.Decode, 64 * 8, [2]int64{5, 24}, jpegChannels}
)

var greyChannel, colourChannels = []int{0}, []int{0, 1, 2}

func pngChannels(head []byte, decoded image.Image) []int {
	const colourTypeAt, grey, greyAlpha, colourAlpha = 25, 0, 4, 6
	switch colourType := head[colourTypeAt]; {
	case colourType == grey:
		return greyChannel
	case colourType == greyAlpha:
		return []int{0, 3}
	case colourType == colourAlpha || hasTranslucentPalette(decoded):
		return []int{0, 1, 2, 3}
	}
	return colourChannels
}

func hasTranslucentPalette(decoded image.Image) bool {
	palette, _ := decoded.ColorModel().(color.Palette)
	for _, c := range palette {
		if _, _, _, alpha := c.RGBA(); alpha != 0xffff {
			return true
		}
	}
	return false
}

func jpegChannels(_ []byte, decoded image.Image) []int {
	if decoded.ColorModel() == color.GrayModel {
		return greyChannel
	}
	return colourChannels
}

func (c imageCodec) open(s *Source) (*content, error) {
	head := append([]byte(nil), s.head()...)
	whole, size, err := s.Whole()
	if err != nil {
		return nil, err
	}
	footprint, err := c.footprint(io.NewSectionReader(whole, 0, size))
	if err == nil {
		err = s.env.Budget.Reserve(footprint)
	}
	if err != nil {
		return nil, err
	}
	defer s.env.Budget.Release(footprint)
	decoded, err := c.decode(io.NewSectionReader(whole, 0, size))
	if err != nil {
		return nil, c.unreadable(err)
	}
	t, err := imageTensor(s.env.Budget, decoded, c.channels(head, decoded))
	if err != nil {
		return nil, err
	}
	h := Header{Dims: t.Dims, Type: t.Type(), Count: t.Stored(), Dense: true}
	return &content{Header: h, load: func() (*storage.Tensor, error) { return t, nil }}, nil
}

// footprint returns the bytes that decoding may take, if the file is long enough for the size that it states.
func (c imageCodec) footprint(file *io.SectionReader) (int64, error) {
	config, err := c.decodeConfig(file)
	if err != nil {
		return 0, c.unreadable(err)
	}
	pixels := memory.Product(int64(config.Height), int64(config.Width))
	if pixels/c.densest > file.Size() {
		return 0, c.unreadable(fmt.Errorf("%d bytes cannot hold the %d×%d pixels that the header states", file.Size(), config.Height, config.Width))
	}
	if config.ColorModel == color.GrayModel {
		return memory.Product(pixels, c.footprints[0]), nil
	}
	return memory.Product(pixels, c.footprints[1]), nil
}

func (c imageCodec) unreadable(err error) error {
	return fmt.Errorf("the %s image is damaged, cut short or of a kind that is not read: %s", c.name, err.Error())
}

// imageTensor copies some of an image's channels into a tensor.
func imageTensor(budget *memory.Budget, m image.Image, channels []int) (*storage.Tensor, error) {
	rows, columns := m.Bounds().Dy(), m.Bounds().Dx()
	dims := []int64{int64(rows), int64(columns)}
	if len(channels) > 1 {
		dims = append(dims, int64(len(channels)))
	}
	t, perPixel, row := samplesOf(m)
	values, err := storage.NewArray(budget, t, memory.Product(dims...))
	if err != nil {
		return nil, err
	}
	out, width := values.Bytes, t.Size()
	for y := range rows {
		samples := row(y)
		for x := range columns {
			for _, channel := range channels {
				if at := (x*perPixel + channel) * width; width == 1 {
					out[0] = samples[at]
				} else {
					binary.NativeEndian.PutUint16(out, binary.BigEndian.Uint16(samples[at:]))
				}
				out = out[width:]
			}
		}
	}
	return storage.NewDense(dims, storage.Uniform(storage.Dense, len(dims)), values), nil
}

// samplesOf returns the type of an image's samples, how many a pixel has, and a
// function that gives a row's. They are big-endian, and not multiplied by alpha.
func samplesOf(m image.Image) (t scalar.Type, perPixel int, row func(y int) []byte) {
	rowsOf := func(pixels []byte, stride int) func(int) []byte {
		return func(y int) []byte { return pixels[y*stride:] }
	}
	switch m := m.(type) {
	case *image.Gray:
		return scalar.Uint8, 1, rowsOf(m.Pix, m.Stride)
	case *image.Gray16:
		return scalar.Uint16, 1, rowsOf(m.Pix, m.Stride)
	case *image.NRGBA:
		return scalar.Uint8, 4, rowsOf(m.Pix, m.Stride)
	case *image.NRGBA64:
		return scalar.Uint16, 4, rowsOf(m.Pix, m.Stride)
	case *image.RGBA64: // which a decoder gives only if it is opaque
		return scalar.Uint16, 4, rowsOf(m.Pix, m.Stride)
	case *image.Paletted:
		line := image.NewNRGBA(image.Rect(0, 0, m.Rect.Dx(), 1))
		return scalar.Uint8, 4, func(y int) []byte {
			for x := range m.Rect.Dx() {
				line.Set(x, 0, m.At(x, y))
			}
			return line.Pix
		}
	}
	line := image.NewRGBA(image.Rect(0, 0, m.Bounds().Dx(), 1))
	return scalar.Uint8, 4, func(y int) []byte {
		draw.Draw(line, line.Rect, m, image.Pt(0, y), draw.Src)
		return line.Pix
	}
}
