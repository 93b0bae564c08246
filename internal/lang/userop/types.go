package userop

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file holds C's types and its rules for them. They are the same on every
// platform: a char is signed, an int has 32 bits and a long has 64.

// typedefs holds the types that C's headers name.
var typedefs = sync.OnceValue(func() map[string]scalar.Type {
	table := map[string]scalar.Type{"bool": scalar.Bool, "size_t": scalar.Uint64, "intmax_t": scalar.Int64, "uintmax_t": scalar.Uint64}
	for _, t := range scalar.Types() {
		if t.IsInteger() {
			table[t.C()] = t
			table[strings.Replace(t.C(), "int", "int_least", 1)] = t
			table[strings.Replace(t.C(), "int", "int_fast", 1)] = t
		}
	}
	return table
})

// keywordTypes holds the types that keywords spell, in alphabetical order and without a sign.
var keywordTypes = map[string]scalar.Type{
	"_Bool": scalar.Bool, "float": scalar.Float32, "double": scalar.Float64, "char": scalar.Int8,
	"short": scalar.Int16, "int short": scalar.Int16, "int": scalar.Int32,
	"long": scalar.Int64, "int long": scalar.Int64, "long long": scalar.Int64, "int long long": scalar.Int64,
}

func isSign(word string) bool { return word == "signed" || word == "unsigned" }

func isTypeWord(word string) bool {
	return keywordTypes[word] != 0 || typedefs()[word] != 0 || isSign(word) || word == "void"
}

// typeOf returns the type that a list of specifiers spells, or 0.
func typeOf(words []string) scalar.Type {
	words = slices.DeleteFunc(slices.Sorted(slices.Values(words)), func(word string) bool { return !isTypeWord(word) })
	sign := slices.IndexFunc(words, isSign)
	if sign < 0 {
		spelling := strings.Join(words, " ")
		return cmp.Or(keywordTypes[spelling], typedefs()[spelling])
	}
	unsigned := words[sign] == "unsigned"
	switch t := keywordTypes[cmp.Or(strings.Join(slices.Delete(words, sign, sign+1), " "), "int")]; {
	case t.Kind() != scalar.Signed:
		return 0
	case unsigned:
		return scalar.Sized(scalar.Unsigned, t.Size())
	default:
		return t
	}
}

// promoted applies the integer promotions. A comparison is kept as a bool, which
// behaves as C's int does, since this is the first thing that happens to it.
func promoted(t scalar.Type) scalar.Type {
	if t.Size() < scalar.Int32.Size() {
		return scalar.Int32
	}
	return t
}

// usual returns the type to which the usual arithmetic conversions bring a and b.
func usual(a, b scalar.Type) scalar.Type {
	switch a, b = promoted(a), promoted(b); {
	case a.IsInexact() != b.IsInexact(), a.Size() == b.Size():
		return max(a, b) // the float, or else the unsigned
	case a.Size() > b.Size():
		return a
	}
	return b
}

func constant(v scalar.Value) ir.Expr { return ir.Const{Value: v} }

var (
	integerLiteral = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(0x[\da-f]+|0b[01]+|\d+)(u?l?l?|ll?u)$`) })
	floatLiteral   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(0x[\da-f.]+p[-+]?\d+|\d*\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+)(f?)$`)
	})
)

// literal returns the value of a number, in the type that C gives it.
func literal(text string) (scalar.Value, error) {
	if parts := integerLiteral().FindStringSubmatch(strings.ToLower(text)); parts != nil {
		if n, err := strconv.ParseUint(parts[1], 0, 64); err == nil {
			return scalar.Of(n).Convert(integerType(n, text[0] != '0', parts[2])), nil
		}
	}
	if parts := floatLiteral().FindStringSubmatch(strings.ToLower(text)); parts != nil {
		t := scalar.Float64
		if parts[2] == "f" {
			t = scalar.Float32
		}
		if x, err := strconv.ParseFloat(parts[1], 8*t.Size()); err == nil || errors.Is(err, strconv.ErrRange) {
			return scalar.OfFloat(t, x), nil
		}
	}
	return scalar.Value{}, fmt.Errorf("%s is not an integer of up to 64 bits, a float or a double", text)
}

// integerType returns the first type that holds n, of those that its spelling allows.
func integerType(n uint64, decimal bool, suffix string) scalar.Type {
	unsigned, long := strings.Contains(suffix, "u"), strings.Contains(suffix, "l")
	for _, t := range []scalar.Type{scalar.Int32, scalar.Uint32, scalar.Int64} {
		allowed := (t.Kind() == scalar.Unsigned) == unsigned || t.Kind() == scalar.Unsigned && !decimal
		if allowed && (!long || t.Size() == 8) && n <= scalar.Greatest(t).Uint() {
			return t
		}
	}
	return scalar.Uint64
}
