package storage

import (
	"bytes"
	"fmt"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
)

// A pattern keeps one value for all its entries, as an unweighted graph needs no more.

func patternPart() part {
	return part{name: "pattern", compact: keepOneValue,
		parse: func(s *Structure, numbers []int, _ int) error {
			s.Pattern = true
			return withoutNumbers("pattern", numbers)
		},
		numbers: func(s Structure, _ int) ([]int, bool) { return nil, s.Pattern },
	}
}

// IsPattern reports whether one value stands for all of a tensor's entries.
func (f Format) IsPattern() bool { return !f.IsPlain() && f.Structure().Pattern }

// isUniform reports whether all elements have the same bits.
func (a Array) isUniform() bool {
	size := a.Type.Size()
	return len(a.Bytes) == 0 || bytes.Equal(a.Bytes[size:], a.Bytes[:len(a.Bytes)-size])
}

func keepOneValue(env Env, t *Tensor) error {
	all, only := t.Values, scalar.One(t.Type())
	if !all.isUniform() || t.Format.IsMapped() { // then a block's values beyond the tensor do not count
		var err error
		if only, err = onlyValue(t); err != nil {
			return err
		}
	} else if all.Len() > 0 {
		only = all.At(0)
	}
	one, err := NewArray(env.Budget, all.Type, 1)
	if err == nil {
		one.Set(0, only)
		memory.Free(env.Budget, all.Bytes)
		t.Values = one
	}
	return err
}

// onlyValue returns the value of all of t's entries, while each still has its own.
func onlyValue(t *Tensor) (only scalar.Value, _ error) {
	s, apart := t.Format.Structure(), t.Share()
	s.Pattern = false
	apart.Format = t.Format.With(s)
	var first string
	for coords, position := range apart.All() {
		if value := t.Values.At(position); first == "" {
			only, first = value, spellCoordinates(coords)
		} else if !value.Same(only) {
			hint := ""
			if (s.BlockValues() > 1 || t.Format.Kind(t.Order()-1).Full()) && (value.Same(t.Fill) || only.Same(t.Fill)) {
				hint = "; padding counts as entries, and holds the fill"
			}
			return only, fmt.Errorf("a pattern has one value, but %s holds %v and %s holds %v%s", first, only, spellCoordinates(coords), value, hint)
		}
	}
	if first == "" {
		only = scalar.One(t.Type())
	}
	return only, nil
}
