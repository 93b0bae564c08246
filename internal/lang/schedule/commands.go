package schedule

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/run/memory"
)

// The limits on a command's numbers.
const (
	maxSize   = 1 << 40
	maxCopies = 256 // of a loop's body, by all unrolls together
)

var commands = map[string]struct {
	usage       string
	least, most int
	help        string
	apply       func(*builder, command) error
}{
	"reorder":     {"i,j,…", 1, tree.MaxVars, "nest these loops in this order, storing anew any operand that disagrees", (*builder).reorder},
	"split":       {"i,i0,i1,N", 4, 4, "cut i into tiles i0, of N values i1 each", (*builder).split},
	"divide":      {"i,i0,i1,N", 4, 4, "cut i into N tiles i0, of values i1", (*builder).split},
	"fuse":        {"i,j,f", 3, 3, "join the loop i and the loop j inside it into one loop f", (*builder).fuse},
	"pos":         {"i,ip,TENSOR", 3, 3, "count TENSOR's stored entries, as ip, instead of i's coordinates", (*builder).pos},
	"precompute":  {"EXPR,i,iw[,NAME]", 3, 4, "compute EXPR ahead, over i or a list such as {i,j}", (*builder).precompute},
	"bound":       {"i,ib,N,MaxExact|MaxConstraint|MinExact|MinConstraint", 4, 4, "promise where i's range ends or starts", (*builder).bound},
	"unroll":      {"i,N", 2, 2, "repeat the body of i N times an iteration", (*builder).unroll},
	"parallelize": {"i,CPUThread|CPUVector|NotParallel,NoRaces|IgnoreRaces|Atomics|Temporary|ParallelReduction", 3, 3, "share i among threads or vector lanes, or keep it on one thread", (*builder).parallelize},
	"assemble":    {"TENSOR,Append|Insert[,BOOL]", 2, 3, "size a sparse result by a bound and append, or count it first and insert", (*builder).assemble},
	"mergeby":     {"i,TwoFinger|Gallop", 2, 2, "intersect fibers by stepping, or by searching ahead", (*builder).mergeBy},
}

// Help describes the commands.
func Help() string {
	var text strings.Builder
	text.WriteString("No program needs a schedule, and none changes a result. Give commands as\n-s=\"split(i,i0,i1,32),parallelize(i0,CPUThread,NoRaces)\":\n")
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		fmt.Fprintf(&text, "\n  %s(%s)\n      %s\n", name, commands[name].usage, commands[name].help)
	}
	return text.String()
}

// builder applies commands to one statement. A command changes nothing until it has
// found all that it names.
type builder struct {
	Schedule
	statement *tree.Statement
	parse     Parser
	copies    int64
	threaded  *Loop
}

func newBuilder(s *tree.Statement, parse Parser) *builder {
	b := &builder{Schedule: Schedule{indices: map[string]*Index{}, loops: map[string]*Loop{}},
		statement: s, parse: parse, copies: 1}
	for _, v := range s.Vars {
		if v.Hidden() {
			continue
		}
		b.loops[v.Name] = &Loop{Name: v.Name, index: v.Name}
		b.indices[v.Name] = &Index{Loops: []*Loop{b.loops[v.Name]}}
	}
	return b
}

func (b *builder) finish() *Schedule {
	// Threads share the outermost loop, so one that is to be shared goes there if it may.
	if b.threaded != nil && !b.Orders() {
		first := b.binding(b.threaded.underlying()[0].index)
		for _, name := range slices.Sorted(maps.Keys(b.indices)) {
			if other := b.binding(name); other != first {
				b.order = append(b.order, [2]*Loop{first, other})
			}
		}
	}
	return &b.Schedule
}

// underlying returns the loops of single indices that a loop stands for.
func (l *Loop) underlying() []*Loop {
	if l.index != "" {
		return []*Loop{l}
	}
	return l.parts
}

func (b *builder) find(names ...string) ([]*Loop, error) {
	var loops []*Loop
	for _, name := range names {
		switch loop := b.loops[name]; {
		case len(b.loops) == 0:
			return nil, absent{fmt.Errorf("there is no index %s, nor any other", name)}
		case loop == nil:
			known := slices.Sorted(maps.Keys(b.loops))
			return nil, absent{fmt.Errorf("there is no index %s; the loops are %s%s", name, strings.Join(known, ", "), suggest.Hint(name, known))}
		case slices.Contains(loops, loop):
			return nil, fmt.Errorf("%s is named twice", name)
		default:
			loops = append(loops, loop)
		}
	}
	return loops, nil
}

// replace retires some loops' names in favour of new ones.
func (b *builder) replace(old []*Loop, loops ...*Loop) error {
	for _, loop := range old {
		delete(b.loops, loop.Name)
	}
	for _, loop := range loops {
		if !isName(loop.Name) || b.loops[loop.Name] != nil {
			return fmt.Errorf("%q is not a name that is free for a new index", loop.Name)
		}
		b.loops[loop.Name] = loop
	}
	return nil
}

