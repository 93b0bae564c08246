package codegen

import (
	"fmt"

	"github.com/taco-go/taco/internal/ir"
)

// This file prints the stores that bypass the caches. Those are fast only if they are aligned, fill whole lines, and write
// nothing twice, while the rows of a result start anywhere and the halves of a block overlap. So a stream rotates each
// vector into the alignment of its place, and joins it with what the one before has left over.

// openStream declares a stream, if a function's body has a use for one.
func (p *printer) openStream(body []ir.Stmt) {
	streams := false
	if ir.Walk(body, func(s ir.Stmt) { streams = streams || ir.IsStreamedCopy(s) }); streams {
		p.stream = p.declare(&ir.Var{Name: "stream"})
		p.line("  %s %s = {0};", p.streamType(), p.stream)
	}
}

// streamed prints a loop as a call if it copies past the caches, and reports whether it does.
func (p *printer) streamed(loop *ir.For) bool {
	to, from := ir.StreamedCopy(loop)
	if to != nil {
		p.line("%s(&%s, &%s, %s, sizeof %[4]s, %[5]t);", p.streamer(), p.stream, p.expr(to, lowest), p.names[from], loop.Overlaps)
	}
	return to != nil
}

// closeStream stores what the stream still holds. A kernel has one result, and no way out but its end.
func (p *printer) closeStream() {
	if p.stream != "" {
		p.line("  %s(&%s);", p.closer(), p.stream)
	}
}

// streamType defines a stream. That has been given the result's bytes up to the address end, has stored those below the last multiple
// of 32, and holds the rest. Its helpers are all inlined but one, so that it stays in registers. Without AVX2 it goes through the caches.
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
typedef struct { int32_t each[8]; } %[1]s;
#endif

typedef struct {
  uintptr_t end;
  %[1]s rest;
} %[2]s;
`, f.wordsType(), name))
	return name
}

func (f *file) wordsType() string { return f.private("words") }

// flusher stores what a stream holds. It is called seldom, and is not given the stream's address.
func (f *file) flusher() string {
	return f.helper("flush", "TACO_APART void %s(uintptr_t end, "+f.wordsType()+" rest)", "if (end % 32) memcpy((char *)(end - end % 32), &rest, end % 32);")
}

// streamer adds some whole vectors to a stream. With overlaps, they start at its end or before, and what it has stored is left out.
// Otherwise, unless they follow on, it starts anew, and the first goes through the caches. The permutation heeds
// only the low three bits of order, whose negative lanes are thus the ones that wrap around into the next vector.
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

// closer flushes a stream, and orders its stores before whatever the kernel's caller stores next.
func (f *file) closer() string {
	return f.helper("close", "inline TACO_WITHIN void %s("+f.streamType()+" *s)", `if (!s->end) return;
`+f.flusher()+`(s->end, s->rest);
#if defined(TACO_STREAMS)
__builtin_ia32_sfence();
#endif`)
}
