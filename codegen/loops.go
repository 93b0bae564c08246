package codegen

import (
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
)

// This file prints loops. What a loop writes is declared before it. Each statement inside
// computes a tensor of its own, and then hands its arrays over.

// block prints a loop's body, or the whole program.
func (d *driver) block(l *tree.Loop) {
	d.program.Tree.Each(l, func(n int) bool {
		if p := d.program.Plans[n]; d.live[n] {
			d.statement(p, d.program.Extents[n])
			if l == nil {
				d.freeResults(d.program.Plans[n+1:])
			} else if l.Condition == d.program.Tree.Statements[n] {
				d.line("if (!*(const bool *)%s->vals) break;", d.named[p.Statement.Result])
			}
		}
		return true
	}, func(inner *tree.Loop) bool {
		if slices.Contains(d.live[inner.First:inner.End], true) {
			d.loop(inner)
		}
		return true
	})
}

func (d *driver) loop(l *tree.Loop) {
	d.text.WriteString("\n")
	d.comment(l.Text)
	for n := l.First; n < l.End; n++ {
		if d.live[n] {
			d.declareHolder(d.program.Tree.Statements[n].Result)
		}
	}
	if l.Count == nil {
		d.line("for (;;) {")
	} else {
		d.line("for (int64_t %s = %s; %[1]s > 0; %[1]s--) {", d.local("left"), d.size(l.Count))
	}
	d.nested(func() { d.block(l) })
	d.line("}")
}

// declareHolder declares a tensor that has no value yet, and so no levels, unless it is declared already.
func (d *driver) declareHolder(t *tree.Tensor) {
	if d.named[t] == "" {
		d.named[t] = d.local(t.Name)
		d.code(`taco_storage *%s = &(taco_storage){.levels = ""};`, d.named[t])
	}
}

// isHeld reports whether a statement's result outlasts the block that computes it.
func isHeld(s *tree.Statement) bool { return s.Loop != nil || s.Result.Variable }

// checkDefined refuses to read what a loop that did not run was to assign.
func (d *driver) checkDefined(s *tree.Statement) {
	for _, t := range s.Reads {
		if !t.Variable && slices.ContainsFunc(d.program.Plans, func(p *plan.Plan) bool {
			return p.Statement.Result == t && p.Statement.Loop != nil && !p.Statement.Loop.Holds(s)
		}) {
			d.refuse("TACO_BAD_SHAPE", d.named[t]+"->size == 0")
		}
	}
}

// handOver gives the tensor that a statement has computed to its holder.
func (d *driver) handOver(s *tree.Statement, computed string) {
	if computed == d.named[s.Result] {
		return
	}
	if s.Result.Variable && !s.Moves && len(s.Free) > 0 {
		d.refuse("TACO_BAD_SHAPE", d.own("!taco_same_shape(")+d.named[s.Result]+", "+computed+")")
	}
	d.code("taco_assign(job, %s, %s);", d.named[s.Result], computed)
}
