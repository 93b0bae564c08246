package codegen

import (
	"fmt"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file prints the stores that bypass the caches. Those are fast only if they fill whole lines, which the rows
// of a result seldom do. So blocks are gathered in a small buffer, and leave that line by line.

// A stream is sent on once it holds a batch. So its buffer needs room for a batch, a block, and a line that is read past its end.
const (
	lineBytes  = 64 // on amd64, which alone has such stores
	batchBytes = 15 * lineBytes
	pageBytes  = 4096
)

// stream is the buffer of the function that is being printed.
type stream struct {
	name   string
	copies map[*ir.Var]ir.Copy // by the local array that stands for a part of it
}

// openStream declares a stream, if a function's body has a use for one.
func (p *printer) openStream(body []ir.Stmt) {
	if p.stream.copies = ir.NonTemporalCopies(body); len(p.stream.copies) == 0 {
		return
	}
	var elem scalar.Type
	var lanes int
	for part := range p.stream.copies {
		elem, lanes = part.Elem, max(lanes, part.Lanes)
	}
	buffer := p.declare(&ir.Var{Name: "buffer"})
	p.stream.name = p.declare(&ir.Var{Name: "stream"})
	p.line("  %s %s[%d] TACO_AT_A_PAGE;", p.typeName(elem), buffer, (batchBytes+lineBytes)/elem.Size()+lanes)
	p.line("  %s %s = {(char *)%s, 0, 0};", p.streamType(), p.stream.name, buffer)
}

// roomInStream declares a local array as the next part of the stream or, if the caches
// are not to be bypassed, as its place in the result. Either way it needs no copying.
func (p *printer) roomInStream(array *ir.Var, c ir.Copy) {
	name := p.declare(array)
	p.line("%s *%s = &%s;", p.typeName(array.Elem), name, p.expr(c.To, lowest))
	p.line("if (%s) %s = %s(&%s, %[2]s, %[5]s * sizeof *%[2]s);", p.expr(c.Loop.NonTemporal, lowest), name, p.roomFinder(), p.stream.name, p.expr(c.Loop.End, precedences["*"]))
}

// closeStream ends a kernel, which has one result and no other way out.
func (p *printer) closeStream() {
	if p.stream.name != "" {
		p.line("  %s(&%s);", p.closer(), p.stream.name)
	}
}

// streamType holds the size bytes of a result from the address start on. No function that is
// left apart is given a stream's address, so that it can stay in registers.
func (f *file) streamType() string {
	f.headers["string.h"] = true
	f.define("TACO_AT_A_PAGE", fmt.Sprintf(`
#if defined(__GNUC__)
#define TACO_AT_A_PAGE __attribute__((aligned(%d)))
#define TACO_APART __attribute__((noinline))
#define TACO_WITHIN __attribute__((always_inline))
#else
#define TACO_AT_A_PAGE
#define TACO_APART
#define TACO_WITHIN
#endif
`, pageBytes))
	name := f.private("stream")
	f.define(name, fmt.Sprintf(`
typedef struct {
  char *buffer;
  uintptr_t start;
  size_t size;
} %s;
`, name))
	return name
}

// sender writes a stream's whole lines past the caches. If the next bytes are to follow on, it keeps
// what is left and returns its size, and otherwise it writes that too.
func (f *file) sender() string {
	return f.helper("send", "TACO_APART size_t %s(char *buffer, uintptr_t start, size_t size, uintptr_t next)", `char *to = (char *)start, rest[64];
size_t at = -start % 64 < size ? -start % 64 : size;
if (at > 0) `+f.copier()+`(to, buffer, at);
for (; at + 64 <= size; at += 64) {
#if defined(__SSE2__) && defined(__GNUC__)
#if defined(__AVX__)
  typedef long long part __attribute__((vector_size(32)));
#else
  typedef long long part __attribute__((vector_size(16)));
#endif
  for (size_t n = 0; n < 64; n += sizeof(part)) {
    part value;
    memcpy(&value, buffer + at + n, sizeof value);
#if defined(__clang__)
    __builtin_nontemporal_store(value, (part *)(to + at + n));
#elif defined(__AVX__)
    __builtin_ia32_movntdq256((part *)(to + at + n), value);
#else
    __builtin_ia32_movntdq((part *)(to + at + n), value);
#endif
  }
#else
  memcpy(to + at, buffer + at, 64);
#endif
}
if (next != start + size) {
  if (at < size) `+f.copier()+`(to + at, buffer + at, size - at);
  return 0;
}
memcpy(rest, buffer + at, sizeof rest);
memcpy(buffer, rest, sizeof rest);
return size - at;`)
}

// copier is memcpy, kept out of line. Where gcc sees that a length is small, it writes out every case of it, which takes long.
func (f *file) copier() string {
	return f.helper("copy", "TACO_APART void %s(char *to, const char *from, size_t size)", "memcpy(to, from, size);")
}

// roomFinder returns where to put so many bytes that are meant for a place in the result.
func (f *file) roomFinder() string {
	sends := f.seldom(fmt.Sprintf("(uintptr_t)to != s->start + s->size || s->size >= %d", batchBytes))
	return f.helper("room", "inline TACO_WITHIN void *%s("+f.streamType()+" *s, void *to, size_t size)", "if ("+sends+`) {
  s->size = `+f.sender()+`(s->buffer, s->start, s->size, (uintptr_t)to);
  s->start = (uintptr_t)to - s->size;
}
s->size += size;
return s->buffer + s->size - size;`)
}

// closer orders a stream's stores before whatever the kernel's caller stores next.
func (f *file) closer() string {
	return f.helper("close", "inline TACO_WITHIN void %s("+f.streamType()+" *s)", `if (!s->start) return;
`+f.sender()+`(s->buffer, s->start, s->size, 0);
#if defined(__SSE2__) && defined(__GNUC__)
__builtin_ia32_sfence();
#endif`)
}
