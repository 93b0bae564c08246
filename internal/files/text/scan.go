package text

import (
	"errors"
	"slices"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/storage"
)

// Layout says what each line of a body holds: indices, and then a value.
type Layout struct {
	Least    int64   // the least index allowed
	Greatest []int64 // the greatest allowed, by mode
	Numbers  int     // in a value: none for a 1, one for a real, or two for a complex
	// Before and After count the fields on either side of the value that are not read.
	Before, After int
	// Doubt ends an error that could come of a wrong guess at the layout, or of a wrong size line.
	Doubt string
	Type  scalar.Type
	Most  int64 // entries allowed, or -1 for any number
	// WarnOfRounding, if set, is told of the first integer that a float64 value has rounded.
	WarnOfRounding func(string)
}

// blockSize keeps a block and its entries within a core's cache.
const blockSize = 192 << 10

// Scan reads the remaining lines, and yields their entries in order, with 1 taken
// from each index. The batches have no Dims, and their memory is used again.
func (r *Reader) Scan(env storage.Env, layout Layout, yield func(*storage.Entries) error) error {
	style := r.style()
	var listed int64
	var warned bool
	return parallel.Pipeline(r.workers(env), func() parallel.Stages {
		p := &parser{Layout: layout, style: style, powers: powersOfTen()}
		var block []byte
		var failure error
		return parallel.Stages{
			Take: func() bool {
				block, failure = r.block(block, blockSize)
				return len(block) > 0 || failure != nil
			},
			Work: func() { p.parse(block, -1) },
			Give: func() error {
				if room := layout.Most - listed; layout.Most >= 0 && int64(p.count) > room {
					p.parse(block, int(room)) // again, to find the line
				}
				if p.rounded != "" && !warned {
					layout.WarnOfRounding(r.errorAt(r.line+p.roundedAt, errors.New(RoundingWarning(p.rounded))).Error())
					warned = true
				}
				r.line, listed = r.line+p.lines, listed+int64(p.count)
				switch {
				case errors.Is(failure, errLongLine):
					r.line++
					return r.Errorf("%w", failure)
				case p.err != nil:
					return r.Errorf("%w", p.err)
				case failure != nil || p.count == 0:
					return failure
				}
				return yield(p.batch())
			},
		}
	})
}

// workers returns how many parsers the text and the budget have use for.
func (r *Reader) workers(env storage.Env) int {
	const footprint = 8 * blockSize
	if r.err != nil {
		return 1
	}
	return int(max(1, min(int64(env.Threads), env.Budget.Left()/4/footprint)))
}

// style is how a file spells its lines, as far as the first ones show.
type style struct {
	delimiter    byte
	decimalComma bool
}

func (r *Reader) style() style {
	const sample = 32
	s := style{delimiter: ' '}
	if r.Peek(1); len(r.pending) > 0 {
		first, _ := cutLine(r.pending)
		s.delimiter = delimiter(withoutComment(string(first)))
	}
	if slices.Contains(r.pending, ',') {
		rows, _ := r.Peek(sample)
		s.decimalComma = slices.ContainsFunc(slices.Concat(rows...), hasDecimalComma)
	}
	return s
}
