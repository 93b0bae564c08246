package notation

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

var update = flag.Bool("update", false, "rewrite the table of built-ins in the reference")

const (
	referencePath = "../docs/notation.md"
	tableStart    = "<!-- built-ins: refresh with go test ./notation -update -->\n"
	tableEnd      = "<!-- end of built-ins -->\n"
)

func readReference(t *testing.T) string {
	page, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestReferenceListsTheBuiltins(t *testing.T) {
	before, rest, _ := strings.Cut(readReference(t), tableStart)
	table, after, found := strings.Cut(rest, tableEnd)
	switch want := builtinsTable(); {
	case !found:
		t.Fatal("the reference has lost the marks around its table")
	case *update:
		if err := os.WriteFile(referencePath, []byte(before+tableStart+want+tableEnd+after), 0o644); err != nil {
			t.Fatal(err)
		}
	case table != want:
		t.Error("the table of built-ins is out of date; run go test ./notation -update")
	}
}

func TestReferenceStatesTheLimits(t *testing.T) {
	for _, limit := range []string{
		fmt.Sprintf("| a program | %d KiB, with brackets %d deep |", maxBytes>>10, maxNesting),
		fmt.Sprintf("| a statement | %d operators and brackets, and %d indices |", maxOperators, tree.MaxVars),
		fmt.Sprintf("| a tensor | %d modes", storage.MaxOrder),
	} {
		if !strings.Contains(readReference(t), limit) {
			t.Errorf("the reference lacks %q", limit)
		}
	}
}

// builtinsTable has a row for each set of functions that are alike in every column.
func builtinsTable() string {
	var rows []string
	names := map[string][]string{}
	for _, op := range scalar.Builtins() {
		if op.IsCast() {
			continue
		}
		row := fmt.Sprintf("%d | %s | %s | %s | %s |\n", op.Arity, kindsOf(op), resultOf(op), identityOf(op), annihilatorsOf(op))
		if names[row] == nil {
			rows = append(rows, row)
		}
		name := "`" + op.Name + "`"
		if others := slices.Concat(op.Names()[1:], strings.Fields(strings.ReplaceAll(op.Symbol, "|", `\|`))); len(others) > 0 {
			name += " (`" + strings.Join(others, "`, `") + "`)"
		}
		names[row] = append(names[row], name)
	}
	table := "\n| functions | arguments | works in | result | identity | annihilators |\n|---|---|---|---|---|---|\n"
	for _, row := range rows {
		table += "| " + strings.Join(names[row], ", ") + " | " + row
	}
	return table + "\n"
}

// typesOf returns the widest type of each kind that op works in.
func typesOf(op *scalar.Op) []scalar.Type {
	return slices.DeleteFunc([]scalar.Type{scalar.Bool, scalar.Int64, scalar.Float64, scalar.Complex128},
		func(t scalar.Type) bool { return !op.Defined(t.Kind()) })
}

func kindsOf(op *scalar.Op) string {
	if op.Result(scalar.Bool) == scalar.Bool && !op.Defined(scalar.Signed) && op.Defined(scalar.Boolean) {
		return "any, as bool"
	}
	var kinds []string
	for _, t := range typesOf(op) {
		kinds = append(kinds, strings.TrimRight(t.String(), "0123456789"))
	}
	if len(kinds) == 4 {
		return "any"
	}
	return strings.Join(kinds, ", ")
}

func resultOf(op *scalar.Op) string {
	widest := slices.Max(typesOf(op))
	_, narrow, _ := op.Signature(scalar.Sized(widest.Kind(), 1))
	switch result := op.Result(widest); {
	case result == widest && narrow == result && result != scalar.Bool:
		return "double precision"
	case result == widest && result != scalar.Bool:
		return "that type"
	case result == scalar.Float64:
		return "its real type"
	default:
		return result.String()
	}
}

// sample returns the type for which an operator's special values are shown.
func sample(op *scalar.Op) scalar.Type {
	return slices.Max(slices.DeleteFunc(typesOf(op), func(t scalar.Type) bool { return t == scalar.Complex128 }))
}

func identityOf(op *scalar.Op) string {
	if identity, ok := op.Identity(sample(op)); ok {
		return identity.String()
	}
	return ""
}

func annihilatorsOf(op *scalar.Op) string {
	if op.Arity != 2 {
		return ""
	}
	params, _, _ := op.Signature(sample(op))
	var found []string
	for _, x := range []float64{0, 1, -1, math.Inf(1), math.Inf(-1), math.NaN()} {
		first, second := scalar.OfFloat(params[0], x), scalar.OfFloat(params[1], x)
		_, byFirst := op.Absorb([]scalar.Value{first, {}})
		_, bySecond := op.Absorb([]scalar.Value{{}, second})
		switch {
		case !scalar.Of(x).Fits(params[0]):
		case byFirst && bySecond:
			found = append(found, first.String())
		case byFirst:
			found = append(found, first.String()+"@0")
		case bySecond:
			found = append(found, second.String()+"@1")
		}
	}
	return strings.Join(found, ", ")
}
