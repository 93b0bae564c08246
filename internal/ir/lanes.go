package ir

// StoreOfLanes returns a loop over lanes that only stores them side by side in memory, with that store; or nil.
func StoreOfLanes(s Stmt) (*For, *Store) {
	loop, ok := s.(*For)
	if !ok || loop.Vectors == 0 || len(loop.Body) != 1 {
		return nil, nil
	}
	isFixed := func(e Expr) bool { return !Mentions(e, func(v *Var) bool { return v == loop.Var }) }
	if store, ok := loop.Body[0].(*Store); ok && store.Array.Lanes == 0 && StepsWith(store.At, loop.Var, isFixed) {
		return loop, store
	}
	return nil, nil
}

// StreamedCopy returns the first element that a loop over lanes writes past the caches, and the local
// array that it copies whole to there. For any other statement it returns nil.
func StreamedCopy(s Stmt) (to *Load, from *Var) {
	loop, store := StoreOfLanes(s)
	if store == nil || loop.NonTemporal == nil {
		return nil, nil
	}
	if lanes, copies := store.Value.(*Load); copies && lanes.At == Expr(loop.Var) && loop.End == Int(lanes.Array.Lanes) {
		return &Load{store.Array, Replace(store.At, loop.Var, Int(0))}, lanes.Array
	}
	return nil, nil
}

// IsStreamedCopy reports whether a statement is one.
func IsStreamedCopy(s Stmt) bool {
	to, _ := StreamedCopy(s)
	return to != nil
}
