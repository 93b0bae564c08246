package taco

// AlwaysChunk makes an engine cut even the smallest step into chunks.
func (e *Engine) AlwaysChunk() *Engine {
	e.leastWork = 2e6
	return e
}
