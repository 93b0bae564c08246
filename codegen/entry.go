package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// writer prints a whole file: the driver, and the two sets of entry points over it.
type writer struct {
	driver
	declarations strings.Builder
}

// File returns one C99 file that evaluates a program. Each external name starts with
// prefix. With fused, compute builds the result's index too, as evaluate does.
func File(p *plan.Program, prefix string, fused bool) string {
	w := writer{driver: driver{printer: printer{file: newFile(false, prefix)}, program: p, fused: fused, order: 1,
		kernels: map[*plan.Call]kernel{}, named: map[*tree.Tensor]string{}, spare: map[string]string{}}}
	for _, header := range []string{"stdbool.h", "stddef.h", "stdlib.h", "string.h"} {
		w.headers[header] = true
	}
	own := w.describeTensors() + w.drive() + w.plainEntries()
	var entries string
	if !p.HasStructure() { // which TACO's tensors cannot describe
		entries = w.tacoEntries()
	}
	sizes := w.sizes()
	compatible := w.reached(compatibleRuntime, entries, commonDeclarations, driverRuntime, "taco_describe taco_drive taco_tensors taco_reports_fill")
	return strings.Join([]string{
		commented(describe(p) + "\n" + buildNote), "\n", w.includes(), "\n", commonDeclarations, w.declarations.String(),
		"\n#ifndef TACO_DECLARATIONS_ONLY\n", w.helpers.String(), w.file.code.String(),
		sizes, w.reached(driverRuntime, own+compatible, commonDeclarations, "taco_value taco_max_order"), own, compatible, entries,
		"\n", tensorConstructors, "\n#endif\n",
	}, "")
}

const buildNote = `Written by taco-go. It needs only libc and libm, and uses threads when it is built with
OpenMP. To use it as a header, define TACO_DECLARATIONS_ONLY before including it.`

// sizes declares what the runtime needs to know of the program.
func (w *writer) sizes() string {
	members := mapped(w.fills, func(t scalar.Type) string { return fmt.Sprintf(" %s as_%v;", w.typeName(t), t) })
	return fmt.Sprintf(w.own(`
enum {
  taco_tensors = %d, // the result and the operands
  taco_max_order = %d,
  taco_reports_fill = %t // whether the result's fill depends on the data
};

typedef union { unsigned char bytes[16];%s } taco_value;
`), len(tensors(w.program)), w.order, w.program.Result().Fill.Type == 0, strings.Join(members, ""))
}

func (w *writer) describeTensors() string {
	w.begin("t")
	w.code("static void taco_describe(taco_storage *t) {")
	w.indent++
	for n, t := range tensors(w.program) {
		w.line("t[%d] = %s;", n, w.storage(w.program.Layouts[t.Slot]))
	}
	return w.end()
}

// export starts an external function, and declares it after a comment.
func (w *writer) export(comment, result, name string, params []string) {
	signature := wrapped(result+" "+w.prefix+name, params)
	w.declarations.WriteString("\n" + commented(comment) + signature + ";\n")
	w.text.WriteString(signature + " {\n")
	w.indent++
}

// array is one of a tensor's arrays.
type array struct {
	name  string // as a member of the result
	field string // in a taco_storage
	elem  scalar.Type
}

func arraysOf(layout plan.Layout) (arrays []array) {
	for level, described := range layout.Levels {
		kind := layout.Format.Kind(level)
		if kind.HasPos() {
			arrays = append(arrays, array{fmt.Sprint("pos", level+1), fmt.Sprintf("pos[%d]", level), scalar.Index})
		}
		if kind.HasCrd() {
			arrays = append(arrays, array{fmt.Sprint("crd", level+1), fmt.Sprintf("crd[%d]", level), coordinateType(described)})
		}
	}
	return append(arrays, array{"vals", "vals", layout.Type})
}

