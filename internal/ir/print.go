package ir

import (
	"fmt"
	"strings"
)

// String spells the function for those who work on the passes. Unlike the C, it shows
// every cast and every hint. Variables that share a name are told apart by a number.
func (f *Func) String() string {
	p := printer{names: map[*Var]string{}, uses: map[string]int{}}
	params := make([]string, len(f.Params))
	for n, param := range f.Params {
		params[n] = p.declare(param)
	}
	p.line("func %s(%s)", f.Name, strings.Join(params, ", "))
	p.block(f.Body)
	return p.String()
}

// Funcs is several functions, which are spelt with an empty line between them.
type Funcs []*Func

func (funcs Funcs) String() string {
	texts := make([]string, len(funcs))
	for n, f := range funcs {
		texts[n] = f.String()
	}
	return strings.Join(texts, "\n")
}

type printer struct {
	strings.Builder
	depth int
	names map[*Var]string
	uses  map[string]int
}

func (p *printer) line(format string, args ...any) {
	fmt.Fprintf(p, strings.Repeat("  ", p.depth)+format+"\n", args...)
}

func (p *printer) declare(v *Var) string {
	if p.names[v] = v.Name; p.uses[v.Name] > 0 {
		p.names[v] += fmt.Sprint("#", p.uses[v.Name]+1)
	}
	p.uses[v.Name]++
	switch {
	case v.Lanes > 0:
		return fmt.Sprintf("%s [%d]%v", p.names[v], v.Lanes, v.Elem)
	case v.Array:
		return fmt.Sprintf("%s []%v", p.names[v], v.Elem)
	}
	return fmt.Sprint(p.names[v], " ", v.Elem)
}

func (p *printer) block(block []Stmt) {
	p.depth++
	for _, s := range block {
		p.statement(s)
	}
	p.depth--
}

func (p *printer) statement(s Stmt) {
	switch s := s.(type) {
	case *Decl:
		if s.Init == nil {
			p.line("var %s", p.declare(s.Var))
		} else {
			p.line("var %[2]s = %[1]s", p.expr(s.Init), p.declare(s.Var))
		}
	case *Assign:
		p.line("%s = %s", p.expr(s.Var), p.expr(s.Value))
	case *Store:
		p.line("%s = %s", p.expr(&Load{s.Array, s.At}), p.expr(s.Value))
	case *If:
		p.line("if %s", p.expr(s.Cond))
		if p.block(s.Then); len(s.Else) > 0 {
			p.line("else")
			p.block(s.Else)
		}
	case *For:
		p.declare(s.Var)
		p.line("for %s from %s to %s%s", p.expr(s.Var), p.expr(s.Begin), p.expr(s.End), p.hints(s.Hints))
		p.block(s.Body)
	case *While:
		hint := ""
		if s.Blocks {
			hint = ", over blocks"
		}
		p.line("while %s%s%s", p.expr(s.Cond), hint, Directives{Unroll: s.Unroll})
		p.block(s.Body)
	case *Break:
		p.line("break")
	case *Return:
		p.line("return %s", p.expr(s.Value))
	case *Prefetch:
		p.line("prefetch %s of %s", p.expr(s.Count), p.expr(&Load{s.Array, s.At}))
	}
}

func (p *printer) hints(h Hints) (text string) {
	if h.Independent {
		text += ", independent"
	}
	if h.Reduces != nil {
		text += ", reducing " + p.names[h.Reduces]
	}
	if h.Limit != nil {
		text += ", over entries"
	}
	if h.NonTemporal != nil {
		text += ", non-temporal if " + p.expr(h.NonTemporal)
	}
	if h.Vector {
		text += ", vector"
	}
	if h.Overlaps {
		text += ", overlapping"
	}
	if h.Gathers {
		text += ", gathering"
	}
	return fmt.Sprint(text, h.Directives)
}

// String lists the directives, each after a comma.
func (d Directives) String() (text string) {
	if d.Unroll > 0 {
		text += fmt.Sprint(", unrolled by ", d.Unroll)
	}
	if d.Fusion != nil {
		text += ", fused into " + d.Fusion.Name
	}
	return text
}

// isInfix reports whether e is spelt with operators between its operands.
func isInfix(e Expr) bool {
	call, calls := e.(*Call)
	_, selects := e.(*Select)
	return selects || calls && call.Op.Symbol != "" && len(call.Args) == 2
}

func (p *printer) expr(e Expr) string {
	var parts []string
	for _, operand := range Operands(e) {
		text := p.expr(operand)
		if isInfix(e) && isInfix(operand) {
			text = "(" + text + ")"
		}
		parts = append(parts, text)
	}
	switch e := e.(type) {
	case *Var:
		return p.names[e]
	case *Load:
		return parts[0] + "[" + parts[1] + "]"
	case *Select:
		return parts[0] + " ? " + parts[1] + " : " + parts[2]
	case *Seek:
		return "seek(" + strings.Join(parts, ", ") + ")"
	case *Call:
		if BoundIn(e) != nil { // whose width is no matter
			return parts[0]
		} else if isInfix(e) {
			return parts[0] + " " + e.Op.Symbol + " " + parts[1]
		}
		return e.Op.Name + "(" + strings.Join(parts, ", ") + ")"
	}
	return e.(Const).String()
}
