// Package script runs a list of kernel calls without coming back to Go between them.
//
// A call from Go costs about as much as a kernel on a few dozen entries does, and several times that once
// the kernels have pushed Go's own data out of the caches. So every compiled unit has a small player for
// such lists. Its steps are few: all that must be decided is decided in Go, and a check stops the player where that no longer holds.
package script

import (
	"encoding/binary"
	"unsafe"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/loader"
)

// Entry is the name of the player in a unit.
const Entry = "taco_play"

// Player is its C, which needs stdint.h and string.h. It returns how many steps it has finished.
// Optimising it would add a tenth to the time of each compile, and save a few nanoseconds a step.
const Player = `
struct taco_step {
  enum { taco_step_call, taco_step_copy, taco_step_fill, taco_step_check } kind;
  uint32_t size;
  void *a, *b;
  uint64_t words[2], count;
};

struct taco_script {
  const struct taco_step *steps;
  int64_t length, laps;
};

#if defined(__GNUC__) && !defined(__clang__)
__attribute__((optimize("O0")))
#endif
int64_t ` + Entry + `(const struct taco_script *script) {
  int64_t length = script->length, laps = script->laps;
  for (int64_t done = 0, n = 0; done < laps * length; done++, n = n + 1 < length ? n + 1 : 0) {
    const struct taco_step *s = &script->steps[n];
    if (s->kind == taco_step_call) {
      ((void (*)(void *, void *))(uintptr_t)s->words[0])(s->a, s->b);
    } else if (s->kind == taco_step_copy) {
      memcpy(s->a, s->b, 4);
    } else if (s->kind == taco_step_fill && !(s->words[0] | s->words[1])) {
      memset(s->a, 0, s->count);
    } else if (s->kind == taco_step_fill) {
      memcpy(s->a, s->words, s->size);
      for (uint64_t at = s->size; at < s->count; at *= 2) memcpy((char *)s->a + at, s->a, at < s->count - at ? at : s->count - at);
    } else {
      uint32_t value = *(uint8_t *)s->a;
      if (s->size == 4) memcpy(&value, s->a, 4);
      if (value < s->words[0] || value > s->words[1]) return done;
    }
  }
  return laps * length;
}
`

// step is a taco_step.
type step struct {
	kind  kind
	size  uint32 // of an element
	a, b  unsafe.Pointer
	words [2]uint64
	count uint64 // of bytes
}

// header is a taco_script.
type header struct {
	steps        *step
	length, laps int64
}

type kind uint32

const (
	calls kind = iota
	copies
	fills
	checks
)

// Script is a list of steps. It keeps alive what they point to. The zero Script is empty.
type Script struct {
	steps  []step
	header header
	args   *loader.Args
}

// Len returns the number of steps.
func (s *Script) Len() int { return len(s.steps) }

// Erase empties the script, which keeps its own memory.
func (s *Script) Erase() {
	clear(s.steps)
	s.steps = s.steps[:0]
}

// Call adds a call of a function with two pointers.
func (s *Script) Call(f loader.Function, a, b unsafe.Pointer) {
	s.steps = append(s.steps, step{kind: calls, a: a, b: b, words: [2]uint64{uint64(f)}})
}

// Copy adds a copy of a count that fits 32 bits. Either place may be a wider integer whose upper half is 0,
// since both architectures are little-endian.
func (s *Script) Copy(to, from unsafe.Pointer) {
	s.steps = append(s.steps, step{kind: copies, a: to, b: from})
}

// Fill adds a step that sets all the elements in some bytes to a value.
func (s *Script) Fill(bytes []byte, v scalar.Value) {
	if len(bytes) > 0 {
		s.steps = append(s.steps, step{kind: fills, size: uint32(v.Type.Size()), a: unsafe.Pointer(&bytes[0]), count: uint64(len(bytes))})
		v.Store(unsafe.Pointer(&s.steps[len(s.steps)-1].words))
	}
}

// CheckRange adds a step that stops the player unless a count is from least to most.
func (s *Script) CheckRange(count *int32, least, most int64) {
	s.steps = append(s.steps, step{kind: checks, size: 4, a: unsafe.Pointer(count), words: [2]uint64{uint64(least), uint64(most)}})
}

// CheckSame adds steps that stop the player unless some bytes are what they are now.
func (s *Script) CheckSame(bytes []byte) {
	for len(bytes) > 0 {
		check := step{kind: checks, size: 1, a: unsafe.Pointer(&bytes[0]), words: [2]uint64{uint64(bytes[0])}}
		if len(bytes) >= 4 {
			check.size, check.words[0] = 4, uint64(binary.NativeEndian.Uint32(bytes))
		}
		check.words[1] = check.words[0]
		s.steps, bytes = append(s.steps, check), bytes[check.size:]
	}
}

// Play runs the script so many times over, and returns how many steps were finished in all.
func (s *Script) Play(player loader.Function, laps int) int {
	if s.args == nil {
		s.args = loader.NewArgs(unsafe.Pointer(&s.header))
	}
	s.header = header{unsafe.SliceData(s.steps), int64(len(s.steps)), int64(laps)}
	return int(player.Call(s.args))
}
