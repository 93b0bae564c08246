package codegen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/scalar"
)

// file collects one C file: its headers, its helpers and its functions.
type file struct {
	anonymous bool // name everything by number
	prefix    string
	headers   map[string]bool
	helpers   strings.Builder
	code      strings.Builder
	globals   map[string]bool
	functions map[*ir.Func]string
}

func newFile(anonymous bool, prefix string) *file {
	return &file{anonymous: anonymous, prefix: prefix, headers: map[string]bool{"stdint.h": true},
		globals: map[string]bool{}, functions: map[*ir.Func]string{}}
}

func (f *file) String() string {
	var text strings.Builder
	for _, header := range slices.Sorted(maps.Keys(f.headers)) {
		fmt.Fprintf(&text, "#include <%s>\n", header)
	}
	return text.String() + f.helpers.String() + f.code.String()
}

// typeName spells t, and includes the header that it needs.
func (f *file) typeName(t scalar.Type) string {
	switch t.Kind() {
	case scalar.Boolean:
		f.headers["stdbool.h"] = true
	case scalar.Complex:
		f.headers["complex.h"] = true
	}
	return t.C()
}

// function prints fn, unless it is printed already, and returns its name.
func (f *file) function(fn *ir.Func, linkage string) string {
	if name, done := f.functions[fn]; done {
		return name
	}
	// Callees come first, and must have their names before any local can take one.
	ir.WalkExprs(fn.Body, func(e ir.Expr) {
		if call, ok := e.(*ir.Call); ok && call.Op.Definition != nil {
			f.function(call.Op.Definition.(ir.Definition).Func(), "static inline ")
		}
	})
	hint := f.prefix + fn.Name
	switch {
	case f.anonymous:
		hint = fmt.Sprint("function", len(f.functions))
	case fn.Result != 0:
		hint = f.prefix + "op_" + fn.Name // the C library may have the bare name
	}
	name := unused(identifier(hint), func(name string) bool { return f.globals[name] })
	f.functions[fn], f.globals[name] = name, true
	p := printer{file: f, names: map[*ir.Var]string{}, taken: map[string]bool{}}
	p.function(fn, linkage, name)
	f.code.WriteString("\n" + p.text.String())
	return name
}

// helper defines a small function once, and returns its name. signature has %s
// where the name goes.
func (f *file) helper(stem, signature, body string) string {
	name := "taco_" + stem
	if !f.globals[name] {
		f.globals[name] = true
		var text strings.Builder
		for line := range strings.Lines(body + "\n") {
			if line[0] != '#' {
				text.WriteString("  ")
			}
			text.WriteString(line)
		}
		fmt.Fprintf(&f.helpers, "\nstatic "+signature+" {\n%s}\n", name, text.String())
	}
	return name
}
