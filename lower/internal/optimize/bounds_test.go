package optimize_test

import "testing"

func TestBoundsAreLoadedAnIterationAhead(t *testing.T) {
	adds(t, "early-bounds", matVec, "f=A:ds", `A2_next = A2_pos\[minimum\(i \+ 2, i_end\)\]`, `while A2_p_group < A2_end`)
	adds(t, "early-bounds", "y(j) = A(i[2:9],j) * x(i)", "f=A:ds", `A2_next = A2_pos`)
	adds(t, "early-bounds", "C(i,j) = B(i,j,k) * x(k)", "f=B:sss f=C:ds", `B3_next = B3_pos`)
	adds(t, "early-bounds", matMul, "f=A:ds", `A2_next\S* = A2_pos.*(\s+var .*)*\s+while \(+k_low`)         // ahead of a run of blocks
	adds(t, "early-bounds", matMul, "f=A:ds", `A2_next\S* = A2_pos.*(\s+var .*)*\s+var sum_j_low\S* \[2\]`) // and of a narrow one
	adds(t, "early-bounds", sum, "f=A:ds f=B:ds f=C:ds", `A2_next = `, `B2_next = `)
}

func TestEarlyBoundsDeclines(t *testing.T) {
	declines(t, "early-bounds", "y(i) = A(p(i),j) * x(j)", "f=A:ds", `A2_pos`)               // the fibers come in no order
	declines(t, "early-bounds", "y(i) = b(i) + sum[j](A(i+3,j) * x(j))", "f=A:ds", `A2_pos`) // the last rows do not exist
	declines(t, "early-bounds", "C(i,k) = B(i,k) + sum[j](A(i+3,j) * U(j,k))", "f=A:ds", `A2_pos`)
}
