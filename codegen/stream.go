package codegen

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/ir"
)

// This file prints the stores that bypass the caches. Those are fast only if they are aligned, fill whole lines, and write
// nothing twice, while the rows of a result start anywhere and the halves of a block overlap. So a stream rotates each
// vector into the alignment of its place, and joins it with what the one before has left over.

// streamedCopy returns the store of a loop that copies a local array past the caches, and that array; or nil.
func streamedCopy(s ir.Stmt) (*ir.Store, *ir.Var) {
	loop, ok := s.(*ir.For)
	if !ok || loop.NonTemporal == nil || loop.Vectors == 0 || len(loop.Body) != 1 {
		return nil, nil
	}
	if store, stores := loop.Body[0].(*ir.Store); stores {
		if lanes, copies := store.Value.(*ir.Load); copies && lanes.Array.Lanes > 0 {
			return store, lanes.Array
		}
	}
	return nil, nil
}

func hasStreamedCopy(block []ir.Stmt) bool {
	return slices.ContainsFunc(block, func(s ir.Stmt) bool {
		store, _ := streamedCopy(s)
		return store != nil || slices.ContainsFunc(ir.Blocks(s), func(inner *[]ir.Stmt) bool { return hasStreamedCopy(*inner) })
	})
}

// openStream declares a stream, if a function's body has a use for one.
func (p *printer) openStream(body []ir.Stmt) {
	if hasStreamedCopy(body) {
		p.stream = p.declare(&ir.Var{Name: "stream"})
		p.line("  %s %s = {0};", p.streamType(), p.stream)
	}
}

// streamed prints a loop as a call if it copies past the caches, and reports whether it does.
func (p *printer) streamed(loop *ir.For) bool {
	store, lanes := streamedCopy(loop)
	if store != nil {
		first := &ir.Load{Array: store.Array, At: ir.Replace(store.At, loop.Var, ir.Int(0))}
		p.line("%s(&%s, &%s, %s, sizeof %[4]s, %[5]t);", p.streamer(), p.stream, p.expr(first, lowest), p.names[lanes], loop.Overlaps)
	}
	return store != nil
}

// closeStream ends a kernel, which has one result and no other way out.
func (p *printer) closeStream() {
	if p.stream != "" {
		p.line("  %s(&%s);", p.closer(), p.stream)
	}
}

// streamType has been given the result's bytes up to the address end. It has stored those below the last multiple of 32, and holds the rest.
func (f *file) streamType() string {
	f.headers["string.h"] = true
	name := f.private("stream")
	f.define(name, fmt.Sprintf(`
#if defined(__GNUC__) && defined(__AVX2__)
#define TACO_STREAMS
#define TACO_APART __attribute__((noinline))
#define TACO_WITHIN __attribute__((always_inline))
typedef int32_t %[1]s __attribute__((vector_size(32)));
#else
#define TACO_APART
#define TACO_WITHIN
typedef int32_t %[1]s;
#endif

typedef struct {
  uintptr_t end;
  %[1]s rest;
} %[2]s;
`, f.wordsType(), name))
	return name
}

func (f *file) wordsType() string { return f.private("words") }

// flusher stores what a stream holds. It is not given the stream's address, so that the stream can stay in registers.
func (f *file) flusher() string {
	return f.helper("flush", "TACO_APART void %s(uintptr_t end, "+f.wordsType()+" rest)", "if (end % 32) memcpy((char *)(end - end % 32), &rest, end % 32);")
}

// streamer adds whole vectors to a stream. Those that overlap start at its end or before, with the values that it has been
// given for those places. Any others start it anew unless they follow on, and then the first goes through the caches.
func (f *file) streamer() string {
	f.headers["stdbool.h"] = true
	words := f.wordsType()
	return f.helper("stream_to", "inline TACO_WITHIN void %s("+f.streamType()+" *s, void *to, const void *from, size_t size, bool overlaps)", `#if defined(TACO_STREAMS)
typedef long long part __attribute__((vector_size(32)));
uintptr_t at = (uintptr_t)to, aligned = at - at % 32, stored = s->end - s->end % 32;
`+words+` order = (`+words+`){0, 1, 2, 3, 4, 5, 6, 7} - (int32_t)(at % 32 / 4), rest = s->rest, given;
for (size_t n = 0; n < size; n += 32) {
  memcpy(&given, (const char *)from + n, 32);
  `+words+` rotated = __builtin_ia32_permvarsi256(given, order), joined = (rest & (order < 0)) | (rotated & ~(order < 0));
  if (!overlaps && n == 0 && `+f.seldom("at != s->end")+`) {
    `+f.flusher()+`(s->end, rest);
    memcpy(to, &given, 32);
  } else if (!overlaps || aligned + n >= stored) {
#if defined(__clang__)
    __builtin_nontemporal_store((part)joined, (part *)(aligned + n));
#else
    __builtin_ia32_movntdq256((part *)(aligned + n), (part)joined);
#endif
  }
  rest = rotated;
}
s->end = at + size;
s->rest = rest;
#else
(void)s, (void)overlaps;
memcpy(to, from, size);
#endif`)
}

// closer orders a stream's stores before whatever the kernel's caller stores next.
func (f *file) closer() string {
	return f.helper("close", "inline TACO_WITHIN void %s("+f.streamType()+" *s)", `if (!s->end) return;
#if defined(TACO_STREAMS)
`+f.flusher()+`(s->end, s->rest);
__builtin_ia32_sfence();
#endif`)
}
