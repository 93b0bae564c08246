package ir

import (
	"fmt"
	"hash/fnv"
)

// Fingerprint hashes a scalar function's structure, and that of the functions it
// calls. The names of functions and variables play no part.
func Fingerprint(f *Func) uint64 { return fingerprints{}.of(f) }

// fingerprints spares a function that has many callers being read as often.
type fingerprints map[*Func]uint64

func (known fingerprints) of(f *Func) uint64 {
	if sum, ok := known[f]; ok {
		return sum
	}
	hash, numbers := fnv.New64a(), map[*Var]int{}
	visit := func(e Expr) {
		switch e := e.(type) {
		case *Var:
			if numbers[e] == 0 {
				numbers[e] = len(numbers) + 1
			}
			fmt.Fprintln(hash, numbers[e], e.Elem)
		case Const:
			fmt.Fprintln(hash, e.Value)
		case *Call:
			if callee, ok := e.Op.Definition.(Definition); ok {
				fmt.Fprintln(hash, known.of(callee.Func()))
			} else {
				fmt.Fprintln(hash, e.Op.Name)
			}
		default:
			fmt.Fprintf(hash, "%T", e)
		}
	}
	for _, param := range f.Params {
		visit(param)
	}
	Walk(f.Body, func(s Stmt) {
		fmt.Fprintf(hash, "%T", s)
		if target := Target(s); target != nil {
			visit(*target)
		}
		for _, e := range Exprs(s) {
			Inspect(*e, visit)
		}
		for _, block := range Blocks(s) {
			fmt.Fprintln(hash, len(*block))
		}
	})
	known[f] = hash.Sum64()
	return known[f]
}
