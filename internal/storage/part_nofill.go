package storage

// Blocks and diagonals are padded with the fill, and that padding counts as entries. With this
// part it does not, and so no value that equals the fill is an entry.

func noFillPart() part {
	withoutFill := func(t *Tensor, b *batch) {
		b.keep(func(n int) bool { return !b.values.At(int(b.positions[n])).Same(t.Fill) })
	}
	return part{name: "nofill", encode: withoutFill, decode: withoutFill,
		parse: func(s *Structure, numbers []int, _ int) error {
			s.NoFill = true
			return withoutNumbers("nofill", numbers)
		},
		numbers: func(s Structure, _ int) ([]int, bool) { return nil, s.NoFill },
	}
}
