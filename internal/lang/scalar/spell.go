package scalar

import (
	"fmt"
	"strconv"
	"strings"
)

// Spelling is how C writes an operator. Exactly one field is set.
type Spelling struct {
	Operator string // a prefix or infix operator, or a cast such as "(double)"
	Function string // a function of the C library
	// Body is the body of a helper whose parameters are a and b. In it,
	// ComplexMaker stands for a function that joins two parts into a complex.
	Body string
}

// ComplexMaker is the placeholder that Spelling.Body describes.
const ComplexMaker = "$complex"

// Spell returns a built-in's spelling for arguments of type t. In the tables, $T
// is the type, $U an unsigned type in which its arithmetic wraps, $R the type of
// its parts, $BITS its width, $f the suffix of libm's float functions, and $re
// and $im take a complex apart.
func (op *Op) Spell(t Type) Spelling {
	c := op.rows[t.Kind()].c
	if op.IsCast() {
		c = spellCast(t, op.target)
	}
	if strings.Contains(c, "$") {
		suffix := ""
		if t.Real() == Float32 {
			suffix = "f"
		}
		c = strings.NewReplacer("$T", t.C(), "$U", Sized(Unsigned, max(t.Size(), 4)).C(), "$R", t.Real().C(),
			"$BITS", strconv.Itoa(8*t.Size()), "$f", suffix, "$re", "creal"+suffix, "$im", "cimag"+suffix).Replace(c)
	}
	switch {
	case strings.Contains(c, ";"):
		return Spelling{Body: c}
	case 'a' <= c[0] && c[0] <= 'z':
		return Spelling{Function: c}
	}
	return Spelling{Operator: c}
}

// spellCast saturates from a float to an integer, where C's cast is undefined.
func spellCast(from, to Type) string {
	if !from.IsInexact() || !to.IsInteger() {
		return "(" + to.C() + ")"
	}
	limit := strings.ToUpper(strings.TrimSuffix(to.C(), "_t"))
	least := limit + "_MIN"
	if to.Kind() == Unsigned {
		least = "0"
	}
	return fmt.Sprintf("$R x = ($R)a;\nreturn isnan(x) ? 0 : x <= ($R)%[1]s ? %[1]s : x >= ($R)%[2]s ? %[2]s : (%[3]s)x;",
		least, limit+"_MAX", to.C())
}
