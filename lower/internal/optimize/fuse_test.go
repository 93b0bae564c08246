package optimize_test

import "testing"

func TestFuseJoinsLoops(t *testing.T) {
	adds(t, "fuse", sum, "s=fuse(i,j,f)", `for f from 0 to \(i_end - i_begin\) \* width`)
	adds(t, "fuse", matVec, "f=A:ds s=fuse(i,j,f)", `for f from A2_pos\[i_begin\] to A2_pos\[i_end\]`)
	removes(t, "fuse", matVec, "f=A:ds s=fuse(i,j,f)", `for i from`)
}

func TestAFusedLoopStoresOnceARow(t *testing.T) {
	for _, format := range []string{"ds", "ss"} {
		adds(t, "fuse", matVec, "f=A:"+format+" s=fuse(i,j,f),pos(f,fp,A),split(fp,f0,f1,16)", `row = row \+`, `y_vals\[.*\] = row`)
	}
}

func TestFuseJoinsThreeLoopsAndCutsThem(t *testing.T) {
	const program, settings = "C(i,j,k) = A(i,j,k) + B(i,j,k)", "s=fuse(i,j,f),fuse(f,k,g),split(g,g0,g1,16),unroll(g1,4)"
	adds(t, "fuse", program, settings, `for g0 from 0`, `for g1 from g1_from to g1_to, unrolled by 4`)
	removes(t, "fuse", program, settings, `for i from`, `for j from`, `for k from`)
}

func TestFuseDeclines(t *testing.T) {
	declines(t, "fuse", sum, "", `(?s)for i from.*for j from`)
	declines(t, "fuse", sum, "f=A:ds f=B:ds f=C:dd s=fuse(i,j,f)", `fused into f`) // the inner loop is a merge
}
