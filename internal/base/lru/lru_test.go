package lru

import "testing"

func TestForgetsTheLeastRecent(t *testing.T) {
	var table Table[byte]
	for _, n := range []byte{1, 2, 3} {
		table.Put([]byte{n}, n, 3)
	}
	table.Get([]byte{1})
	table.Put([]byte{4}, 4, 3)
	table.Put([]byte{4}, 5, 3)
	for key, want := range map[byte]byte{1: 1, 2: 0, 3: 3, 4: 5} {
		if got, ok := table.Get([]byte{key}); got != want || ok != (want != 0) {
			t.Errorf("key %d gives %d, %v", key, got, ok)
		}
	}
	if table.Clear(); len(table.entries) != 0 {
		t.Error("entries outlive Clear")
	}
}