func (b *builder) rename(loop *Loop, name string) error {
	delete(b.loops, loop.Name)
	loop.Name = name
	return b.replace(nil, loop)
}

func (b *builder) reorder(c command) error {
	loops, err := b.find(c.args...)
	if err == nil {
		b.sequence(loops)
	}
	return err
}

// sequence orders loops, in place of what was said of their order before.
func (b *builder) sequence(loops []*Loop) {
	var flat []*Loop
	for _, loop := range loops {
		for _, part := range loop.underlying() {
			// The two halves of a fused loop both stand for all its parts; the later half counts.
			flat = append(slices.DeleteFunc(flat, func(other *Loop) bool { return other == part }), part)
		}
	}
	b.order = slices.DeleteFunc(b.order, func(pair [2]*Loop) bool { return slices.Contains(flat, pair[0]) && slices.Contains(flat, pair[1]) })
	for n, outer := range flat {
		for _, inner := range flat[n+1:] {
			b.order = append(b.order, [2]*Loop{outer, inner})
		}
	}
}

func (b *builder) split(c command) error {
	found, err := b.find(c.args[0])
	if err != nil {
		return err
	}
	size, err := number(c.args[3], 1, maxSize)
	if err != nil {
		return err
	}
	inner, divides := found[0], c.name == "divide"
	outer := &Loop{Name: c.args[1], Size: size, Divides: divides, Positions: inner.Positions, index: inner.index, parts: inner.parts, fusion: inner.fusion}
	delete(b.loops, inner.Name)
	b.addTile(outer, inner)
	inner.Name = c.args[2]
	return b.replace(nil, outer, inner)
}

// addTile puts outer just outside inner, in its index's loops and in every order.
func (b *builder) addTile(outer, inner *Loop) {
	switch {
	case inner.Size == 0 || outer.Divides:
	case inner.Divides: // so many of the parts make a tile
		outer.Size, outer.Divides, inner.Size = (inner.Size+outer.Size-1)/outer.Size, true, outer.Size
	default:
		outer.Size = min(memory.Product(outer.Size, inner.Size), maxSize)
	}
	if f := inner.fusion; f != nil { // orders speak only of its parts
		f.Loops = slices.Insert(f.Loops, slices.Index(f.Loops, inner), outer)
		return
	}
	index := b.indices[inner.index]
	index.Loops = slices.Insert(index.Loops, slices.Index(index.Loops, inner), outer)
	for _, pair := range b.order {
		if at := slices.Index(pair[:], inner); at >= 0 {
			pair[at] = outer
			b.order = append(b.order, pair)
		}
	}
}

func (b *builder) fuse(c command) error {
	loops, err := b.find(c.args[:2]...)
	if err != nil {
		return err
	}
	b.sequence(loops)
	fusion := &Fusion{Parts: slices.Concat(b.dissolve(loops[0]), b.dissolve(loops[1]))}
	fusion.Loops = []*Loop{{Name: c.args[2], parts: slices.Concat(loops[0].underlying(), loops[1].underlying()), fusion: fusion}}
	b.Fusions, b.fuses = append(b.Fusions, fusion), true
	return b.replace(loops, fusion.Loops[0])
}

// dissolve returns the loops that one brings to a fusion: itself, or the parts of a whole
// earlier fusion, which is then no more. One that is cut into tiles stays as it is.
func (b *builder) dissolve(loop *Loop) []*Loop {
	switch f := loop.fusion; {
	case f == nil:
		return []*Loop{loop}
	case len(f.Loops) == 1:
		b.Fusions = slices.DeleteFunc(b.Fusions, func(other *Fusion) bool { return other == f })
		return f.Parts
	}
	return nil
}

func (b *builder) pos(c command) error {
	found, err := b.find(c.args[0])
	if err != nil {
		return err
	}
	loop, tensor := found[0], c.args[2]
	// The result has no entries to count until the loop has run, so it leads nothing.
	if tensor != b.statement.Result.Written() && !slices.ContainsFunc(b.statement.Reads, func(t *tree.Tensor) bool { return t.Name == tensor }) {
		return absent{fmt.Errorf("the statement has no tensor %s", tensor)}
	}
	for _, part := range loop.underlying() {
		b.indices[part.index].Leader = tensor
	}
	loop.Positions = tensor
	return b.rename(loop, c.args[1])
}

