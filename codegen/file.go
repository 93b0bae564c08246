package codegen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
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
	texts     map[string]string // of an anonymous file's functions, with the name that each has
}

func newFile(anonymous bool, prefix string) *file {
	return &file{anonymous: anonymous, prefix: prefix, headers: map[string]bool{"stdint.h": true},
		globals: map[string]bool{}, functions: map[*ir.Func]string{}, texts: map[string]string{}}
}

func (f *file) String() string { return f.includes() + f.helpers.String() + f.code.String() }

func (f *file) includes() string {
	var text strings.Builder
	for _, header := range slices.Sorted(maps.Keys(f.headers)) {
		fmt.Fprintf(&text, "#include <%s>\n", header)
	}
	return text.String()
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
	if f.anonymous {
		f.functions[fn] = f.numbered(fn, linkage)
		return f.functions[fn]
	}
	hint := f.prefix + identifier(fn.Name)
	if fn.Result != 0 {
		hint = f.prefix + identifier("op_"+fn.Name) // the C library may have the bare name
	}
	name := unused(hint, func(name string) bool { return f.globals[name] })
	f.functions[fn], f.globals[name] = name, true
	f.code.WriteString("\n" + f.definition(fn, linkage, name))
	return name
}

// numbered prints fn under the next number, unless an earlier function has the same text.
func (f *file) numbered(fn *ir.Func, linkage string) (name string) {
	const stem = "function"
	text := f.definition(fn, linkage, stem)
	if f.texts[text] == "" {
		f.texts[text] = fmt.Sprint(stem, len(f.texts))
		f.code.WriteString("\n" + strings.Replace(text, stem, f.texts[text], 1))
	}
	return f.texts[text]
}

func (f *file) definition(fn *ir.Func, linkage, name string) string {
	p := printer{file: f, names: map[*ir.Var]string{}, taken: map[string]bool{}}
	p.function(fn, linkage, name)
	return p.text.String()
}

// helperComments explains the helpers whose names do not, by the first word of each.
var helperComments = map[string]string{
	"gallop":   "Searches on from p, where the coordinate is too small, in steps that double.",
	"seek":     "Returns the first position in [p, end) whose coordinate is at least target, or end.",
	"pick":     "Returns first ? a : b without a branch, which would be hard to predict.",
	"make":     "Joins two parts. re + im * I would turn an infinite part into NaN.",
	"prefetch": "Asks early for memory from array[at] on. It need not exist.",
	"differs":  "Returns a != b, taking NaN to equal NaN.",
}

// helper defines a small function once, and returns its name. signature has %s
// where the name goes.
func (f *file) helper(stem, signature, body string) string {
	name := f.private(stem)
	if !f.globals[name] {
		f.globals[name] = true
		var text strings.Builder
		for line := range strings.Lines(body + "\n") {
			if line[0] != '#' {
				line = "  " + line
			}
			text.WriteString(folded(line))
		}
		f.helpers.WriteString("\n")
		if kind, _, _ := strings.Cut(stem, "_"); !f.anonymous {
			f.helpers.WriteString(commented(helperComments[kind]))
		}
		fmt.Fprintf(&f.helpers, "static "+signature+" {\n%s}\n", name, text.String())
	}
	return name
}
