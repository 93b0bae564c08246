package distribute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/taco-go/taco/internal/binsparse"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/ranks"
	"github.com/taco-go/taco/internal/storage"
)

// relayPiece is how much of a stream passes through the first rank at a time.
const relayPiece = 4 << 20

// Write writes the file that files.Write would. The first rank creates it under a
// temporary name, and gives it its own only once every rank has done its part.
func (r *Rank) Write(ctx context.Context, path string, t *Tensor, options files.WriteOptions) error {
	if t.spans == nil {
		if err := r.Group.Barrier(); err != nil || r.Group.Rank > 0 {
			return err
		}
		return files.Write(ctx, r.env(), path, t.local, options)
	}
	if files.IsFolder(path) {
		return files.WriteError(path, r.writeFolder(ctx, path, t))
	}
	h := files.Header{Dims: t.dims, Type: t.local.Type(), Fill: t.local.Fill, Count: t.stored()}
	pieces, err := files.NewPieces(ctx, r.env(), path, h, t.local.Format, options)
	switch {
	case err != nil:
		return err
	case pieces == nil:
		return r.writeThroughFirst(ctx, path, t, h, options)
	}
	return files.WriteError(path, r.writePieces(ctx, pieces, t))
}

// unshared explains why a rank cannot find what the first one has just made.
func (r *Rank) unshared(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("rank %d does not see the file that rank 0 has started; write to a file system that all ranks share", r.Group.Rank)
	}
	return err
}

func (r *Rank) writeFolder(ctx context.Context, path string, t *Tensor) error {
	slab, spans, err := r.ordered(t)
	if err != nil {
		return err
	}
	counts, err := ranks.Gather(r.Group, positionsOf(slab))
	if err != nil {
		return err
	}
	sum := func(counts [][]int64) []int64 {
		sums := make([]int64, slab.Order())
		for _, positions := range counts {
			for level, count := range positions {
				sums[level] += count
			}
		}
		return sums
	}
	folder := new(files.Folder)
	if r.Group.Rank == 0 {
		if folder, err = files.CreateFolder(ctx, path); err != nil {
			return err
		}
		defer folder.Discard()
		if err := binsparse.Reserve(ctx, folder.Path, t.dims, slab.Format, slab.Fill, sum(counts)); err != nil {
			return err
		}
	}
	temporary, err := ranks.FromFirst(r.Group, folder.Path)
	if err != nil {
		return err
	}
	if err := binsparse.WriteSlab(ctx, temporary, t.dims, slab, spans[r.Group.Rank].begin, sum(counts[:r.Group.Rank])); err != nil {
		return r.unshared(err)
	}
	if err := r.Group.Barrier(); err != nil || r.Group.Rank > 0 {
		return err
	}
	return folder.Commit()
}

// piece is a rank's part of a file.
type piece struct {
	*files.Pieces
	slab      *storage.Tensor
	origin    int64
	temporary string        // the file, or "" if it is a stream
	out       *files.Output // on the first rank
}

func (r *Rank) writePieces(ctx context.Context, pieces *files.Pieces, t *Tensor) error {
	slab, spans, err := r.along(t, pieces.Format.Mode(0))
	if err != nil {
		return err
	}
	p := piece{Pieces: pieces, origin: spans[r.Group.Rank].begin}
	if p.slab, err = slab.As(r.env(), pieces.Format); err != nil {
		return err
	}
	if r.Group.Rank == 0 {
		if p.out, p.temporary, err = pieces.Create(); err != nil {
			return err
		}
		defer p.out.Discard()
	}
	if p.temporary, err = ranks.FromFirst(r.Group, p.temporary); err != nil {
		return err
	}
	counts, err := r.Group.Count(p.slab.Stored())
	if err != nil {
		return err
	}
	offset, known := p.Offset(total(counts[:r.Group.Rank]), slab.Type())
	if known && p.temporary != "" {
		err = r.writeInPlace(ctx, p, offset)
	} else {
		err = r.writeBySpools(ctx, p)
	}
	if err != nil {
		return err
	}
	if err := r.Group.Barrier(); err != nil || r.Group.Rank > 0 {
		return err
	}
	return p.out.Commit()
}

// writeInPlace writes a piece whose place in the file is known beforehand.
func (r *Rank) writeInPlace(ctx context.Context, p piece, offset int64) error {
	if r.Group.Rank == 0 {
		if err := p.WriteHead(p.out); err != nil {
			return err
		}
	}
	return r.writeAt(p.temporary, offset, func(file *os.File) error {
		_, err := p.WriteSlab(&counter{ctx: ctx, to: file}, p.slab, p.origin)
		return err
	})
}