func (b *builder) precompute(c command) error {
	over := names(c.args[1])
	loops, err := b.find(over...)
	if err != nil {
		return err
	}
	part, err := b.parse(c.args[0])
	if err != nil {
		return within(c.args[0], err)
	}
	if part.Any(func(n *tree.Node) bool {
		return n.Reads() && !slices.ContainsFunc(b.statement.Reads, func(t *tree.Tensor) bool { return t.Name == n.Tensor.Name })
	}) {
		return absent{fmt.Errorf("%s is no part of the statement", c.args[0])}
	}
	request := Precompute{Command: c.text, Part: part, Name: "workspace"}
	if len(c.args) > 3 {
		request.Name = c.args[3]
	}
	aliases := names(c.args[2])
	if len(aliases) != len(over) || !isName(request.Name) || slices.ContainsFunc(aliases, func(name string) bool { return !isName(name) }) {
		return errors.New("expected as many new names as indices, and then perhaps the workspace's name")
	}
	for n, loop := range loops {
		// The loop that fills the workspace is scheduled together with the one that reads it.
		if request.Over = append(request.Over, loop.underlying()[0].index); b.loops[aliases[n]] == nil {
			b.loops[aliases[n]] = loop
		}
	}
	b.Precomputes = append(b.Precomputes, request)
	return nil
}

// within confines the place of an error to text, which the parser may have read as the
// end of a longer source.
func within(text string, err error) error {
	located, ok := errors.AsType[*tree.Error](err)
	if !ok || !strings.HasSuffix(located.Source, text) {
		return err
	}
	return tree.Errorf(text, max(located.Offset+len(text)-len(located.Source), 0), "%s", located.Message)
}

func (b *builder) bound(c command) error {
	found, err := b.find(c.args[0])
	if err != nil {
		return err
	}
	loop, kind := found[0], c.args[3]
	size, err := number(c.args[2], 0, 1<<62)
	if err = errors.Join(err, keyword(kind, "MaxExact", "MaxConstraint", "MinExact", "MinConstraint")); err != nil {
		return err
	}
	if strings.HasPrefix(kind, "Min") && size > 0 {
		return errors.New("every index starts at 0; use a window to start later")
	}
	// The range of a tile or of a fused loop follows from the commands that made it.
	if index := b.indices[loop.index]; index != nil && len(index.Loops) == 1 && loop.Positions == "" && strings.HasPrefix(kind, "Max") {
		if kind == "MaxExact" {
			index.Extent = size
		}
		for _, v := range b.statement.Vars {
			if v.Name == loop.index {
				v.Bounds = append(v.Bounds, tree.Bound{Extent: size, Exact: kind == "MaxExact", Command: c.text})
			}
		}
	}
	return b.rename(loop, c.args[1])
}

func (b *builder) unroll(c command) error {
	found, err := b.find(c.args[0])
	if err != nil {
		return err
	}
	if found[0].Unroll, err = number(c.args[1], 1, maxCopies); err != nil {
		return err
	}
	if b.copies *= found[0].Unroll; b.copies > maxCopies {
		return fmt.Errorf("the unrolls together make more than %d copies of a loop's body", maxCopies)
	}
	return nil
}

func (b *builder) parallelize(c command) error {
	found, err := b.find(c.args[0])
	if err != nil {
		return err
	}
	loop, unit, races := found[0], c.args[1], c.args[2]
	if strings.HasPrefix(unit, "GPU") {
		return fmt.Errorf("%s needs a GPU, and taco-go generates code for processors only", unit)
	}
	if err := errors.Join(keyword(unit, "CPUThread", "CPUVector", "NotParallel", "DefaultUnit"),
		keyword(races, "NoRaces", "IgnoreRaces", "Atomics", "Temporary", "ParallelReduction")); err != nil {
		return err
	}
	for _, part := range loop.underlying() {
		free := slices.ContainsFunc(b.statement.Free, func(v *tree.Var) bool { return v.Name == part.index })
		if !free && races == "NoRaces" && unit != "NotParallel" {
			return fmt.Errorf("NoRaces is false: %s is reduced, so its iterations write the same elements of %s; use ParallelReduction",
				part.index, b.statement.Result.Written())
		}
		switch index := b.indices[part.index]; unit {
		case "NotParallel":
			index.Threads, index.Vector = No, No
		case "CPUVector":
			index.Vector = Yes
		default:
			index.Threads, b.threaded = Yes, loop
		}
	}
	return nil
}

func (b *builder) assemble(c command) error {
	if c.args[0] != b.statement.Result.Name || b.statement.Result.Hidden {
		return absent{fmt.Errorf("%s is not a result", c.args[0])}
	}
	if b.Inserts = c.args[1] == "Insert"; len(c.args) > 2 {
		if err := keyword(c.args[2], "true", "false"); err != nil {
			return err
		}
	}
	return keyword(c.args[1], "Append", "Insert")
}

func (b *builder) mergeBy(c command) error {
	found, err := b.find(c.args[0])
	if err != nil {
		return err
	}
	for _, part := range found[0].underlying() {
		b.indices[part.index].Merge = map[string]Merge{"TwoFinger": TwoFinger, "Gallop": Gallop}[c.args[1]]
	}
	return keyword(c.args[1], "TwoFinger", "Gallop")
}
