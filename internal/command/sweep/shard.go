package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Shard is one of Count equal shares of a sweep. The zero Shard is all of it.
type Shard struct{ Index, Count int }

// ParseShard reads K/N. Since N/N and 0/N are the same share, K may be counted
// from either 0 or 1.
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(before)
	count, badCount := strconv.Atoi(after)
	if badIndex != nil || badCount != nil || count < 1 || index < 0 || index > count {
		return Shard{}, errors.New("expected K/N, the Kth of N shares, as in 2/8")
	}
	return Shard{(index + count - 1) % count, count}, nil
}

// LargestFirst returns the items in an order that every process agrees on.
func LargestFirst(items []Item) []Item {
	return slices.SortedFunc(slices.Values(items), func(a, b Item) int {
		return cmp.Or(cmp.Compare(b.Size, a.Size), strings.Compare(a.Name, b.Name))
	})
}

// Of returns the shard's items. Each item, the largest first, goes to the share
// that has least so far.
func (s Shard) Of(items []Item) (mine []Item) {
	if s.Count == 0 {
		return items
	}
	loads := make([]int64, min(s.Count, len(items)))
	for _, item := range LargestFirst(items) {
		lightest := slices.Index(loads, slices.Min(loads))
		if loads[lightest] += max(item.Size, 1); lightest == s.Index {
			mine = append(mine, item)
		}
	}
	return mine
}

// Runs returns the shard's runs. Those of an item stay together, so that it is read once and its
// cases are timed on one machine, unless that would leave a share with nothing.
func (s Shard) Runs(runs []Run) (mine []Run) {
	whole := len(slices.CompactFunc(slices.Clone(runs), func(a, b Run) bool { return a.Item == b.Item })) >= s.Count
	var lots []Item
	members := map[string][]Run{}
	for _, run := range runs {
		name := run.Name
		if !whole {
			name += fmt.Sprintf("/%09d", run.Case)
		}
		if members[name] == nil {
			lots = append(lots, Item{Name: name, Size: run.Size})
		}
		members[name] = append(members[name], run)
	}
	for _, lot := range s.Of(lots) {
		mine = append(mine, members[lot.Name]...)
	}
	return mine
}
