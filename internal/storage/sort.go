package storage

import (
	"math/bits"
	"slices"

	"github.com/taco-go/taco/internal/memory"
	"github.com/taco-go/taco/internal/parallel"
)

// digitBits keeps a pass's write positions within the first-level cache.
const digitBits = 11

// Sort orders the entries by their coordinates in modes, the first mode slowest.
// It is stable, so repeats are later combined in the order in which they came.
func (e *Entries) Sort(env Env, modes []int) error {
	// Entries that are in order by the last modes need only be sorted by the first.
	unsorted := 0
	for unsorted < len(modes) && !e.sortedBy(modes[unsorted:]) {
		unsorted++
	}
	if unsorted == 0 {
		return nil
	}
	order, err := e.sortedOrder(env, modes[:unsorted])
	if err != nil {
		return err
	}
	defer memory.Free(env.Budget, order)
	for _, a := range e.Arrays() {
		if *a, err = a.gather(env, order); err != nil {
			return err
		}
		memory.Free(env.Budget, a.Bytes) // for the array that it replaces
	}
	return nil
}

func (e *Entries) sortedBy(modes []int) bool {
	for n := 1; n < e.Len(); n++ {
		if level := e.firstDifference(modes, n); level < len(modes) && e.Coords[modes[level]].Int(n) < e.Coords[modes[level]].Int(n-1) {
			return false
		}
	}
	return true
}

// firstDifference returns the first of modes in which entry n differs from the one before.
func (e *Entries) firstDifference(modes []int, n int) int {
	for level, mode := range modes {
		if crd := &e.Coords[mode]; crd.Int(n) != crd.Int(n-1) {
			return level
		}
	}
	return len(modes)
}

// sortedOrder returns the entries' numbers in sorted order. Each number shares a
// word with as many bits of the key as fit, least significant bits first.
func (e *Entries) sortedOrder(env Env, modes []int) ([]int64, error) {
	words, err := memory.Make[int64](env.Budget, int64(e.Len()))
	if err != nil {
		return nil, err
	}
	spare, err := memory.Make[int64](env.Budget, int64(e.Len()))
	if err != nil {
		return nil, err
	}
	defer memory.Free(env.Budget, spare)
	for n := range words {
		words[n] = int64(n)
	}
	parts, numberBits := parallel.Parts(env.Threads, len(words)), bits.Len(uint(len(words)))
	for _, mode := range slices.Backward(modes) {
		crd, width := e.Coords[mode], bits.Len64(uint64(e.Dims[mode]-1))
		for low := 0; low < width; low += 64 - numberBits {
			parallel.Ranges(parts, len(words), func(_, begin, end int) {
				for n := begin; n < end; n++ {
					number := words[n] & (1<<numberBits - 1)
					words[n] = crd.Int(int(number))>>low<<numberBits | number
				}
			})
			for shift := numberBits; shift < min(numberBits+width-low, 64); shift += digitBits {
				distribute(spare, words, uint(shift), parts)
				words, spare = spare, words
			}
		}
	}
	for n := range words {
		words[n] &= 1<<numberBits - 1
	}
	return words, nil
}

// distribute is one pass of a radix sort.
func distribute(to, from []int64, shift uint, parts int) {
	const digits = 1 << digitBits
	next := make([][digits]int, parts)
	parallel.Ranges(parts, len(from), func(part, begin, end int) {
		for _, word := range from[begin:end] {
			next[part][uint64(word)>>shift%digits]++
		}
	})
	total := 0
	for digit := range digits {
		for part := range next {
			next[part][digit], total = total, total+next[part][digit]
		}
	}
	parallel.Ranges(parts, len(from), func(part, begin, end int) {
		for _, word := range from[begin:end] {
			place := &next[part][uint64(word)>>shift%digits]
			to[*place] = word
			*place++
		}
	})
}
