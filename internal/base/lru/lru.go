// Package lru is a small table that forgets its least recently used entry when full.
package lru

import (
	"sync"
	"sync/atomic"
)

// Table maps byte strings to values. It is safe for concurrent use, and a hit
// allocates nothing. The zero Table is empty.
type Table[V any] struct {
	mu      sync.RWMutex
	entries map[string]*entry[V]
	clock   atomic.Int64
}

type entry[V any] struct {
	value V
	used  atomic.Int64
}

// Get returns the value for a key.
func (t *Table[V]) Get(key []byte) (value V, ok bool) {
	t.mu.RLock()
	e := t.entries[string(key)]
	t.mu.RUnlock()
	if e == nil {
		return value, false
	}
	if e.used.Load() != t.clock.Load() {
		e.used.Store(t.clock.Add(1))
	}
	return e.value, true
}

// Put adds an entry, and keeps no more than capacity.
func (t *Table[V]) Put(key []byte, value V, capacity int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		t.entries = map[string]*entry[V]{}
	}
	oldest := string(key)
	t.entries[oldest] = &entry[V]{value: value}
	t.entries[oldest].used.Store(t.clock.Add(1))
	if len(t.entries) <= capacity {
		return
	}
	for other, e := range t.entries {
		if e.used.Load() < t.entries[oldest].used.Load() {
			oldest = other
		}
	}
	delete(t.entries, oldest)
}

// Clear forgets every entry.
func (t *Table[V]) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entries = nil
}
