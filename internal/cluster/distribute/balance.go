package distribute

import (
	"cmp"
	"math"
	"slices"

	"github.com/taco-go/taco/internal/cluster/ranks"
	"github.com/taco-go/taco/internal/storage"
)

// This file cuts an extent into spans of about equal entries. It works from samples,
// so that one small exchange serves any mode, sorted or not, and any extent.

// The number of samples that a rank takes of a tensor, and that all ranks may.
const (
	samplesEach  = 2048
	samplesInAll = 1 << 19
)

// tolerance is the imbalance that costs less than moving a tensor does.
const tolerance = 1.15

// sample stands for Weight entries near a coordinate.
type sample struct {
	Coordinate int64
	Weight     float64
}

// sample picks one entry from each of many equal runs of the entries in places.
func (r *Rank) sample(places span, coordinate func(place int) int64) []sample {
	count := min(places.length(), samplesEach, int64(samplesInAll/r.Group.Size+1))
	samples, run := make([]sample, count), float64(places.length())/float64(count)
	for n := range samples {
		// An irrational step keeps the samples from falling in step with a dense level.
		_, phase := math.Modf(float64(n) * math.Phi)
		samples[n] = sample{coordinate(int(min(places.begin+int64((float64(n)+phase)*run), places.end-1))), run}
	}
	return samples
}

// sampleMode samples the coordinates in a mode of the entries in places.
func (r *Rank) sampleMode(t *storage.Tensor, mode int, places span) []sample {
	return r.sample(places, func(place int) (coordinate int64) {
		for coords := range t.Range(place, place+1) {
			coordinate = coords[mode]
		}
		return coordinate
	})
}

// sampleTensor returns this rank's part of the samples of a mode.
func (r *Rank) sampleTensor(t *Tensor, mode int) []sample {
	places := span{0, t.local.Stored()}
	if t.spans == nil {
		places = evenly(places.end, r.Group.Size)[r.Group.Rank]
	}
	samples := r.sampleMode(t.local, mode, places)
	for n := range samples {
		samples[n].Coordinate += r.origin(t, mode)
	}
	return samples
}

// balance returns a span of the extent for each rank, given each one's samples. It keeps
// the present spans, if there are any, unless it can do much better.
func (r *Rank) balance(mine []sample, extent int64, present []span) ([]span, error) {
	all, err := ranks.Gather(r.Group, mine)
	if err != nil {
		return nil, err
	}
	samples := slices.Concat(all...)
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.Coordinate, b.Coordinate) })
	spans := quantiles(samples, extent, r.Group.Size)
	if present != nil && heaviest(samples, present) <= tolerance*heaviest(samples, spans) {
		return present, nil
	}
	return spans, nil
}

// evenly cuts an extent into spans of about equal length.
func evenly(extent int64, count int) []span {
	spans, n := make([]span, count), int64(count)
	bound := func(k int64) int64 { return extent/n*k + extent%n*k/n }
	for k := range n {
		spans[k] = span{bound(k), bound(k + 1)}
	}
	return spans
}

// quantiles cuts an extent into spans of about equal weight. The samples ascend.
func quantiles(samples []sample, extent int64, count int) []span {
	if len(samples) == 0 {
		return evenly(extent, count)
	}
	var merged []sample
	var left float64
	for _, s := range samples {
		if last := len(merged) - 1; last >= 0 && merged[last].Coordinate == s.Coordinate {
			merged[last].Weight += s.Weight
		} else {
			merged = append(merged, s)
		}
		left += s.Weight
	}
	spans, begin := make([]span, count), int64(0)
	for rank := range spans {
		// Sharing out only what is left makes up for a heavy coordinate.
		share, taken, end := left/float64(count-rank), 0.0, extent
		for len(merged) > 0 && (taken == 0 || taken+merged[0].Weight/2 <= share) {
			taken, merged = taken+merged[0].Weight, merged[1:]
		}
		if len(merged) > 0 && rank < count-1 {
			end = merged[0].Coordinate
		}
		spans[rank], begin, left = span{begin, end}, end, left-taken
	}
	return spans
}

// heaviest returns the greatest weight in one of the spans.
func heaviest(samples []sample, spans []span) (most float64) {
	for _, s := range spans {
		var weight float64
		for ; len(samples) > 0 && samples[0].Coordinate < s.end; samples = samples[1:] {
			weight += samples[0].Weight
		}
		most = max(most, weight)
	}
	return most
}
