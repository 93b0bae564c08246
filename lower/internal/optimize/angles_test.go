package optimize_test

import "testing"

func TestDenseLoopsTameTheirAngles(t *testing.T) {
	adds(t, "tame-angles", "y(i) = sin(2 * x(i)) + cos(x(i))", "", `tame_sin`, `tame_cos`, `if wild == 0`)
	adds(t, "tame-angles", "C(i,j) = tan(A(i,j))", "f=A:ds f=C:ds", `tame_tan`)
}

func TestTameAnglesDeclines(t *testing.T) {
	declines(t, "tame-angles", "y(i) = sin(A(i,j) * x(j))", "f=A:ds", `sin\(`)              // the angle takes a loop
	declines(t, "tame-angles", "y(i) = where(x(i) > 0, sin(x(i)), cos(x(i)))", "", `sin\(`) // or may not be needed
}
