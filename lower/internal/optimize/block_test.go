package optimize_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/testkit/testplan"
	"github.com/taco-go/taco/lower/internal/optimize"
)

func TestIndependentLoopsAreBlocked(t *testing.T) {
	adds(t, "block", matMul, "f=A:ds", `var sum_j_low \[16\]float64`, `var sum_j_high#\d \[1\]float64`, `prefetch 16 of B_vals`, `(?s)\n  if k_extent >= 13\n    for i from.*if k_extent >= 9\n +for i\S* from.*if k_extent == 1\n`)
	for _, c := range [][2]string{
		{matMul, "f=A:ss f=C:sd"}, {"C(i,k) = A(i,j) * B(j,k+1)", "f=A:ds d=k:8"}, {"C(i,k) = (A(i,j) + E(i,j)) * B(j,k)", "f=A:ds f=E:ds"},
	} {
		adds(t, "block", c[0], c[1], `var sum_j_low \[16\]float64`)
	}
}

func TestHalvesOfWholeVectorsMayBypassTheCaches(t *testing.T) {
	adds(t, "block", sum, "", `to 16, non-temporal[^\n]*vector\n[^\n]*j_low[^\n]*\n[^\n]*to 16, non-temporal[^\n]*overlapping\n[^\n]*j_high`)
	for _, settings := range []string{"t=A:int16 t=B:int16", "t=C:bool"} {
		if _, after := around(t, "block", sum, settings); strings.Contains(after, "non-temporal") {
			t.Errorf("narrow elements cannot be realigned in\n%s", after)
		}
	}
}

func TestBothHalvesAreStreamedOrNeither(t *testing.T) {
	kernel := testplan.Emitted(t, sum, "")[0]
	optimize.Apply("block", kernel)
	if err := ir.Verify(kernel); err != nil {
		t.Fatal(err)
	}
	ir.Walk(kernel.Body, func(s ir.Stmt) {
		if ir.IsStreamedCopy(s) && !s.(*ir.For).Overlaps {
			s.(*ir.For).NonTemporal = nil
		}
	})
	if err := ir.Verify(kernel); err == nil || !strings.Contains(err.Error(), "overlaps no streamed copy") {
		t.Errorf("without their first halves, the streams give %v", err)
	}
}

func TestRowsOfJustALineMayBypassTheCaches(t *testing.T) {
	_, after := around(t, "block", matMul, "f=A:ds")
	arms := regexp.MustCompile(`(?s)if k_extent >= 9\n(.*)if [^\n]*k_extent >= 8[^\n]*\n *for i(.*)if k_extent >= 5\n(.*)`).FindStringSubmatch(after)
	if arms == nil || !strings.Contains(arms[2], "non-temporal") || strings.Contains(arms[1]+arms[3], "non-temporal") {
		t.Error(after)
	}
}

func TestOneColumnIsAVector(t *testing.T) {
	adds(t, "block", matMul, "f=A:ds", `B_vals\[j\S*\]`, `C_vals\[i\S*\] =`)
	adds(t, "block", "C(i,k) = any[j](A(i,j) && B(j,k))", "f=A:ds t=A:bool t=B:bool", `(?s)if k_extent >= 8\n.*for k from 0 to k_extent\n`) // bytes have no narrower block
	if _, after := around(t, "block", matMul, "f=A:ds"); regexp.MustCompile(`for i\S* from.*\s*$`).MatchString(after) {
		t.Errorf("a loop is empty in\n%s", after)
	}
}

func TestOnlySmallBodiesGetUnequalHalves(t *testing.T) {
	const unequal = `var \w+_low\S* \[16\]float64\s+var \w+_high\S* \[8\]float64`
	adds(t, "block", matMul, "f=A:ds", unequal)
	for _, c := range [][2]string{{sum, ""}, {mttkrp, "f=B:sss"}} {
		if _, after := around(t, "block", c[0], c[1]); !strings.Contains(after, "for lane") || regexp.MustCompile(unequal).MatchString(after) {
			t.Error(after)
		}
	}
}

func TestBlockDeclines(t *testing.T) {
	declines(t, "block", matVec, "f=A:ds", `for i from`)
	declines(t, "block", "y(i) = u(i) + x(i)", "", `independent`) // the C compiler vectorises it
	declines(t, "block", "y(i) = where(u(i) > 0, sum[j](A(j,i) * x(j)), u(i))", "s=parallelize(i,CPUVector,NoRaces)", `(?s)independent.*\n *if `)
}

func TestBlockDeclinesALargeBody(t *testing.T) {
	vectorSum := func(terms int) string {
		program := "y(i,j) = x0(i,j)"
		for n := 1; n < terms; n++ {
			program += fmt.Sprintf(" + x%d(i,j)", n)
		}
		return program
	}
	adds(t, "block", vectorSum(16), "", `for lane`)
	if _, after := around(t, "block", vectorSum(140), "s=reorder(i,j)"); !strings.Contains(after, "independent") || strings.Contains(after, "for lane") {
		t.Error(after)
	}
}

func TestLogicInLanesHasNoBranch(t *testing.T) {
	adds(t, "block", "C(i,k) = any[j](A(i,j) && B(j,k))", "f=A:ds t=B:bool", `any_j_low\S*\[lane\S*\] = uint8\(bitwise_or\(`)
}

func TestConditionsInLanesAreAsWideAsTheValues(t *testing.T) {
	adds(t, "block", "C(i,k) = sum[j](where(B(j,k) > 2, A(i,j) * B(j,k), 0))", "f=A:ds", `var t_low \[16\]uint64`)
}
