package codegen

import (
	"fmt"
	"slices"

	"github.com/taco-go/taco/internal/ir"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// This file prints the stores that bypass the caches. Those are fast only if they fill whole lines, which the rows
// of a result seldom do. So blocks are gathered in a small buffer, and leave that line by line.

// Each loop whose own body adds to a stream first drains that, if it holds a batch. So the buffer needs room for
// a batch, one of each block, and a line that is read past its end.
const (
	lineBytes  = 64 // on amd64, which alone has such stores
	batchBytes = 15 * lineBytes
	pageBytes  = 4096
)

// stream is the buffer of the function that is being printed.
type stream struct {
	name   string
	copies map[*ir.Var]*ir.For // each local array that stands for a part of it, and the loop that copies that to the result
}

// streamedBy returns the local array that a loop copies past the caches, or nil.
func streamedBy(loop *ir.For) *ir.Var {
	if loop.NonTemporal == nil || loop.Independent || len(loop.Body) != 1 {
		return nil
	}
	if store, stores := loop.Body[0].(*ir.Store); stores {
		if lanes, copies := store.Value.(*ir.Load); copies && lanes.Array.Lanes > 0 {
			return lanes.Array
		}
	}
	return nil
}

// addsToStream reports whether a loop's body copies past the caches, other than in the loops within it.
func addsToStream(body []ir.Stmt) bool {
	return slices.ContainsFunc(body, func(s ir.Stmt) bool {
		if branch, ok := s.(*ir.If); ok {
			return addsToStream(branch.Then) || addsToStream(branch.Else)
		}
		loop, ok := s.(*ir.For)
		return ok && streamedBy(loop) != nil
	})
}

// openStream declares a stream, if a function's body has a use for one.
func (p *printer) openStream(body []ir.Stmt) {
	p.stream.copies = map[*ir.Var]*ir.For{}
	var elem scalar.Type
	bytes := batchBytes + lineBytes
	ir.Walk(body, func(s ir.Stmt) {
		if loop, ok := s.(*ir.For); ok && streamedBy(loop) != nil {
			part := streamedBy(loop)
			p.stream.copies[part], elem, bytes = loop, part.Elem, bytes+part.Lanes*part.Elem.Size()
		}
	})
	if len(p.stream.copies) == 0 {
		return
	}
	buffer := p.declare(&ir.Var{Name: "buffer"})
	p.stream.name = p.declare(&ir.Var{Name: "stream"})
	p.line("  %s %s[%d] TACO_AT_A_PAGE;", p.typeName(elem), buffer, bytes/elem.Size())
	p.line("  %s %s = {(char *)%s, 0, 0};", p.streamType(), p.stream.name, buffer)
}

// roomInStream declares a local array as the next part of the stream.
func (p *printer) roomInStream(array *ir.Var, copied *ir.For) {
	store, name := copied.Body[0].(*ir.Store), p.declare(array)
	to := &ir.Load{Array: store.Array, At: ir.Replace(store.At, copied.Var, ir.Int(0))}
	p.line("%s *%s = %s(&%s, &%s, %s * sizeof *%[2]s);", p.typeName(array.Elem), name, p.roomFinder(), p.stream.name,
		p.expr(to, lowest), p.expr(copied.End, precedences["*"]))
}

// loopBody prints a loop's body. A stream is drained at its start, where no block holds the registers. A run of blocks,
// which is a while loop, has none to spare for a call either. Other loops make one, since that compiles sooner.
func (p *printer) loopBody(loop ir.Stmt, body []ir.Stmt) {
	isRun := func(s ir.Stmt) bool { _, is := s.(*ir.While); return is }
	switch {
	case !addsToStream(body):
	case isRun(loop) || slices.ContainsFunc(body, isRun):
		p.line("  if (%s.size >= %d) %s(&%[1]s);", p.stream.name, batchBytes, p.drainer())
	default:
		full := p.seldom(fmt.Sprintf("%s.size >= %d", p.stream.name, batchBytes))
		p.line("  if (%s) %s(&%s, %s(%[3]s.buffer, %[3]s.start, %[3]s.size));", full, p.advancer(), p.stream.name, p.sender())
	}
	p.block(body)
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

// drainer sends a stream's whole lines to memory, past the caches, and keeps what is left.
func (f *file) drainer() string {
	return f.helper("drain", "inline TACO_WITHIN void %s("+f.streamType()+" *s)", `char *to = (char *)s->start, *from = s->buffer, rest[64];
size_t size = s->size, at = -s->start % 64;
if (at >= size) return;
if (at > 0) `+f.copier()+`(to, from, at);
for (; at + 64 <= size; at += 64) {
#if defined(__SSE2__) && defined(__GNUC__)
#if defined(__AVX__)
  typedef long long part __attribute__((vector_size(32)));
#else
  typedef long long part __attribute__((vector_size(16)));
#endif
  for (size_t n = 0; n < 64; n += sizeof(part)) {
    part value;
    memcpy(&value, from + at + n, sizeof value);
#if defined(__clang__)
    __builtin_nontemporal_store(value, (part *)(to + at + n));
#elif defined(__AVX__)
    __builtin_ia32_movntdq256((part *)(to + at + n), value);
#else
    __builtin_ia32_movntdq((part *)(to + at + n), value);
#endif
  }
#else
  memcpy(to + at, from + at, 64);
#endif
}
s->start += at;
s->size -= at;
memcpy(rest, from + at, sizeof rest);
memcpy(from, rest, sizeof rest);`)
}

// copier is memcpy, kept out of line. Where gcc sees that a length is small, it writes out every case of it, which takes long.
func (f *file) copier() string {
	return f.helper("copy", "TACO_APART void %s(char *to, const char *from, size_t size)", "memcpy(to, from, size);")
}

// sender is the drainer, kept out of line. It returns the bytes that it sent.
func (f *file) sender() string {
	return f.helper("send", "TACO_APART size_t %s(char *buffer, uintptr_t start, size_t size)", f.streamType()+` s = {buffer, start, size};
`+f.drainer()+`(&s);
return size - s.size;`)
}

// advancer notes that some of a stream's bytes have been sent.
func (f *file) advancer() string {
	return f.helper("advance", "inline TACO_WITHIN void %s("+f.streamType()+" *s, size_t sent)", "s->start += sent;\ns->size -= sent;")
}

// flusher writes all that a stream holds.
func (f *file) flusher() string {
	return f.helper("flush", "TACO_APART void %s(char *buffer, uintptr_t start, size_t size)", `if (size == 0) return;
size_t sent = `+f.sender()+`(buffer, start, size);
memcpy((char *)start + sent, buffer, size - sent);`)
}

// roomFinder returns where to put so many bytes that are meant for a place in the result.
func (f *file) roomFinder() string {
	return f.helper("room", "inline TACO_WITHIN void *%s("+f.streamType()+" *s, void *to, size_t size)", "if ("+f.seldom("(uintptr_t)to != s->start + s->size")+`) {
  `+f.flusher()+`(s->buffer, s->start, s->size);
  s->start = (uintptr_t)to;
  s->size = 0;
}
s->size += size;
return s->buffer + s->size - size;`)
}

// closer orders a stream's stores before whatever the kernel's caller stores next.
func (f *file) closer() string {
	return f.helper("close", "inline TACO_WITHIN void %s("+f.streamType()+" *s)", `if (!s->start) return;
`+f.flusher()+`(s->buffer, s->start, s->size);
#if defined(__SSE2__) && defined(__GNUC__)
__builtin_ia32_sfence();
#endif`)
}
