package codegen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// This file prints what package exec does for each kind of step.

// chunksPerThread is enough that an uneven chunk leaves no thread idle for long.
const chunksPerThread = 16

// coordinateType returns the type of a level's coordinates, or the one that a list gives them.
func coordinateType(level plan.Level) scalar.Type {
	return cmp.Or(level.Crd, storage.CoordinateType(level.Extent.Bound()))
}

// fillMember names the member of taco_value that holds a type.
func (d *driver) fillMember(t scalar.Type) string {
	if !slices.Contains(d.fills, t) {
		d.fills = append(d.fills, t)
	}
	return "fill.as_" + t.String()
}

// storage spells a taco_storage with no arrays yet. more holds further fields.
func (d *driver) storage(layout plan.Layout, more ...string) string {
	format := layout.Format
	d.order = max(d.order, format.Order())
	fields := []string{".levels = " + strconv.Quote(format.Letters())}
	if format.Order() > 1 {
		fields = append(fields, ".modes = "+braced(mapped(format.Modes(), strconv.Itoa)))
	}
	if wide := mapped(layout.Levels, func(l plan.Level) string { return fmt.Sprint(coordinateType(l) == scalar.Int64) }); slices.Contains(wide, "true") {
		fields = append(fields, ".wide = "+braced(wide))
	}
	fields = append(fields, ".size = sizeof("+d.typeName(layout.Type)+")")
	if fill := layout.Fill; fill != scalar.Zero(fill.Type) {
		fields = append(fields, "."+d.fillMember(layout.Type)+" = "+d.constant(fill))
	}
	return d.own("(taco_storage)") + braced(append(fields, more...))
}

// create declares what a step writes, unless that is the caller's result.
func (d *driver) create(t *plan.Tensor, dims func() string) string {
	if d.tensors[t.Index] == "" {
		var fields []string
		if t.Format.Order() > 0 {
			fields = append(fields, ".dims = "+dims())
		}
		d.tensors[t.Index] = d.local(t.Name)
		d.code("taco_storage *%s = &%s;", d.tensor(t), d.storage(t.Layout, fields...))
	}
	return d.tensor(t)
}

func (d *driver) restore(step *plan.Restore) {
	from, modes := d.tensor(step.From), step.Modes
	if modes == nil {
		modes = storage.Uniform(storage.Dense, step.To.Format.Order()).Modes()
	}
	to := d.create(step.To, func() string {
		return braced(mapped(modes, func(mode int) string { return fmt.Sprintf("%s->dims[%d]", from, mode) }))
	})
	if step.To.Fill.Type == 0 {
		d.line("%s->fill = %s->fill;", to, from)
	}
	list := d.local(step.To.Name + "_list")
	d.code(`taco_storage *%s = &(taco_storage){.levels = ""};`, list)
	levels := braced(mapped(step.Format.Modes(), func(mode int) string { return strconv.Itoa(modes[mode]) }))
	if step.From.Format.IsPlain() {
		d.must("taco_list(job, %s, %s, (int[])%s)", list, from, levels)
	} else {
		d.must("taco_expand(job, %s, %s, (int[])%s, %s)", list, from, levels, d.structure(step.From.Format))
	}
	if step.Drop {
		d.drop(list, step.To)
	}
	for level, mode := range step.Format.Modes() {
		if step.Flip>>mode&1 != 0 {
			d.code("taco_reverse(%s, %d);", list, level)
		}
	}
	if d.must("taco_sort(job, %s)", list); step.Format.IsPlain() {
		d.must("taco_pack(job, %s, %s)", to, list)
		return
	}
	if step.Modes != nil { // the list's modes are still those of its source
		d.line("memcpy(%s->modes, %s->modes, sizeof %[2]s->modes);", list, to)
	}
	d.packParts(step, to, list)
}

// drop removes from a list the entries that equal a tensor's fill.
func (d *driver) drop(list string, t *plan.Tensor) {
	value := d.spelt(fmt.Sprintf("((%s *)%s->vals)[p]", d.typeName(t.Type), list), t.Type)
	kept := d.local("kept")
	d.line("int64_t %s = 0;", kept)
	d.line("for (int64_t p = 0; p < %s->pos[0][1]; p++)", list)
	d.code("  if (%s) taco_move(%s, %s++, %[2]s, p);", d.expr(ir.Apply(scalar.Differs, value, d.spelt(d.fill(t), t.Type)), lowest), list, kept)
	d.line("%s->pos[0][1] = %s;", list, kept)
}

func (d *driver) fill(t *plan.Tensor) string { return d.tensor(t) + "->" + d.fillMember(t.Type) }

// binding holds the arguments that differ between the calls of one step.
type binding struct {
	*plan.Compute
	written    string // what stands for the result
	values     string // and for its values, if something else does
	counts     string
	begin, end string
	background string // a pointer to it
	workspaces []string
}

