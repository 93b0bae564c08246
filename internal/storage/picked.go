package storage

// Picked returns a copy of the elements of a at the given places.
func (a Array) Picked(env Env, places []int64) (Array, error) { return a.gather(env, places) }
