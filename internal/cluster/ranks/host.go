package ranks

import (
	"os"
	"slices"

	"github.com/taco-go/taco/internal/run/parallel"
)

// Share is a rank's part of its host.
type Share struct {
	Ranks   int // on the host, this one included
	Threads int
}

// seat is where a rank runs.
type seat struct {
	Host  string
	Cores []int // those that it may use; nil if that is not known
}

// ShareHost divides each host among its ranks.
func (g *Group) ShareHost() (Share, error) {
	host, err := os.Hostname()
	if err != nil {
		return Share{}, err
	}
	seats, err := Gather(g, seat{host, allowedCores()})
	if err != nil {
		return Share{}, err
	}
	return shareOf(seats, g.Rank, parallel.Cores()), nil
}

// shareOf divides a rank's threads only with the ranks that compete for its cores,
// since a launcher that binds ranks to cores has divided them already.
func shareOf(seats []seat, rank, threads int) Share {
	mine, neighbours, rivals := seats[rank], 0, 0
	for _, other := range seats {
		if other.Host != mine.Host {
			continue
		}
		neighbours++
		if mine.Cores == nil || slices.ContainsFunc(other.Cores, func(core int) bool { return slices.Contains(mine.Cores, core) }) {
			rivals++
		}
	}
	return Share{Ranks: neighbours, Threads: max(threads/rivals, 1)}
}
