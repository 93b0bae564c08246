package distribute

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/files"
	"github.com/taco-go/taco/internal/storage"
)

// This file lets the ranks write one file side by side, each its own piece.

// relayPiece is how much of a stream passes through the first rank at a time.
const relayPiece = 4 << 20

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
