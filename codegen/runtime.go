package codegen

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
)

// The fixed C of a written file.
var (
	//go:embed runtime/common.h
	commonDeclarations string
	//go:embed runtime/driver.c
	plainRuntime string
	//go:embed runtime/structure.c
	structureRuntime string
	//go:embed runtime/compatible.c
	compatibleRuntime string
	//go:embed runtime/tensor.c
	tensorConstructors string
)

// driverRuntime is the two as one, with one opening paragraph.
var driverRuntime = plainRuntime + structureRuntime[strings.Index(structureRuntime, "\n\n")+1:]

var runtimeName = regexp.MustCompile(`\b(taco|TACO)_\w+`)

// own puts the file's prefix into the runtime's names, so that one translation unit
// can include several files. TACO's type and the macros are the same in all.
func (f *file) own(text string) string {
	return runtimeName.ReplaceAllStringFunc(text, func(name string) string {
		stem, lower := strings.CutPrefix(name, "taco_")
		if !lower || name == "taco_tensor_t" {
			return name
		}
		return f.private(stem)
	})
}

// private returns the name of a helper or of a part of the runtime.
func (f *file) private(stem string) string { return "taco_" + f.prefix + stem }

// reached returns the definitions of a runtime that code uses, directly or not. C
// defines a name before its uses, so one pass from the end finds them all.
func (f *file) reached(runtime, code string, definedEarlier ...string) string {
	definitions := strings.Split(strings.TrimSpace(f.own(runtime)), "\n\n")[1:]
	home := map[string]int{}
	for n, definition := range slices.Backward(definitions) {
		for _, name := range runtimeName.FindAllString(definition, -1) {
			home[name] = n
		}
	}
	for _, name := range runtimeName.FindAllString(f.own(strings.Join(definedEarlier, " ")), -1) {
		delete(home, name)
	}
	used := make([]bool, len(definitions))
	use := func(text string) {
		for _, name := range runtimeName.FindAllString(text, -1) {
			if n, ok := home[name]; ok {
				used[n] = true
			}
		}
	}
	use(code)
	var text string
	for n, definition := range slices.Backward(definitions) {
		if used[n] {
			use(definition)
			text = "\n" + definition + "\n" + text
		}
	}
	return text
}
