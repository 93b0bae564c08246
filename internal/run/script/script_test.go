package script_test

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/script"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/testkit/ctest"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

const unit = "#include <stdint.h>\n#include <string.h>\nvoid add(int32_t *to, int32_t *step) { *to += *step; }\n" + script.Player

func TestThePlayerStopsAtTheFirstCheckThatFails(t *testing.T) {
	library := ctest.Load(t, unit)
	player, add := testenv.Must(library.Lookup(script.Entry)), testenv.Must(library.Lookup("add"))
	words, sevens, zeros := []int32{0, 3, 0}, make([]complex128, 5), []int16{1, 2, 3}
	var s script.Script
	s.Fill(storage.ArrayOf(sevens[:3]).Bytes, scalar.Of(7i))
	s.Fill(storage.ArrayOf(zeros[1:]).Bytes, scalar.Zero(scalar.Int16))
	s.Call(add, unsafe.Pointer(&words[0]), unsafe.Pointer(&words[1]))
	s.CheckRange(&words[0], 3, 9)
	s.Copy(unsafe.Pointer(&words[2]), unsafe.Pointer(&words[0]))
	if steps := s.Play(player, 2); steps != 2*s.Len() || words[2] != 6 {
		t.Errorf("two laps take %d steps, and leave %v", steps, words)
	}
	if steps := s.Play(player, 9); steps != s.Len()+3 || !slices.Equal(words, []int32{12, 3, 9}) {
		t.Errorf("it stops after %d steps, and leaves %v", steps, words)
	}
	if !slices.Equal(sevens, []complex128{7i, 7i, 7i, 0, 0}) || !slices.Equal(zeros, []int16{1, 0, 0}) {
		t.Error(sevens, zeros)
	}
	for at := range 6 {
		bytes := []byte{1, 2, 3, 4, 5, 6}
		s.Erase()
		s.CheckSame(bytes)
		same := s.Play(player, 1)
		if bytes[at] = 0xff; same != s.Len() || s.Play(player, 1) == s.Len() {
			t.Errorf("a change of byte %d is not told from none", at)
		}
	}
}
