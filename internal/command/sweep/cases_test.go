package sweep

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func variablesOf(t *testing.T, flags ...string) (all Variables) {
	t.Helper()
	for _, text := range flags {
		if err := all.Add(text); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func TestValues(t *testing.T) {
	for text, want := range map[string][]string{
		"k:1, 2 ,4":                          {"1", "2", "4"},
		"format:csr,bsr(2,2),ds:1\\,0":       {"csr", "bsr(2,2)", "ds:1,0"},
		"s:,split(i,a,b,8)":                  {"", "split(i,a,b,8)"},
		"größe:max[i,j](A(i,j)),A_{i,j},:-)": {"max[i,j](A(i,j))", "A_{i,j}", ":-)"},
	} {
		if got := variablesOf(t, text)[0].Values; !slices.Equal(got, want) {
			t.Errorf("%s has the values %q, want %q", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"k": "expected a name", "k:": "expected a name", ":1": "expected a name", "k=1:2": "expected a name", "2k:1": "expected a name",
		"name:1": "has a meaning", "program:1": "has a meaning", "k:1,2,1": "twice", "k:f(1,2": "never closed",
	} {
		if err := new(Variables).Add(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func TestCases(t *testing.T) {
	cases := must(Cases(Programs{{Name: "p"}, {Name: "q"}}, variablesOf(t, "a:1", "b:x,{a}", "a:2")))
	var got []string
	for _, c := range cases {
		got = append(got, c.Fill("{program}{a}{b}"))
	}
	if want := "p1x q1x p1{a} q1{a} p2x q2x p2{a} q2{a}"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if text := "A_{i,j} {name} { a }"; cases[0].Fill(text) != text {
		t.Errorf("%s became %s", text, cases[0].Fill(text))
	}
	var many Variables
	for n := range 70 {
		many = append(many, Variable{fmt.Sprint("v", n), []string{"0", "1"}})
	}
	if _, err := Cases(Programs{{}}, many); err == nil {
		t.Error("2^70 combinations are taken")
	}
}

func TestShardsKeepAFilesRunsTogether(t *testing.T) {
	runs := Runs([]Item{{Name: "a", Size: 3}, {Name: "b", Size: 2}}, 3)
	for count, want := range map[int]string{1: "[a0 a1 a2 b0 b1 b2]", 2: "[a0 a1 a2][b0 b1 b2]", 3: "[a0 b0][a1 b1][a2 b2]"} {
		var got string
		for index := range count {
			var share []string
			for _, run := range (Shard{index, count}).Runs(runs) {
				share = append(share, fmt.Sprint(run.Name, run.Case))
			}
			got += fmt.Sprint(share)
		}
		if got != want {
			t.Errorf("%d shards get %s, want %s", count, got, want)
		}
	}
}

// Whatever is accepted gives each case its own cell, in a column of its own.
func FuzzVary(f *testing.F) {
	for _, seed := range []string{"k:1,2", `f:bsr(2,2),ds:1\,0`, "threads:1, 2,", "vary_value:=1,'=1,-1", "k:)(,"} {
		f.Add(seed, "value:1")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		var all Variables
		if all.Add(first) != nil || all.Add(second) != nil {
			return
		}
		heading := Heading(all)
		if distinct := slices.Compact(slices.Sorted(slices.Values(heading))); len(distinct) != len(heading) {
			t.Fatalf("the heading %q has a column twice", heading)
		}
		cases, _ := Cases(Programs{{}}, all) // there may be too many
		rows := map[string]bool{}
		for _, c := range cases {
			rows[string(encode(labels("", c).cells(heading)))] = true
			if got := c.Fill(all[0].Placeholder()); got != c.Bindings[0].Value {
				t.Errorf("%v fills in %q", c, got)
			}
		}
		if len(rows) != len(cases) {
			t.Errorf("%d cases have %d labels", len(cases), len(rows))
		}
	})
}