const runNote = `Evaluates the program into a fresh result, and returns TACO_OK or the reason why not.
Each operand is its extents by mode, the positions and coordinates of its sparse levels, and
its values. Coordinates count from 0; within a fiber they are sorted, and no entry repeats.`

// plainEntries prints run and free_result, which take plain arrays.
func (w *writer) plainEntries() string {
	values := w.declareResult()
	w.begin("result", "job", "t", "status")
	params, assignments := w.operands()
	w.export(runNote, "int", "run", append([]string{"struct " + w.prefix + "result *result"}, params...))
	w.code("taco_job job = {.part = taco_whole};")
	w.code("taco_storage t[taco_tensors];")
	w.code("taco_describe(t);")
	for _, assignment := range assignments {
		w.line("%s;", assignment)
	}
	w.code("int status = taco_drive(&job, t);")
	w.line("*result = (struct %sresult){.size = 0};", w.prefix)
	w.line("if (status == TACO_OK)")
	w.line("  *result = (struct %sresult)%s;", w.prefix, braced(values))
	w.code("taco_finish(&job, status == TACO_OK ? t : NULL);")
	w.line("return status;")
	run := w.end()

	w.begin()
	w.export("Frees a result's arrays, and leaves it empty. A run that fails leaves it so too.",
		"void", "free_result", []string{"struct " + w.prefix + "result *result"})
	for _, a := range arraysOf(w.program.Result()) {
		w.line("free(result->%s);", a.name)
	}
	w.line("*result = (struct %sresult){.size = 0};", w.prefix)
	return run + w.end()
}

// declareResult declares the result's struct, and returns the value of each member.
func (w *writer) declareResult() []string {
	layout, result := w.program.Result(), w.program.Tree.Result()
	values := []string{w.values("t", layout.Format)}
	fmt.Fprintf(&w.declarations, "\n%sstruct %sresult {\n  int64_t size; // the number of values\n", commented("The result, "+result.Name+"."), w.prefix)
	if result.Order > 0 {
		dims := make([]string, result.Order)
		for mode := range dims {
			dims[mode] = fmt.Sprintf("t->dims[%d]", mode)
		}
		values = append(values, braced(dims))
		fmt.Fprintf(&w.declarations, "  int64_t dims[%d];\n", result.Order)
	}
	for _, a := range arraysOf(layout) {
		values = append(values, "t->"+a.field)
		fmt.Fprintf(&w.declarations, "  %s *%s;\n", w.typeName(a.elem), a.name)
	}
	fmt.Fprintf(&w.declarations, "  %s fill; // the value of every entry that is not stored\n};\n", w.typeName(layout.Type))
	return append(values, "t->"+w.fillMember(layout.Type))
}

// operands returns the parameters of run after the result, and how each gets into t.
func (w *writer) operands() (params, assignments []string) {
	for n, t := range w.program.Inputs() {
		layout, place := w.program.Layouts[t.Slot], fmt.Sprintf("t[%d].", n+1)
		if t.Order == 0 {
			name := w.local(t.Name)
			params, assignments = append(params, w.typeName(layout.Type)+" "+name), append(assignments, place+"vals = &"+name)
			continue
		}
		dims := w.local(t.Name + "_dims")
		params = append(params, fmt.Sprintf("const int64_t %s[%d]", dims, t.Order))
		for mode := range t.Order {
			assignments = append(assignments, fmt.Sprintf("%sdims[%d] = %s[%[2]d]", place, mode, dims))
		}
		for _, a := range arraysOf(layout) {
			name := w.local(arrayName(t.Name, a))
			params = append(params, fmt.Sprintf("const %s *%s", w.typeName(a.elem), name))
			assignments = append(assignments, fmt.Sprintf("%s%s = (%s *)%s", place, a.field, a.elem.C(), name))
		}
	}
	for _, mode := range openModes(w.program) {
		name := w.local(w.program.Plans[len(w.program.Plans)-1].Statement.Free[mode].Name + "_extent")
		params, assignments = append(params, "int64_t "+name), append(assignments, fmt.Sprintf("t[0].dims[%d] = %s", mode, name))
	}
	return params, assignments
}

