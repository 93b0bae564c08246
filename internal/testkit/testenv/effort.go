package testenv

import (
	"fmt"
	"os"
	"strconv"
)

// effortVariable is the one setting for how long tests run. Unset or 0, they take a
// sample that keeps "go test ./..." quick. At 1, as in .ci/run, they run in full.
// Each step beyond adds as many random cases again.
const effortVariable = "TACO_TEST_EFFORT"

// effort is read anew by each test, so that the go command counts it in its cache's key.
func effort() int {
	text := os.Getenv(effortVariable)
	level, err := strconv.Atoi(text)
	if text != "" && (err != nil || level < 0) {
		panic(fmt.Sprintf("%s is %q, not a whole number from 0 up", effortVariable, text))
	}
	return level
}

// Thorough reports whether the tests run in full, the slowest included.
func Thorough() bool { return effort() > 0 }

// Sampled reports whether the nth case of a list is tried: one in every so many is, or in a thorough run each.
func Sampled(n, every int) bool { return n%every == 0 || Thorough() }

// Count returns how many random cases to try: quick, or in a thorough run a multiple of full.
func Count(quick, full int) int {
	if !Thorough() {
		return quick
	}
	return full * effort()
}
