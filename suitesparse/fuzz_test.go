package suitesparse

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzIndex(f *testing.F) {
	f.Add("2\n01-Jan-2020 00:00:00\nLab,beam,10,10,20,1,0,0,1,1,1,structural problem,22\nWeb,links,900,800,50000,1,1,0,0,0,0,directed graph,50000\n")
	f.Add("1\n\nx\n..,..,1,1,1,1,1,1,1,1,1,k,1\n")
	f.Fuzz(func(t *testing.T, text string) {
		sets, _ := parseIndex(strings.NewReader(text))
		for _, s := range sets {
			if !filepath.IsLocal(s.Local()) {
				t.Errorf("%q leads out of the store", s.Name)
			}
		}
	})
}
