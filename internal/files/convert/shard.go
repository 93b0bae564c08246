package convert

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/taco-go/taco/internal/command/sweep"
	"github.com/taco-go/taco/internal/files"
)

// This file shares the parts among processes.

// Share returns a shard's parts, dealt out by size. Streams go to the first shard,
// which alone has standard input.
func Share(parts []Part, shard sweep.Shard) (mine []Part) {
	var items []sweep.Item
	byName := map[string]Part{}
	for _, part := range parts {
		if files.IsStream(part.Path) {
			if shard.Index == 0 {
				mine = append(mine, part)
			}
			continue
		}
		item := sweep.Item{Name: strconv.Itoa(part.Number)}
		if info, err := os.Stat(part.Path); err == nil { // else reading it will say what is wrong
			item.Size = info.Size()
		}
		items, byName[item.Name] = append(items, item), part
	}
	for _, item := range shard.Of(items) {
		mine = append(mine, byName[item.Name])
	}
	return mine
}

// Pieces returns the folders of so many pieces in a scratch folder.
func Pieces(scratch string, count int) []string {
	pieces := make([]string, count)
	for n := range pieces {
		pieces[n] = filepath.Join(scratch, strconv.Itoa(n))
	}
	return pieces
}

// RunShard gathers one shard's parts, for processes that may start at any time and have
// only a file system in common. The last to finish writes the output; the others get no
// result. Shards belong together if they have the same inputs, output and settings.
func RunShard(ctx context.Context, parts []Part, output string, shard sweep.Shard, settings string, o Options) (*Result, error) {
	if files.IsStream(output) {
		return nil, errors.New("shards cannot share a stream; name a file to write")
	}
	if err := CheckOutput(parts, output); err != nil {
		return nil, err
	}
	meeting := filepath.Join(cmp.Or(o.Scratch, filepath.Dir(filepath.Clean(output))), meetingName(parts, output, shard.Count, settings))
	pieces := Pieces(meeting, shard.Count)
	scratch, err := o.MakeScratch(output)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if own := pieces[shard.Index]; !isComplete(own) {
		if err := o.deposit(ctx, Share(parts, shard), filepath.Join(scratch, "piece"), own); err != nil {
			return nil, err
		}
	}
	for _, piece := range pieces {
		if !isComplete(piece) {
			return nil, nil
		}
	}
	// Of shards that finish together, only one can take the pieces away.
	taken := filepath.Join(scratch, "all")
	if err := os.Rename(meeting, taken); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	result, err := Merge(ctx, Pieces(taken, shard.Count), output, o)
	if err != nil && os.Rename(taken, meeting) == nil {
		err = fmt.Errorf("%w; the shards' work stays in %s, and running any of them again goes on from there", err, meeting)
	}
	return result, err
}

// deposit gathers parts in a new folder, and then moves that to its place.
func (o Options) deposit(ctx context.Context, parts []Part, folder, place string) error {
	if err := os.Mkdir(folder, 0o777); err != nil {
		return err
	}
	if err := Gather(ctx, parts, folder, o); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(place), 0o777); err != nil {
		return err
	}
	return os.Rename(folder, place)
}

// meetingName names the folder in which shards leave their pieces, so that no piece of
// other or older inputs is ever taken up.
func meetingName(parts []Part, output string, count int, settings string) string {
	key := fmt.Appendf(nil, "%d%q%q", count, output, settings)
	for _, part := range parts {
		key = fmt.Appendf(key, "%q", part.Path)
		if info, err := os.Stat(part.Path); err == nil {
			key = fmt.Append(key, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf(".taco-shards-%.8x.tmp", sha256.Sum256(key))
}
