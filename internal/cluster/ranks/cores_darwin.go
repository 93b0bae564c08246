package ranks

// allowedCores knows nothing: macOS does not bind processes to cores.
func allowedCores() []int { return nil }