func (r *Rank) writeAt(path string, offset int64, write func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return r.unshared(err)
	}
	if _, err = file.Seek(offset, io.SeekStart); err == nil {
		err = write(file)
	}
	return cmp.Or(err, file.Close())
}

// writeBySpools writes pieces whose lengths show only as they are spelled. All but the
// first wait on the disk until their places are known, and so cost no memory.
func (r *Rank) writeBySpools(ctx context.Context, p piece) (err error) {
	w := &counter{ctx: ctx, to: p.out}
	var spool *os.File
	if r.Group.Rank == 0 {
		err = p.WriteHead(w)
	} else if spool, err = files.Spool(p.temporary); err == nil {
		defer spool.Close()
		w.to = spool
	}
	if err != nil {
		return r.unshared(err)
	}
	if err := r.spell(w, p); err != nil {
		return err
	}
	lengths, err := r.Group.Count(w.written)
	switch {
	case err != nil:
		return err
	case p.temporary == "":
		return r.relay(p.out, spool, lengths)
	case r.Group.Rank == 0:
		return nil
	}
	return r.writeAt(p.temporary, total(lengths[:r.Group.Rank]), func(file *os.File) error {
		_, err := spool.Seek(0, io.SeekStart)
		if err == nil {
			_, err = io.Copy(file, spool)
		}
		return err
	})
}

// spell writes a rank's piece, and after the last one the file's tail.
func (r *Rank) spell(w io.Writer, p piece) error {
	reach, err := p.WriteSlab(w, p.slab, p.origin)
	if err != nil {
		return err
	}
	reaches, err := ranks.Gather(r.Group, reach)
	if err != nil || r.Group.Rank < r.Group.Size-1 {
		return err
	}
	return p.WriteTail(w, greatest(reaches))
}

// greatest returns the greatest number at each place of some lists, which may be nil.
func greatest(lists [][]int64) (most []int64) {
	for _, list := range lists {
		if most == nil {
			most = slices.Clone(list)
		}
		for n, number := range list {
			most[n] = max(most[n], number)
		}
	}
	return most
}

// counter counts the bytes that pass, and stops them when its context ends.
type counter struct {
	ctx     context.Context
	to      io.Writer
	written int64
}

func (c *counter) Write(bytes []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.to.Write(bytes)
	c.written += int64(n)
	return n, err
}

// relay passes the spools through the first rank, which alone has the stream.
func (r *Rank) relay(out io.Writer, spool *os.File, lengths []int64) error {
	room := make([]byte, relayPiece)
	for sender := 1; sender < len(lengths); sender++ {
		for done := int64(0); done < lengths[sender]; done += relayPiece {
			var send, receive []ranks.Message
			bytes := room[:min(relayPiece, lengths[sender]-done)]
			switch r.Group.Rank {
			case 0:
				receive = []ranks.Message{{Peer: sender, Bytes: bytes}}
			case sender:
				if _, err := spool.ReadAt(bytes, done); err != nil {
					return err
				}
				send = []ranks.Message{{Peer: 0, Bytes: bytes}}
			}
			err := r.Group.Transfer(send, receive)
			if err == nil && r.Group.Rank == 0 {
				_, err = out.Write(bytes)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// writeThroughFirst serves a format that only one process can write: the slabs visit
// the first rank in turn.
func (r *Rank) writeThroughFirst(ctx context.Context, path string, t *Tensor, h files.Header, options files.WriteOptions) error {
	slab, spans, err := r.ordered(t)
	if err != nil {
		return err
	}
	var w *files.Writer
	if r.Group.Rank == 0 {
		if w, err = files.NewWriter(ctx, r.env(), path, h, slab.Format, options); err != nil {
			return err
		}
		defer w.Discard()
		if size := int64(t.bytes()); w.Holds() && size >= r.Large {
			r.Warn(fmt.Sprintf("%s cannot be written in pieces, so rank 0 gathers all %s of it; .bspnpy, .npy, .mtx and .tns can", path, memory.Size(size)))
		}
	}
	for sender, s := range spans {
		pieces := make([]*storage.Tensor, len(spans))
		if sender == r.Group.Rank {
			pieces[0] = slab
		}
		if pieces, err = r.exchange(r.env().Budget, pieces, slab.Format); err == nil && w != nil {
			err = w.WriteSlab(pieces[0], s.begin)
		}
		if err != nil {
			return err
		}
	}
	if w == nil {
		return nil
	}
	return w.Commit()
}