// arrayName names an operand's array as the kernels do: A2_pos, or A_vals.
func arrayName(tensor string, a array) string {
	what := strings.TrimRight(a.name, "0123456789")
	if what != a.name && strings.TrimRight(tensor, "0123456789") != tensor {
		tensor += "_"
	}
	return tensor + a.name[len(what):] + "_" + what
}

// updates reports whether the result is an operand too.
func (d *driver) updates() bool {
	return slices.ContainsFunc(d.program.Inputs(), d.program.Updates)
}

// assembles reports whether assemble builds a sparse index, for compute to fill.
func (d *driver) assembles() bool {
	return !d.fused && !d.updates() && !d.program.Result().Format.IsDense()
}

// refills reports whether compute has a kernel of its own.
func (d *driver) refills() bool { return d.assembles() && d.program.Refillable() }

// tacoEntries prints assemble, compute and evaluate.
func (w *writer) tacoEntries() string {
	type entry struct{ note, call string }
	evaluate := entry{"Allocates and computes the result.", "taco_evaluate($all, false)"}
	assemble := entry{"Allocates the result, and builds its index.", "taco_evaluate($all, true)"}
	compute := entry{"Computes the values of an assembled result.", "taco_compute_afresh($all)"}
	switch dense := w.program.Result().Format.IsDense(); {
	case w.fused, !dense && w.updates():
		assemble, compute = entry{"Does nothing, since compute builds the index.", ""}, evaluate
	case dense && w.updates():
		call := fmt.Sprintf("$result->vals ? TACO_OK : taco_assemble_dense($result, %d)", 1+slices.IndexFunc(w.program.Inputs(), w.program.Updates))
		assemble, compute.call = entry{"Allocates the result, unless it has values already.", call}, "taco_compute_dense($all)"
	case dense:
		assemble, compute.call = entry{"Allocates the result.", "taco_assemble_dense($result, 0)"}, "taco_compute_dense($all)"
	case w.refills():
		compute.call = "taco_compute_values($all)"
	}
	fmt.Fprintf(&w.declarations, "\n%sextern const char %ssignature[];\n", commented(tacoNote), w.prefix)
	return fmt.Sprintf("\nconst char %ssignature[] = %q;\n", w.prefix, w.program.Signature()) +
		w.tacoEntry("assemble", assemble.note, assemble.call) + w.tacoEntry("compute", compute.note, compute.call) +
		w.tacoEntry("evaluate", evaluate.note, evaluate.call)
}

const tacoNote = `TACO's entry points follow. The caller sets each tensor's order and dimensions, the result's
too, and frees the result's arrays. This string gives the type and the format of each argument.`

// tacoEntry prints one of them. In call, $all stands for the array of the result and
// the operands, and $result for the first.
func (w *writer) tacoEntry(name, note, call string) string {
	w.begin()
	names := mapped(w.program.Arguments(), func(t *tree.Tensor) string { return w.local(t.Name) })
	given := mapped(tensors(w.program), func(t *tree.Tensor) string { return names[max(slices.Index(w.program.Arguments(), t), 0)] })
	w.export(note, "int", name, mapped(names, func(name string) string { return "taco_tensor_t *" + name }))
	unused := names
	if strings.Contains(call, "$all") {
		unused = nil
	} else if call != "" {
		unused = names[1:]
	}
	if len(unused) > 0 {
		w.line("(void)%s;", strings.Join(unused, ", (void)"))
	}
	body := strings.NewReplacer("$all", "(taco_tensor_t *[])"+braced(given), "$result", names[0]).Replace(w.own(call))
	if call == "" {
		body = "TACO_OK"
	}
	w.line("return %s;", body)
	return w.end()
}