func (d *driver) compute(step *plan.Compute) {
	b := binding{Compute: step, counts: "chunk->counts", begin: "chunk->begin", end: "chunk->end"}
	b.written = d.create(step.Result, func() string { return d.shape(step.Vars) })
	d.background(&b)
	if step.Method == plan.InPlace {
		d.inPlace(b)
	} else {
		d.sparse(b)
	}
}

// background settles the value wherever the loops do not go, which is the result's
// fill unless the plan knows another.
func (d *driver) background(b *binding) {
	switch result := b.Result; {
	case result.Fill.Type == 0 && b.Fill == nil:
		d.line("%s = %s;", d.fill(result), d.constant(b.Background))
		b.background = "&" + d.fill(result)
	case result.Fill.Type == 0:
		b.background = "&" + d.fill(result)
		d.call(b.Fill, *b)
	case b.Method != plan.InPlace:
	case b.Fill == nil:
		b.background = fmt.Sprintf("&(%s){%s}", d.typeName(result.Type), d.constant(b.Background))
	default:
		name := d.local(result.Name + "_background")
		d.line("%s %s;", d.typeName(result.Type), name)
		b.background = "&" + name
		d.call(b.Fill, *b)
	}
}

func (d *driver) inPlace(b binding) {
	switch {
	case len(b.Aliases) > 0: // a recurrence has its array
	case b.Covers && b.Split != plan.Private:
		d.must("taco_dense(job, %s, NULL)", b.written)
	default:
		d.must("taco_dense(job, %s, %s)", b.written, b.background)
	}
	if b.Split == plan.Serial && len(b.Workspaces) == 0 {
		if b.begin = "0"; b.Outer != nil {
			b.end = d.extent(b.Outer)
		}
		d.call(b.Run, b)
		return
	}
	d.cut(&b)
	if b.Split == plan.Private {
		d.must("taco_share(job, %s)", b.written)
		b.values = "chunk->share"
	}
	if d.eachChunk(b.Run, b); b.Split == plan.Private {
		b.values, b.begin, b.end = "", "0", d.entries(b.written)
		d.line("for (int chunk = 1; chunk < job->chunk_count; chunk++)")
		d.nested(func() { d.call(b.Merge, b) })
	}
	d.code("taco_free(job, job);")
}

func (d *driver) entries(tensor string) string { return d.private("entries") + "(" + tensor + ")" }

func (d *driver) nested(print func()) {
	d.indent++
	print()
	d.indent--
}

// cut divides the outermost loop among threads, and gives each its workspaces.
func (d *driver) cut(b *binding) {
	extent, guide, threads, each := "0", "NULL", "1", 1
	if b.Outer != nil {
		extent = d.extent(b.Outer)
	}
	if b.Split != plan.Serial {
		own := "0"
		if each = chunksPerThread; b.Split == plan.Private {
			own, each = d.entries(b.written), 1
		} else if len(b.Workspaces) > 0 {
			own = d.rowLength(b, b.Workspaces[0])
		}
		if threads = "TACO_MOST_THREADS"; !b.Threaded {
			threads = fmt.Sprintf("%s(%s, %s)", d.private("threads"), d.work(b), own)
		}
		if b.Driver != nil && b.Driver.Format.IsPlain() {
			guide = d.tensor(b.Driver)
		}
	}
	d.must("taco_cut(job, %s, %s, %s, %d)", extent, guide, threads, each)
	var missing []string
	for n, w := range b.Workspaces {
		name, elem, initial := d.local(workspaceName(b.Compute, n)), d.typeName(w.Type), "NULL"
		if !w.StartsAsZeros() {
			initial = fmt.Sprintf("&(%s){%s}", elem, d.constant(w.Initial))
		}
		d.code("void **%s = taco_workspace(job, %s, sizeof(%s), %s);", name, d.workspaceLength(b, w), elem, initial)
		b.workspaces, missing = append(b.workspaces, name), append(missing, "!"+name)
	}
	d.refuse("TACO_NO_MEMORY", missing...)
}

// rowLength spells the most coordinates that a workspace's row can have.
func (d *driver) rowLength(b *binding, w plan.Workspace) string {
	if w.Length > 0 {
		return fmt.Sprint(w.Length)
	}
	if !w.IsHashed() {
		return d.extent(w.Var)
	}
	return strings.Join(mapped(w.Keys, func(bound plan.Arg) string { return d.argument(bound, *b) }), " + ")
}

func (d *driver) workspaceLength(b *binding, w plan.Workspace) string {
	switch length := d.rowLength(b, w); {
	case w.Shift > 0:
		return fmt.Sprintf("(%s >> %d) + 1", length, w.Shift)
	case w.PerKey > 1:
		return fmt.Sprintf("%d * (%s + 1)", w.PerKey, length)
	default:
		return length + " + 1"
	}
}

