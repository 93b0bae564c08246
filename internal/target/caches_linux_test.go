package target

import (
	"fmt"
	"testing"
	"testing/fstest"
)

func TestCachesAreRead(t *testing.T) {
	folder := fstest.MapFS{}
	for n, cache := range [][3]string{{"1", "Data", "48K"}, {"1", "Instruction", "32K"}, {"2", "Unified", "1280K"}, {"3", "Unified", "49152K"}, {"4", "Unified", ""}} {
		for name, text := range map[string]string{"level": cache[0], "type": cache[1], "size": cache[2], "coherency_line_size": "64"} {
			folder[fmt.Sprintf("index%d/%s", n, name)] = &fstest.MapFile{Data: []byte(text + "\n")}
		}
	}
	if got, want := readCaches(folder), (Machine{CacheLine: 64, L1: 48 << 10, L2: 1280 << 10, LastLevel: 48 << 20}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := readCaches(fstest.MapFS{}); got != (Machine{}) {
		t.Errorf("an empty folder gives %+v", got)
	}
}
