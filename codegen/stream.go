package codegen

import (
	"fmt"

	"github.com/taco-go/taco/internal/ir"
)

// This file prints the stores that bypass the caches. Those are fast only if they fill whole lines, which the rows
// of a result seldom do. So blocks are gathered in a small buffer, and leave that line by line.

// A stream is drained once it holds a batch, and has room beyond that for the widest block, and for a line that is read past its end.
const (
	lineBytes   = 64 // on amd64, which alone has such stores
	blockBytes  = 1024
	bufferBytes = 2048
	batchBytes  = bufferBytes - blockBytes - lineBytes
)

// stream is the buffer of the function that is being printed.
type stream struct {
	name   string
	widest int                 // the most lanes in one of its parts
	copies map[*ir.Var]*ir.For // each local array that stands for a part of it, and the loop that copies that to the result
}

// streamedBy returns the local array that a loop copies past the caches, or nil.
func streamedBy(loop *ir.For) *ir.Var {
	if loop.NonTemporal == nil || loop.Independent || len(loop.Body) != 1 {
		return nil
	}
	if store, stores := loop.Body[0].(*ir.Store); stores {
		if lanes, copies := store.Value.(*ir.Load); copies && lanes.Array.Lanes > 0 && lanes.Array.Lanes*lanes.Array.Elem.Size() <= blockBytes {
			return lanes.Array
		}
	}
	return nil
}

// openStream declares a stream, if a function's body has a use for one.
func (p *printer) openStream(body []ir.Stmt) {
	p.stream.copies = map[*ir.Var]*ir.For{}
	var first *ir.Var
	ir.Walk(body, func(s ir.Stmt) {
		if loop, ok := s.(*ir.For); ok && streamedBy(loop) != nil {
			first = streamedBy(loop)
			p.stream.copies[first], p.stream.widest = loop, max(p.stream.widest, first.Lanes)
		}
	})
	if first == nil {
		return
	}
	buffer := p.declare(&ir.Var{Name: "buffer"})
	p.stream.name = p.declare(&ir.Var{Name: "stream"})
	p.line("  %s %s[%d] TACO_IN_ONE_PAGE;", p.typeName(first.Elem), buffer, bufferBytes/first.Elem.Size())
	p.line("  %s %s = {(char *)%s, 0, 0};", p.streamType(), p.stream.name, buffer)
}

// roomInStream declares a local array as the next part of the stream.
func (p *printer) roomInStream(array *ir.Var, copied *ir.For) {
	store, name := copied.Body[0].(*ir.Store), p.declare(array)
	to := &ir.Load{Array: store.Array, At: ir.Replace(store.At, copied.Var, ir.Int(0))}
	p.line("%s *%s = %s(&%s, &%s, %s * sizeof *%[2]s);", p.typeName(array.Elem), name, p.roomFinder(), p.stream.name,
		p.expr(to, lowest), p.expr(copied.End, precedences["*"]))
}

// streams prints what is left to do of a loop that copies past the caches, and reports whether it is one.
// Only now are the block's registers free.
func (p *printer) streams(loop *ir.For) bool {
	part := streamedBy(loop)
	if part == nil {
		return false
	}
	drain := p.drainer()
	if part.Lanes < p.stream.widest { // which runs once a row at most, and is not worth the time to compile a copy
		drain = p.drainerApart()
	}
	p.line("if (%s.size >= %d) %s(&%[1]s);", p.stream.name, batchBytes, drain)
	return true
}

// closeStream ends a kernel, which has one result and no other way out.
func (p *printer) closeStream() {
	if p.stream.name != "" {
		p.line("  %s(&%s);", p.closer(), p.stream.name)
	}
}

// streamType holds the size bytes of a result that come just before end.
func (f *file) streamType() string {
	f.headers["string.h"] = true
	f.define("TACO_IN_ONE_PAGE", fmt.Sprintf(`
#if defined(__GNUC__)
#define TACO_IN_ONE_PAGE __attribute__((aligned(%d)))
#define TACO_APART __attribute__((noinline))
#define TACO_WITHIN __attribute__((always_inline))
#else
#define TACO_IN_ONE_PAGE
#define TACO_APART
#define TACO_WITHIN
#endif
`, bufferBytes))
	name := f.private("stream")
	f.define(name, fmt.Sprintf(`
typedef struct {
  char *buffer, *end;
  size_t size;
} %s;
`, name))
	return name
}

// drainer sends a stream's whole lines to memory, past the caches, and keeps what is left.
func (f *file) drainer() string {
	return f.helper("drain", "inline TACO_WITHIN void %s("+f.streamType()+" *s)", `char *to = s->end - s->size, *from = s->buffer, rest[64];
size_t size = s->size, at = -(uintptr_t)to % 64;
if (at >= size) return;
if (at > 0) memcpy(to, from, at);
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
s->size = size - at;
memcpy(rest, from + at, sizeof rest);
memcpy(from, rest, sizeof rest);`)
}

func (f *file) drainerApart() string {
	return f.helper("drain_apart", "TACO_APART void %s("+f.streamType()+" *s)", f.drainer()+"(s);")
}

// flusher writes all that a stream holds.
func (f *file) flusher() string {
	return f.helper("flush", "TACO_APART void %s("+f.streamType()+" *s)", `if (s->size == 0) return;
`+f.drainerApart()+`(s);
memcpy(s->end - s->size, s->buffer, s->size);
s->size = 0;`)
}

// roomFinder returns where to put so many bytes that are meant for a place in the result.
func (f *file) roomFinder() string {
	return f.helper("room", "inline void *%s("+f.streamType()+" *s, void *to, size_t size)", "if ("+f.seldom("to != s->end")+") "+f.flusher()+`(s);
s->end = (char *)to + size;
s->size += size;
return s->buffer + s->size - size;`)
}

// closer orders a stream's stores before whatever the kernel's caller stores next.
func (f *file) closer() string {
	return f.helper("close", "inline void %s("+f.streamType()+" *s)", `if (!s->end) return;
`+f.flusher()+`(s);
#if defined(__SSE2__) && defined(__GNUC__)
__builtin_ia32_sfence();
#endif`)
}
