package ir

// Copy is a loop that copies a local array to memory, and may bypass the caches. In C it is no loop: the array
// stands for its destination from its declaration on. So whoever builds one must know that the destination is
// contiguous, that the kernel never reads it, and that its place and length are known at that declaration.
type Copy struct {
	Loop *For
	To   *Load // the first element that it writes
}

// NonTemporalSource returns the local array of which a loop is a Copy, or nil.
func NonTemporalSource(loop *For) *Var {
	if loop.NonTemporal == nil || loop.Independent || len(loop.Body) != 1 {
		return nil
	}
	if store, stores := loop.Body[0].(*Store); stores {
		if lanes, copies := store.Value.(*Load); copies && lanes.Array.Lanes > 0 {
			return lanes.Array
		}
	}
	return nil
}

// NonTemporalCopies returns those in a block, by the array that each reads.
func NonTemporalCopies(block []Stmt) map[*Var]Copy {
	copies := map[*Var]Copy{}
	Walk(block, func(s Stmt) {
		if loop, ok := s.(*For); ok && NonTemporalSource(loop) != nil {
			store := loop.Body[0].(*Store)
			copies[NonTemporalSource(loop)] = Copy{loop, &Load{store.Array, Replace(store.At, loop.Var, Int(0))}}
		}
	})
	return copies
}
