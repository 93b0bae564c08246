package codegen

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// suffix tells the instances of a helper apart.
func suffix(t scalar.Type) string {
	if t == scalar.Index {
		return ""
	}
	return "_" + t.String()
}

// What a helper's body may take from a header, and what only looks so.
var (
	callsOrMacros = regexp.MustCompile(`\w\(|[A-Z]`)
	builtIns      = regexp.MustCompile(`\b(__\w+|defined|sizeof|vector_size)\b`)
)

// builtin defines the helper of a built-in that C has no operator or function for.
func (f *file) builtin(op *scalar.Op, t scalar.Type, body string) string {
	params, result, _ := op.Signature(t)
	var declarations []string
	for n, param := range params {
		declarations = append(declarations, f.typeName(param)+" "+string(rune('a'+n)))
	}
	if strings.Contains(body, scalar.ComplexMaker) {
		body = strings.ReplaceAll(body, scalar.ComplexMaker, f.complexMaker(t))
	}
	if t.IsInexact() && callsOrMacros.MatchString(builtIns.ReplaceAllString(body, "")) { // reading the header takes a fifth of a small compile
		f.headers["math.h"] = true
	}
	stem := op.Name
	if op == scalar.Minimum || op == scalar.Maximum {
		stem = stem[:3]
	} else if op.IsCast() {
		stem += "_from"
	}
	return f.helper(stem+suffix(t), "inline "+f.typeName(result)+" %s("+strings.Join(declarations, ", ")+")", body)
}

// complexMaker joins two parts. C99's re + im*I would turn an infinite part into NaN.
func (f *file) complexMaker(t scalar.Type) string {
	part := t.Real().C()
	return f.helper("make"+suffix(t), fmt.Sprintf("inline %s %%s(%s re, %[2]s im)", f.typeName(t), part),
		fmt.Sprintf("union { %s parts[2]; %s whole; } z = {{re, im}};\nreturn z.whole;", part, t.C()))
}

// picker selects by masking bits, which compilers do not turn back into a branch. t must
// fit in 64 bits.
func (f *file) picker(t scalar.Type) string {
	f.headers["stdbool.h"] = true
	name, bits := f.typeName(t), scalar.Sized(scalar.Unsigned, t.Size()).C()
	body := fmt.Sprintf("union { %s value; %s bits; } x = {a}, y = {b};\nx.bits = (%[2]s)(y.bits ^ ((x.bits ^ y.bits) & -(uint64_t)first));\nreturn x.value;", name, bits)
	return f.helper("pick"+suffix(t), fmt.Sprintf("inline %s %%s(bool first, %[1]s a, %[1]s b)", name), body)
}

// seeker keeps the common case, in which nothing moves, apart from the search.
func (f *file) seeker(t scalar.Type) string {
	params := "(const " + t.C() + " *crd, int64_t p, int64_t end, int64_t target)"
	gallop := f.helper("gallop"+suffix(t), "int64_t %s"+params, `int64_t step = 1;
for (; step < end - p && crd[p + step] < target; step *= 2) p += step;
if (step > end - p) step = end - p;
while (step > 1) {
  int64_t half = step / 2;
  p += crd[p + half] < target ? half : 0;
  step -= half;
}
return p + 1;`)
	return f.helper("seek"+suffix(t), "inline int64_t %s"+params, "return p < end && crd[p] < target ? "+gallop+"(crd, p, end, target) : p;")
}

// prefetcher computes addresses as integers, since they may lie outside the array.
func (f *file) prefetcher() string {
	return f.helper("prefetch", "inline void %s(const void *array, int64_t at, int64_t size)", `#if defined(__GNUC__)
__builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)(at * size)));
#endif`)
}

func (f *file) rangePrefetcher(line int) string {
	return f.helper("prefetch_range", "inline void %s(const void *array, int64_t at, int64_t count, int64_t size)",
		fmt.Sprintf("for (int64_t byte = 0; byte < count * size; byte += %d)\n  %s(array, at * size + byte, 1);", line, f.prefetcher()))
}

// define adds the text that defines a macro or a type, unless it has.
func (f *file) define(name, text string) {
	if !f.globals[name] {
		f.globals[name] = true
		f.helpers.WriteString(text)
	}
}

// vectorHint marks a loop of a few lanes. gcc would unroll it whole before it
// vectorises, and then often leave it scalar; clang does better left alone.
func (f *file) vectorHint(vectors int) string {
	const name = "TACO_LANES"
	f.define(name, `
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define TACO_PRAGMA(text) _Pragma(#text)
#define TACO_LANES(vectors) TACO_PRAGMA(GCC unroll vectors)
#else
#define TACO_LANES(vectors)
#endif
`)
	return fmt.Sprintf("%s(%d)", name, vectors)
}

// seldom marks a condition whose branch should lie out of line.
func (f *file) seldom(cond string) string {
	f.define("TACO_SELDOM", `
#if defined(__GNUC__)
#define TACO_SELDOM(holds) __builtin_expect(holds, 0)
#define TACO_STAY_A_BRANCH __asm__("")
#else
#define TACO_SELDOM(holds) (holds)
#define TACO_STAY_A_BRANCH
#endif
`)
	return "TACO_SELDOM(" + cond + ")"
}