// workspaceName returns what a step's main kernel calls one of its workspaces.
func workspaceName(step *plan.Compute, number int) string {
	if n := slices.Index(step.Run.Args, plan.Arg{Source: plan.Scratch, Level: number}); n >= 0 {
		return step.Run.Func.Params[n].Name
	}
	return "workspace"
}

// work spells the entries that a step touches.
func (d *driver) work(b *binding) string {
	var terms []string
	for _, arg := range b.Run.Args {
		if arg.Source == plan.Values && arg.Tensor.Format.Order() > 0 && (arg.Tensor != b.Result || b.Method == plan.InPlace) {
			terms = append(terms, d.values(d.tensor(arg.Tensor), arg.Tensor.Format))
		}
	}
	if terms == nil {
		return d.extent(b.Outer)
	}
	return strings.Join(terms, " + ")
}

func (d *driver) sparse(b binding) {
	result, last := b.written, d.plan.Statement.Result == d.program.Tree.Result() && b.Result == d.plan.Result()
	d.cut(&b)
	if last && d.refills() {
		resumed := b
		resumed.counts = fmt.Sprintf(d.own("taco_resume(chunk, %s)"), result)
		d.code("if (job->part == taco_values_only) {")
		d.nested(func() {
			d.eachChunk(b.Values, resumed)
			d.line("return TACO_OK;")
		})
		d.line("}")
	}
	if b.Method == plan.Collect {
		layout := plan.Layout{Format: b.Written(), Type: b.Result.Type, Levels: b.Result.Levels}
		b.written = d.local(b.Result.Name + "_list")
		d.code("taco_storage *%s = &%s;", b.written, d.storage(layout, ".dims = "+d.shape(b.Vars)))
	}
	d.eachChunk(b.Count, b)
	d.must("taco_make_room(job, %s, %d)", b.written, scalar.OfBool(b.Overshoots).Int())
	if last && d.assembles() && b.Index != nil {
		d.code("if (job->part == taco_index_only) {")
		d.nested(func() { d.eachChunk(b.Index, b) })
		d.line("} else {")
		d.nested(func() { d.eachChunk(b.Run, b) })
		d.line("}")
	} else {
		d.eachChunk(b.Run, b)
	}
	d.code("taco_close_gaps(job, %s);", b.written)
	if d.code("taco_free(job, job);"); b.Method != plan.Collect {
		return
	}
	d.must("taco_sort(job, %s)", b.written)
	b.counts = "&" + b.written + "->pos[0][1]"
	if d.call(b.Combine, b); b.Drops {
		d.drop(b.written, b.Result)
	}
	d.must("taco_pack(job, %s, %s)", result, b.written)
}

func (d *driver) eachChunk(call *plan.Call, b binding) {
	d.code("taco_for_each_chunk")
	d.nested(func() { d.call(call, b) })
}

// call prints a call, and the kernel too the first time.
func (d *driver) call(call *plan.Call, b binding) {
	k, printed := d.kernels[call]
	if !printed {
		plain := legible(d.program, call)
		// A variable of the driver may already have the kernel's name.
		for name := range d.taken {
			d.globals[name] = d.globals[name] || strings.HasPrefix(name, d.prefix+identifier(call.Func.Name))
		}
		k = kernel{d.file.function(plain.Func, "static "), plain.Args}
		d.kernels[call] = k
	}
	d.line("%s(%s);", k.name, strings.Join(mapped(k.args, func(arg plan.Arg) string { return d.argument(arg, b) }), ", "))
}

func (d *driver) argument(arg plan.Arg, b binding) string {
	t := b.written
	if arg.Tensor != nil && arg.Tensor != b.Result {
		t = d.tensor(arg.Tensor)
	}
	switch arg.Source {
	case plan.Pos:
		return fmt.Sprintf("%s->pos[%d]", t, arg.Level)
	case plan.Crd:
		return fmt.Sprintf("%s->crd[%d]", t, arg.Level)
	case plan.Values:
		if arg.Tensor == b.Result && b.values != "" {
			return b.values
		}
		return t + "->vals"
	case plan.Scratch:
		return b.workspaces[arg.Level] + "[TACO_THREAD]"
	case plan.Counts:
		return b.counts
	case plan.Partial:
		return "job->chunks[chunk].share"
	case plan.FillOut:
		return b.background
	case plan.Dim:
		return fmt.Sprintf("%s->dims[%d]", t, arg.Tensor.Format.Mode(arg.Level))
	case plan.Scattered, plan.Ragged:
		return "1"
	case plan.Positions:
		return fmt.Sprintf(d.own("taco_positions(%s, %d)"), t, arg.Level)
	case plan.Fill:
		return d.fill(arg.Tensor)
	case plan.Extent:
		return d.extent(arg.Var)
	case plan.Size:
		return d.size(arg.Size)
	case plan.Begin:
		return b.begin
	case plan.End:
		return b.end
	}
	return d.constant(arg.Value)
}
