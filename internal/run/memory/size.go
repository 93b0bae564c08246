package memory

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// Product multiplies sizes, saturating at math.MaxInt64.
func Product(sizes ...int64) int64 {
	product := uint64(1)
	for _, size := range sizes {
		high, low := bits.Mul64(product, uint64(size))
		if product = low; high != 0 || low > math.MaxInt64 {
			product = math.MaxInt64
		}
	}
	return int64(product)
}

// Sum adds two sizes, saturating at math.MaxInt64. A negative size has overflowed already.
func Sum(a, b int64) int64 {
	if a < 0 || b < 0 || a+b < 0 {
		return math.MaxInt64
	}
	return a + b
}

// Size spells a number of bytes for people.
func Size(bytes int64) string {
	if bytes == math.MaxInt64 || bytes < 0 {
		return "over 8 EiB"
	}
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	unit := (bits.Len64(uint64(bytes)) - 1) / 10
	return fmt.Sprintf("%.1f %ciB", float64(bytes)/float64(int64(1)<<(10*unit)), " KMGTPE"[unit])
}

// ParseSize reads a number of bytes such as 512M, 1.5GB or 2GiB. Every unit is a power of 1024.
func ParseSize(text string) (int64, error) {
	number := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I")
	scale := 1.0
	if unit := strings.IndexAny(number, "KMGT"); unit >= 0 && unit == len(number)-1 {
		number, scale = number[:unit], math.Exp2(float64(10*(1+strings.IndexByte("KMGT", number[unit]))))
	}
	size, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if size *= scale; err != nil || !(size >= 1 && size < math.MaxInt64) {
		return 0, fmt.Errorf("%q is not a size such as 512M or 4G", text)
	}
	return int64(size), nil
}
