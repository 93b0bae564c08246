package storage

// A mode's coordinates may be kept relative to another's. In a matrix, the column less the
// row numbers the diagonals, from negative ones below the main one to positive ones above.

func relativePart() part {
	usual := func(order int) Pair { return Pair{order - 1, 0} }
	return part{name: "relative",
		parse: func(s *Structure, numbers []int, order int) (err error) {
			s.Relative, err = parsePair("relative", numbers, usual(order), order)
			return err
		},
		numbers: func(s Structure, order int) ([]int, bool) { return s.Relative.numbers(usual(order)) },
		encode:  func(t *Tensor, b *batch) { shear(b, t.Format.Structure().Relative, -1) },
		decode:  func(t *Tensor, b *batch) { shear(b, t.Format.Structure().Relative, 1) },
	}
}

func shear(b *batch, p Pair, sign int64) {
	for n, origin := range b.coords[p[1]] {
		b.coords[p[0]][n] += sign * origin
	}
}
