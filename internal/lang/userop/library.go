package userop

import (
	"math"
	"strings"
	"sync"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// routine is a function that an operator may call.
type routine struct {
	op     *scalar.Op
	params []scalar.Type // nil if it takes floats and doubles alike
	result scalar.Type
}

func (r routine) call(args []ir.Expr) ir.Expr {
	common := scalar.Float64
	if t := usual(args[0].Type(), args[len(args)-1].Type()); t.IsInexact() {
		common = t
	}
	if r.params != nil {
		common = r.params[0]
	}
	params, _, _ := r.op.Signature(common)
	for n := range args {
		if r.params != nil {
			args[n] = ir.Cast(args[n], r.params[n])
		}
		args[n] = ir.Cast(args[n], params[n])
	}
	return ir.Cast(ir.Apply(r.op, args...), r.result)
}

// sharedNames are the functions that mean the same in math.h and in the notation.
const sharedNames = `sqrt cbrt exp exp2 expm1 log log2 log10 log1p pow hypot sin cos tan asin acos atan atan2
sinh cosh tanh asinh acosh atanh erf erfc floor ceil trunc rint fabs fmod fmin fmax copysign nextafter`

// library holds the functions of C's headers.
var library = sync.OnceValue(func() map[string]routine {
	table := map[string]routine{}
	for suffix, t := range map[string]scalar.Type{"": scalar.Float64, "f": scalar.Float32} {
		add := func(names string, op *scalar.Op, result scalar.Type, second scalar.Type) {
			for name := range strings.FieldsSeq(names) {
				table[name+suffix] = routine{op, []scalar.Type{t, second}[:op.Arity], result}
			}
		}
		for name := range strings.FieldsSeq(sharedNames) {
			add(name, scalar.Lookup(name), t, t)
		}
		for name, op := range scalar.MathLibrary {
			add(name, op, t, t)
		}
		add("nearbyint", scalar.Lookup("rint"), t, t)
		add("lrint llrint", scalar.Lookup("rint"), scalar.Int64, t)
		add("lround llround", scalar.MathLibrary["round"], scalar.Int64, t)
		add("ilogb", scalar.MathLibrary["logb"], scalar.Int32, t)
		add("ldexp scalbn", scalar.Ldexp, t, scalar.Int32)
		add("scalbln", scalar.Ldexp, t, scalar.Int64)
		table["fma"+suffix] = routine{scalar.FusedAdd, []scalar.Type{t, t, t}, t}
	}
	for name, op := range scalar.MathClasses {
		table[name] = routine{op: op, result: op.Result(scalar.Float64)}
	}
	for name, builtin := range map[string]string{
		"isnan": "isnan", "isinf": "isinf", "isfinite": "isfinite", "signbit": "signbit",
		"isless": "less", "islessequal": "less_equal", "isgreater": "greater", "isgreaterequal": "greater_equal",
	} {
		table[name] = routine{op: scalar.Lookup(builtin), result: scalar.Bool}
	}
	for name, t := range map[string]scalar.Type{"abs": scalar.Int32, "labs": scalar.Int64, "llabs": scalar.Int64} {
		table[name] = routine{scalar.Lookup("abs"), []scalar.Type{t}, t}
	}
	for _, t := range scalar.Types() {
		if t.IsInteger() {
			table[strings.ToUpper(t.String())+"_C"] = routine{scalar.Cast(t), []scalar.Type{t}, t}
		}
	}
	return table
})

// constants holds the constants of C's headers.
var constants = sync.OnceValue(func() map[string]scalar.Value {
	infinity := math.Inf(1)
	table := map[string]scalar.Value{
		"true": scalar.Of(true), "false": scalar.Of(false), "NAN": scalar.Of(float32(math.NaN())),
		"INFINITY": scalar.Of(float32(infinity)), "HUGE_VALF": scalar.Of(float32(infinity)), "HUGE_VAL": scalar.Of(infinity),
		"FLT_MAX": scalar.Of[float32](math.MaxFloat32), "FLT_MIN": scalar.Of[float32](0x1p-126), "FLT_EPSILON": scalar.Of[float32](0x1p-23),
	}
	for name, x := range map[string]float64{
		"M_E": math.E, "M_LOG2E": math.Log2E, "M_LOG10E": math.Log10E, "M_LN2": math.Ln2, "M_LN10": math.Ln10,
		"M_PI": math.Pi, "M_PI_2": math.Pi / 2, "M_PI_4": math.Pi / 4, "M_1_PI": 1 / math.Pi, "M_2_PI": 2 / math.Pi,
		"M_2_SQRTPI": 2 / math.SqrtPi, "M_SQRT2": math.Sqrt2, "M_SQRT1_2": 1 / math.Sqrt2,
		"DBL_MAX": math.MaxFloat64, "DBL_MIN": 0x1p-1022, "DBL_EPSILON": 0x1p-52,
	} {
		table[name] = scalar.Of(x)
	}
	for class, name := range strings.Fields("FP_NAN FP_INFINITE FP_ZERO FP_SUBNORMAL FP_NORMAL") {
		table[name] = scalar.Of(int32(class))
	}
	for stems, t := range map[string]scalar.Type{
		"INT8 SCHAR CHAR": scalar.Int8, "INT16 SHRT": scalar.Int16, "INT32 INT": scalar.Int32, "INT64 LONG LLONG INTMAX": scalar.Int64,
		"UINT8 UCHAR": scalar.Uint8, "UINT16 USHRT": scalar.Uint16, "UINT32 UINT": scalar.Uint32, "UINT64 ULONG ULLONG UINTMAX SIZE": scalar.Uint64,
	} {
		for stem := range strings.FieldsSeq(stems) {
			if table[stem+"_MAX"] = scalar.Greatest(t); t.Kind() == scalar.Signed {
				table[stem+"_MIN"] = scalar.Least(t)
			}
		}
	}
	return table
})
