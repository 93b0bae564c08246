package codegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// driver prints the function that evaluates a program. It takes an array t with the
// result and then each operand, works out and checks each statement's extents, and
// runs the statement's steps.
type driver struct {
	printer
	program *plan.Program
	fused   bool // as for File
	kernels map[*plan.Call]kernel
	named   map[*tree.Tensor]string // the variable of each of the program's tensors
	spare   map[string]string       // the line that declares each variable that nothing has used yet
	fills   []scalar.Type           // the members that taco_value needs
	live    []bool                  // by statement: whether the result needs it
	order   int                     // the greatest of any tensor

	// For the current statement.
	plan    *plan.Plan
	tensors []string // by Index
	extents []string // by variable ID
}

// kernel is a printed call.
type kernel struct {
	name string
	args []plan.Arg
}

// tensors returns the elements of the array t.
func tensors(p *plan.Program) []*tree.Tensor {
	return append([]*tree.Tensor{p.Tree.Result()}, p.Inputs()...)
}

// code prints a line whose format names parts of the runtime.
func (d *driver) code(format string, args ...any) { d.line(d.own(format), args...) }

// local returns a fresh variable.
func (d *driver) local(hint string) string { return d.declare(&ir.Var{Name: hint}) }

// offer declares a variable, in a line that is taken back unless use is called for it.
func (d *driver) offer(kind, hint, value string) string {
	name, start := d.local(hint), d.text.Len()
	d.code(kind+"%s = %s;", name, value)
	d.spare[name] = d.text.String()[start:]
	return name
}

func (d *driver) use(name string) string {
	delete(d.spare, name)
	return name
}

// refuse returns a status if any of the conditions holds.
func (d *driver) refuse(status string, conditions ...string) {
	if len(conditions) == 0 {
		return
	}
	test := "if (" + strings.Join(conditions, " || ") + ")"
	if len(test)+len(status)+2*d.indent+len(" return ;") <= lineWidth {
		d.line("%s return %s;", test, status)
		return
	}
	d.line("%s", test)
	d.line("  return %s;", status)
}

// must calls a function of the runtime that fails only for lack of memory.
func (d *driver) must(format string, args ...any) {
	d.refuse("TACO_NO_MEMORY", "!"+fmt.Sprintf(d.own(format), args...))
}

func (d *driver) drive() string {
	d.begin("job", "t", "chunk", "p")
	d.line("// Evaluates the program. t holds the result, and then the operands.")
	d.code("static int taco_drive(taco_job *job, taco_storage *t) {")
	d.indent++
	for n, t := range tensors(d.program) {
		kind := "const taco_storage *"
		if n == 0 {
			kind = "taco_storage *"
		}
		d.named[t] = d.offer(kind, t.Name, fmt.Sprintf("&t[%d]", n))
	}
	d.checkOperands()
	d.live = d.program.Live()
	d.block(nil)
	d.line("return TACO_OK;")
	text := d.end()
	for _, line := range d.spare {
		text = strings.Replace(text, "\n"+line, "\n", 1)
	}
	return text
}

// begin starts a function whose own variables have the given names.
func (d *driver) begin(names ...string) {
	d.printer = printer{file: d.file, names: map[*ir.Var]string{}, taken: map[string]bool{}}
	for _, name := range names {
		d.taken[name] = true
	}
}

func (d *driver) end() string { return "\n" + d.text.String() + "}\n" }

func (d *driver) comment(text string) {
	for line := range strings.Lines(commented(text)) {
		d.line("%s", strings.TrimSuffix(line, "\n"))
	}
}

func (d *driver) statement(p *plan.Plan, planned []int64) {
	s := p.Statement
	d.plan, d.tensors, d.extents = p, make([]string, len(p.Tensors)), make([]string, len(s.Vars))
	for n, t := range s.Reads {
		d.tensors[n] = d.named[t]
	}
	d.text.WriteString("\n")
	d.comment(s.Text)
	if d.checkDefined(s); isHeld(s) {
		d.declareHolder(s.Result)
	}
	if p.InPlace() {
		d.tensors[p.Result().Index] = d.named[s.Result]
	}
	for _, v := range s.Vars {
		d.settle(v, planned[v.ID])
	}
	d.checkReductions()
	d.checkReach(planned)
	if s.Result == d.program.Tree.Result() {
		if d.tensors[p.Result().Index] = d.named[s.Result]; len(s.Free) > 0 {
			d.refuse("TACO_BAD_SHAPE", fmt.Sprintf(d.own("!taco_settle(job, %s, (int64_t[])%s)"), d.tensor(p.Result()), d.shape(s.Free)))
		}
	}
	for _, step := range p.Steps {
		switch step := step.(type) {
		case *plan.Restore:
			d.restore(step)
		case *plan.Compute:
			d.compute(step)
		}
	}
	for _, temporary := range p.Tensors[len(s.Reads) : len(p.Tensors)-1] {
		d.code("taco_free(job, %s);", d.tensor(temporary))
	}
	if isHeld(s) {
		d.handOver(s, d.tensor(p.Result()))
	} else {
		d.named[s.Result] = d.tensor(p.Result())
	}
}

// freeResults frees the results that the current statement is the last to read.
func (d *driver) freeResults(later []*plan.Plan) {
	for _, t := range d.plan.Statement.Reads {
		if !t.Input && len(later) > 0 && !slices.ContainsFunc(later, func(p *plan.Plan) bool { return slices.Contains(p.Statement.Reads, t) }) {
			d.code("taco_free(job, %s);", d.named[t])
		}
	}
}

func (d *driver) tensor(t *plan.Tensor) string { return d.use(d.tensors[t.Index]) }

func (d *driver) extent(v *tree.Var) string { return d.use(d.extents[v.ID]) }

func (d *driver) shape(vars []*tree.Var) string { return braced(mapped(vars, d.extent)) }

func braced(items []string) string { return "{" + strings.Join(items, ", ") + "}" }

func mapped[T any](items []T, spell func(T) string) []string {
	words := make([]string, len(items))
	for n, item := range items {
		words[n] = spell(item)
	}
	return words
}

// spelt returns a variable that is printed as text.
func (d *driver) spelt(text string, t scalar.Type) *ir.Var {
	v := &ir.Var{Elem: t}
	d.names[v] = text
	return v
}
