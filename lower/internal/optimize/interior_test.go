package optimize_test

import "testing"

const stencil = "C(i,j) = 4 * U(i,j) - U(i-1,j) - U(i,j-1) - U(i,j+2)"

func TestAnInteriorTestsNoEdges(t *testing.T) {
	adds(t, "interior", stencil, "", `for j\S* from j_inside to j_outside, independent[^\n]*\n *C_vals[^?\n]*\n`, `j_outside index = U1_has \?`)
	adds(t, "interior", "s = sum[i](absolute(x(i+1) - x(i)))", "", `from i_inside to i_outside, reducing`)
	adds(t, "interior", "y(i) = x(i) + x(i+extent(x,0)-3)", "", `from i_inside to i_outside`)
}

func TestInteriorDeclines(t *testing.T) {
	declines(t, "interior", "y(i) = x(i) + x(2*i)", "", `x1_has`)  // it does not step with the loop
	declines(t, "interior", "y(i) = x(i) + x(p(i))", "", `x1_has`) // nor does a stored coordinate
	declines(t, "interior", "C(i,j) = U(i,j) + U(i-1,j)", "", `U1_has`)
}
