package storage

import (
	"fmt"
	"strings"
)

// String is a short view: the shape, the type, the format, and the first and last entries.
func (t *Tensor) String() string {
	const head, tail = 8, 3
	if t.Order() == 0 {
		return t.Values.At(0).String()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s %v tensor in format %s, %d stored", Shape(t.Dims), t.Type(), t.Format, t.Stored())
	if t.Fill.Bool() && !t.Format.IsDense() {
		fmt.Fprint(&text, ", fill ", t.Fill)
	}
	if t.Format.IsMapped() {
		var err error
		if t, err = t.Expanded(NewEnv(0, 0)); err != nil {
			return text.String()
		}
	}
	list := func(begin, end int) {
		for coords, entry := range t.Range(begin, end) {
			fmt.Fprintf(&text, "\n  %s %v", spellCoordinates(coords), t.Value(entry))
		}
	}
	if count := int(t.Stored()); count <= head+tail+1 {
		list(0, count)
	} else {
		list(0, head)
		text.WriteString("\n  …")
		list(count-tail, count)
	}
	return text.String()
}

func spellCoordinates(coords []int64) string { return "(" + commas(coords) + ")" }
