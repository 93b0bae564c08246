package exec

import (
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/loader"
)

// Lap is a recording of a loop's repetitions, from one state of its tensors' memory to the same state again.
// It can be played over and over, for as long as each result keeps its fill and its size class, and what is required holds.
type Lap struct {
	Recording
	jobs   []lapJob
	counts [1]int64
}

// lapJob is what must be done in Go, once the player has stopped, for a repetition that it has run.
type lapJob struct {
	result, to *storage.Tensor
	fill       scalar.Value
	end        int // the steps that it takes to get past it
}

// noCount is never written.
var noCount int32

// Erase empties the lap, and stops it.
func (l *Lap) Erase() {
	l.Recording.Erase()
	clear(l.jobs)
	l.jobs = l.jobs[:0]
}

// Add adds a repetition that has just run steadily, and whose result is about to be swapped into a tensor, unless it is that one.
// The steps are those of Repetition.Run.
func (l *Lap) Add(p *Repetition, kernels []loader.Function, to *storage.Tensor) {
	result := p.result
	for n := range p.temporaries {
		if call := &p.calls[n]; call.background.Type != 0 {
			l.script.Fill(call.values.Bytes, call.background)
		}
		l.addCall(&p.calls[n], kernels)
	}
	if fill := p.fillCall(); fill != nil {
		l.addCall(fill, kernels)
		l.script.CheckSame(bytesOf(p.worker.fill[:])[:p.elem.Size()])
	}
	if p.blanks {
		l.script.Fill(result.Values.Bytes, p.background.Convert(p.elem))
	}
	if p.appends {
		l.script.Copy(unsafe.Pointer(&p.counts[0]), unsafe.Pointer(&noCount))
	}
	l.addCall(&p.calls[len(p.calls)-1], kernels)
	if p.appends {
		l.script.Copy(unsafe.Pointer(countOf(result)), unsafe.Pointer(&p.counts[0]))
	}
	l.jobs = append(l.jobs, lapJob{result, to, result.Fill, l.script.Len()})
	if class := plan.ClassOf(result.Stored()); p.appends {
		l.script.CheckRange(countOf(result), (class.Bound()+1)/2, class.Bound())
	}
}

// Require makes the player stop here, unless a scalar is what it is now.
func (l *Lap) Require(t *storage.Tensor) { l.script.CheckSame(t.Values.Bytes) }

func (l *Lap) addCall(c *notedCall, kernels []loader.Function) {
	kept := l.keep(&c.arguments, c.count)
	for _, arg := range c.changing {
		if arg.source == plan.Positions && isList(arg.tensor) {
			l.script.Copy(unsafe.Pointer(&kept.scalars[arg.place]), unsafe.Pointer(countOf(arg.tensor)))
		}
	}
	l.call(kernels, c.number, kept)
}

// isList reports whether t is a sparse vector whose index a script can finish.
func isList(t *storage.Tensor) bool {
	return t.Order() == 1 && t.Format.IsPlain() && t.Levels[0].Pos.Type == scalar.Int32 && t.Levels[0].Pos.Len() == 2
}

// countOf returns where a list keeps the number of its entries.
func countOf(list *storage.Tensor) *int32 { return &storage.View[int32](list.Levels[0].Pos)[1] }

// Play runs the lap up to so many times. It returns how many repetitions were run, and whether nothing stopped them.
func (l *Lap) Play(laps int) (jobs int, whole bool) {
	length := l.script.Len()
	steps := l.script.Play(l.player, laps)
	jobs = steps / length * len(l.jobs)
	for _, job := range l.jobs {
		if job.end > steps%length {
			break
		}
		job.result.Fill, jobs = job.fill, jobs+1
		if job.result != job.to {
			job.to.Swap(job.result)
		}
	}
	for _, job := range l.jobs {
		if isList(job.to) {
			l.counts[0] = int64(*countOf(job.to))
			job.to.Trim(l.counts[:])
		}
	}
	return jobs, steps == laps*length
}
