package text

import (
	"fmt"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// parser turns one block at a time into entries.
type parser struct {
	Layout
	style
	powers *powers

	coords [][]int64
	values storage.Array
	floats []float64 // the values' memory, if they are made of float64s
	count  int       // of entries in the block
	lines  int64     // of the block that were read, a faulty one included
	err    error

	rounded   string // the block's first integer that lost digits, if that is of interest
	roundedAt int64  // its line in the block
}

// parse reads a block, failing at an entry beyond the first most, unless that is negative.
func (p *parser) parse(block []byte, most int) {
	p.count, p.lines, p.err, p.rounded = 0, 0, nil, ""
	for text, at := charsOf(block), 0; at < len(block) && p.err == nil; {
		if p.count*p.Type.Size() == len(p.values.Bytes) {
			p.grow()
		}
		room := p.values.Len()
		if most >= 0 {
			room = min(room, most+1)
		}
		if at = p.plainLines(text, at, len(block), room); at < len(block) && p.count < room {
			line, rest := cutLine(block[at:])
			at, p.err = len(block)-len(rest), p.anyLine(string(line))
			p.lines++
		}
		if most >= 0 && p.count > most {
			p.err = fmt.Errorf("expected %s, found more%s", Plural(p.Most, "entry", "entries"), p.Doubt)
		}
	}
}

func (p *parser) grow() {
	room := max(256, 2*p.count)
	if p.coords == nil {
		p.coords = make([][]int64, len(p.Greatest))
	}
	for mode, crd := range p.coords {
		p.coords[mode] = append(crd, make([]int64, room-len(crd))...)
	}
	words := make([]float64, room*p.Type.Size()/8)
	bytes := storage.ArrayOf(words).Bytes
	copy(bytes, p.values.Bytes)
	if p.values = (storage.Array{Type: p.Type, Bytes: bytes}); p.Type.Real() == scalar.Float64 && !p.decimalComma &&
		p.Type.Size() == 8*p.Numbers {
		p.floats = words
	}
}

func (p *parser) batch() *storage.Entries {
	e := &storage.Entries{Values: p.values.Slice(0, p.count)}
	if p.Numbers == 0 {
		e.Values.Fill(scalar.One(p.Type))
	}
	for _, crd := range p.coords {
		e.Coords = append(e.Coords, storage.ArrayOf(crd[:p.count]))
	}
	return e
}

// anyLine reads a line however it is spelled, or says what is wrong with it.
func (p *parser) anyLine(line string) error {
	fields, order := Fields(line), len(p.Greatest)
	if len(fields) == 0 {
		return nil
	}
	if len(fields) != order+p.Before+p.Numbers+p.After {
		return p.miscount(fields)
	}
	for mode, field := range fields[:order] {
		// Beside decimal commas, 1.000 is a thousand.
		index, ok := Whole(field)
		if !ok || p.decimalComma && strings.Contains(field, ".") || index < p.Least || index > p.Greatest[mode] {
			return p.misplace(mode, field)
		}
		p.coords[mode][p.count] = index - 1
	}
	err := p.setValue(fields[order+p.Before:][:p.Numbers])
	if err == nil {
		p.count++
	}
	return err
}

func (p *parser) setValue(fields []string) (err error) {
	for n, field := range fields {
		if fields[n], err = withPoint(field, p.decimalComma); err != nil {
			return err
		}
	}
	value, err := Value(fields, p.Type)
	if err != nil {
		return err
	}
	if p.values.Set(p.count, value); len(fields) == 1 {
		p.noteRounding(fields[0], value.Float())
	}
	return nil
}

func (p *parser) noteRounding(field string, x float64) {
	if p.WarnOfRounding != nil && p.rounded == "" && IsRounded(field, x) {
		p.rounded, p.roundedAt = strings.Clone(field), p.lines+1
	}
}

func (p *parser) miscount(fields []string) error {
	want := [...]string{"no value", "a value", "a value's real and imaginary parts"}[p.Numbers]
	if p.Before+p.After > 0 {
		want = Plural(int64(p.Before+p.Numbers+p.After), "number", "numbers")
	}
	if order := int64(len(p.Greatest)); order > 0 {
		want = Plural(order, "index", "indices") + " and " + want
	}
	return fmt.Errorf("expected %s, found %s: %s", want, Plural(int64(len(fields)), "field", "fields"), Quote(fields...))
}

func (p *parser) misplace(mode int, field string) error {
	if p.Greatest[mode] == storage.MaxExtent {
		return fmt.Errorf("expected an index in column %d, found %s%s", mode+1, Quote(field), p.Doubt)
	}
	return fmt.Errorf("expected an index from 1 to %d in column %d, found %s%s", p.Greatest[mode], mode+1, Quote(field), p.Doubt)
}

// Plural spells a count with its noun.
func Plural(count int64, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprint(count, " ", many)
}
