// Package ctest lets tests call scalar operators as compiled C, through the same
// printer, flags and loader as a kernel, and with every warning an error.
package ctest

import (
	"errors"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/taco-go/taco/codegen"
	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/loader"
)

// Instance is an operator for arguments that promote to Type.
type Instance struct {
	Op   *scalar.Op
	Type scalar.Type
}

// Func is a compiled function. It is not safe for concurrent use.
type Func func(args ...scalar.Value) scalar.Value

// Unit returns C in which each instance has an entry that applies it once.
func Unit(instances ...Instance) string {
	var p plan.Plan
	for n, instance := range instances {
		params, result, _ := instance.Op.Signature(instance.Type)
		out := &ir.Var{Name: "out", Elem: result, Array: true}
		kernel, call := &ir.Func{Name: "apply", Params: []*ir.Var{out}}, &ir.Call{Op: instance.Op}
		for _, elem := range params {
			param := &ir.Var{Name: "x", Elem: elem}
			kernel.Params, call.Args = append(kernel.Params, param), append(call.Args, param)
		}
		kernel.Body = []ir.Stmt{&ir.Store{Array: out, At: ir.Int(0), Value: call}}
		p.Calls = append(p.Calls, &plan.Call{Number: n, Func: kernel})
	}
	return codegen.Unit(&p)
}

// Compile builds the instances as one library.
func Compile(t testing.TB, instances ...Instance) []Func {
	t.Helper()
	library := Load(t, Unit(instances...), "-Wall", "-Wextra", "-Werror")
	functions := make([]Func, len(instances))
	for n, instance := range instances {
		_, result, _ := instance.Op.Signature(instance.Type)
		functions[n] = Entry(t, library, codegen.Entry(&plan.Call{Number: n}), result)
	}
	return functions
}

// Load builds and loads C with the compiler and the flags that the environment names.
// It skips the test if there is no compiler.
func Load(t testing.TB, source string, flags ...string) *loader.Library {
	t.Helper()
	command := os.Getenv("TACO_CC")
	if command == "" {
		command = "cc"
	}
	compiler, err := loader.Find(command, append(flags, strings.Fields(os.Getenv("TACO_CFLAGS"))...))
	if errors.Is(err, loader.ErrNoCompiler) {
		t.Skip(err)
	}
	check(t, err)
	image, err := compiler.Compile(t.Context(), source)
	check(t, err)
	library, err := loader.Open(image)
	check(t, err)
	t.Cleanup(func() { check(t, library.Close()) })
	return library
}

// Entry returns a function that follows codegen.Entry's convention, and whose one
// array is the place for its result.
func Entry(t testing.TB, library *loader.Library, name string, result scalar.Type) Func {
	t.Helper()
	const mostArguments = 16
	function, err := library.Lookup(name)
	check(t, err)
	out, scalars := unsafe.Pointer(new(complex128)), new([mostArguments]complex128)
	pointers := loader.NewArgs(unsafe.Pointer(new(out)), unsafe.Pointer(scalars))
	return func(args ...scalar.Value) scalar.Value {
		for n, arg := range args {
			arg.Store(unsafe.Pointer(&scalars[n]))
		}
		function.Call(pointers)
		return scalar.Load(result, out)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
