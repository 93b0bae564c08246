package sweep

import (
	"fmt"
	"testing"
)

// rowsFor gives each case a row, whose time is the case's number from 1.
func rowsFor(cases []Case, entries func(Case) string) (rows []Record) {
	for n := range cases {
		cases[n].Fingerprint = fmt.Sprint(n)
		rows = append(rows, Record{"status": "ok", "fingerprint": fmt.Sprint(n), "entries_in": entries(cases[n]), "run_ms": fmt.Sprint(n + 1)})
	}
	return rows
}

func TestFigureHasASeriesForEachCase(t *testing.T) {
	cases := must(Cases(Programs{{Name: "p"}, {Name: "q"}}, variablesOf(t, "k:1,2")))
	rows := append(rowsFor(cases, func(Case) string { return "10" }),
		Record{"status": "ok", "fingerprint": "0", "entries_in": "20", "run_ms": "5"},
		Record{"status": "ok", "fingerprint": "another sweep's", "entries_in": "20", "run_ms": "6"},
		Record{"status": "wrong", "fingerprint": "0", "entries_in": "20", "run_ms": "7"},
		Record{"status": "ok", "fingerprint": "0", "entries_in": "0", "run_ms": "8"})
	f := Figure(rows, cases, true)
	if got, want := fmt.Sprint(f.Series), "[{p, k=1 p [{10 1} {20 5}]} {p, k=2 p [{10 3}]} {q, k=1 q [{10 2}]} {q, k=2 q [{10 4}]}]"; got != want || f.Lines {
		t.Errorf("got %s, want %s with no lines", got, want)
	}
	if want := "2 of 7 runs are not shown: they are not ok, or have no entries"; f.Note != want {
		t.Errorf("the note is %q", f.Note)
	}
}

func TestFigureRunsAlongTheVariableThatSetsTheSize(t *testing.T) {
	cases := must(Cases(Programs{{}}, variablesOf(t, "t:1,2", "n:10,20")))
	f := Figure(rowsFor(cases, func(c Case) string { return c.Fill("{n}") }), cases, false)
	if got, want := fmt.Sprint(f.Series), "[{t=1 1 [{10 1} {20 2}]} {t=2 2 [{10 3} {20 4}]}]"; got != want || !f.Lines || f.Note != "" {
		t.Errorf("got %+v, want %s with lines", f, want)
	}
}
