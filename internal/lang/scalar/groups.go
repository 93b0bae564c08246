package scalar

// GroupSize is the number of terms that SumOfFirst takes.
const GroupSize = 4

// SumOfFirst adds up as many of its last four arguments as its first says, which may be none. It has no
// branch, and the others may be anything. The notation has no name for it.
var SumOfFirst = &Op{Name: "sum_of_first", Arity: 1 + GroupSize, variadic: sumOfFirst, rows: rows{Floating: {c: `#if defined(__GNUC__)
typedef $T pair __attribute__((vector_size(2 * sizeof a)));
pair count = {a, a}, low = {b, c}, high = {d, e};
typedef __typeof__(count < count) bits;
pair sums = (pair)((bits)low & ((pair){0, 1} < count)) + (pair)((bits)high & ((pair){2, 3} < count));
return sums[0] + sums[1];
#else
return ((a > 0 ? b : 0) + (a > 2 ? d : 0)) + ((a > 1 ? c : 0) + (a > 3 ? e : 0));
#endif`}}}

func sumOfFirst(args operands) Value {
	count, terms := args[0], args[1:]
	for n := range terms {
		if float64(n) >= count.Float() {
			terms[n] = Zero(count.Type)
		}
	}
	return Add.Eval(Add.Eval(terms[0], terms[2]), Add.Eval(terms[1], terms[3]))
}
