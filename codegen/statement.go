package codegen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// printer prints one function.
type printer struct {
	*file
	text   strings.Builder
	indent int
	names  map[*ir.Var]string
	taken  map[string]bool // the names in scope
	stream string          // the name of the function's own, if it has one
	vector vectorLoop
}

func (p *printer) line(format string, args ...any) {
	text := strings.Repeat("  ", p.indent) + fmt.Sprintf(format, args...)
	if !p.anonymous {
		text = folded(text)
	}
	p.text.WriteString(text + "\n")
}

// declare gives v a name that hides no other.
func (p *printer) declare(v *ir.Var) string {
	if p.anonymous {
		p.names[v] = fmt.Sprint("v", len(p.names))
	} else {
		p.names[v] = unused(identifier(v.Name), func(name string) bool { return p.taken[name] || p.globals[name] })
	}
	p.taken[p.names[v]] = true
	return p.names[v]
}

func (p *printer) function(fn *ir.Func, linkage, name string) {
	written, used := usage(fn.Body)
	params := make([]string, len(fn.Params))
	for n, param := range fn.Params {
		switch params[n] = p.typeName(param.Elem) + " "; {
		case param.Array && written[param]:
			params[n] += "*restrict "
		case param.Array:
			params[n] = "const " + params[n] + "*restrict "
		}
		params[n] += p.declare(param)
	}
	result := "void"
	if fn.Result != 0 {
		result = p.typeName(fn.Result)
	}
	if !p.anonymous {
		p.text.WriteString(commented(fn.Comment))
	}
	p.text.WriteString(wrapped(linkage+result+" "+name, params) + " {\n")
	for _, param := range fn.Params {
		if !used[param] && !param.Array {
			p.line("  (void)%s;", p.names[param])
		}
	}
	p.openStream(fn.Body)
	p.block(fn.Body)
	p.closeStream()
	p.line("}")
}

func (p *printer) block(block []ir.Stmt) {
	p.indent++
	for _, s := range block {
		p.statement(s)
	}
	p.indent--
	for _, s := range block {
		if decl, ok := s.(*ir.Decl); ok {
			delete(p.taken, p.names[decl.Var])
		}
	}
}

func (p *printer) statement(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Decl:
		if s.Var.Lanes > 0 {
			p.line("%s %s[%d];", p.typeName(s.Var.Elem), p.declare(s.Var), s.Var.Lanes)
		} else {
			value := p.converted(s.Init)
			p.line("%s %s = %s;", p.typeName(s.Var.Elem), p.declare(s.Var), value)
		}
	case *ir.Assign:
		p.line("%s;", p.assignment(s.Var, s.Value))
	case *ir.Store:
		p.line("%s;", p.assignment(&ir.Load{Array: s.Array, At: s.At}, s.Value))
	case *ir.If:
		p.conditional("if", s)
	case *ir.For:
		p.counted(s)
	case *ir.While:
		p.line("while (%s) {", p.expr(s.Cond, lowest))
		p.block(s.Body)
		p.line("}")
	case *ir.Break:
		p.line("break;")
	case *ir.Return:
		p.line("return %s;", p.converted(s.Value))
	case *ir.Prefetch:
		p.prefetch(s)
	}
}

// prefetch asks for each line by itself where their number is fixed, which compiles sooner than a loop does.
func (p *printer) prefetch(s *ir.Prefetch) {
	array := p.names[s.Array]
	count, fixed := s.Count.(ir.Const)
	perLine := int64(s.Line / s.Array.Elem.Size())
	if !fixed || !p.anonymous && count.Int() > perLine {
		p.line("%s(%s, %s, %s, sizeof *%[2]s);", p.rangePrefetcher(s.Line), array, p.converted(s.At), p.converted(s.Count))
		return
	}
	for at := int64(0); at < count.Int(); at += perLine {
		p.line("%s(%s, %s, sizeof *%[2]s);", p.prefetcher(), array, p.converted(ir.Add(s.At, ir.Int(at))))
	}
}

func (p *printer) conditional(keyword string, s *ir.If) {
	cond := p.expr(s.Cond, lowest)
	if p.anonymous && s.Aside {
		cond = p.seldom(cond)
	}
	p.line("%s (%s) {", keyword, cond)
	if p.anonymous && s.Aside && slices.ContainsFunc(s.Then, func(inner ir.Stmt) bool { _, assigns := inner.(*ir.Assign); return assigns }) { // gcc would turn it into moves that each wait for the last
		p.line("  TACO_STAY_A_BRANCH;")
	}
	p.block(s.Then)
	if len(s.Else) == 1 {
		if chained, ok := s.Else[0].(*ir.If); ok {
			p.conditional("} else if", chained)
			return
		}
	}
	if len(s.Else) > 0 {
		p.line("} else {")
		p.block(s.Else)
	}
	p.line("}")
}

func (p *printer) counted(s *ir.For) {
	if p.streamed(s) || p.inVectors(s) {
		return
	}
	if s.Vector {
		p.line("%s", p.vectorHint(max(s.Vectors, 2)))
	}
	begin, end := p.converted(s.Begin), p.expr(s.End, precedences["<"]+1)
	head := fmt.Sprintf("for (int64_t %s = %s; %[1]s < %[3]s; %[1]s++)", p.declare(s.Var), begin, end)
	if needsNoBraces(s.Body) {
		p.line("%s", head)
		p.block(s.Body)
	} else {
		p.line("%s {", head)
		p.block(s.Body)
		p.line("}")
	}
	delete(p.taken, p.names[s.Var])
}

func needsNoBraces(body []ir.Stmt) bool {
	if len(body) != 1 {
		return false
	}
	_, declares := body[0].(*ir.Decl)
	return !declares && ir.Blocks(body[0]) == nil
}

// assignment uses C's compound forms where they fit.
func (p *printer) assignment(target, value ir.Expr) string {
	left := p.expr(target, lowest)
	call, ok := value.(*ir.Call)
	if !ok || len(call.Args) != 2 || call.Op.Definition != nil || !ir.Equal(call.Args[0], target) {
		return left + " = " + p.converted(value)
	}
	switch operator := cmp.Or(wrappingOperator(call), call.Op.Spell(target.Type()).Operator); {
	case call.Op == scalar.Add && call.Args[1] == ir.Int(1):
		return left + "++"
	case operator == "", call.Type() == scalar.Bool && len(operator) > 1, precedences[operator] == precedences["<"]:
		return left + " = " + p.converted(value)
	case target.Type() == scalar.Index:
		return left + " " + operator + "= " + p.converted(call.Args[1])
	default:
		return left + " " + operator + "= " + p.expr(call.Args[1], lowest)
	}
}
