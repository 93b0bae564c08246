package text

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"sync"
)

// This file reads plain decimals in a third of strconv's time, which decides how
// fast a file loads. It declines whatever it cannot be sure of.

// greatestPower bounds the decimal exponents in the table of powers.
const greatestPower = 330

// power is mantissa × 2^exponent: a power of ten, rounded down to 64 bits.
type power struct {
	mantissa uint64
	exponent int
}

type powers [2*greatestPower + 1]power

var powersOfTen = sync.OnceValue(func() *powers {
	const scale = 4 * greatestPower // the bits that keep the least power's quotient long enough
	top := func(n *big.Int, shift int) power {
		spare := n.BitLen() - 64
		return power{new(big.Int).Rsh(n, uint(spare)).Uint64(), spare - shift}
	}
	table, ten := new(powers), big.NewInt(10)
	up, down := new(big.Int).Lsh(big.NewInt(1), 64), new(big.Int).Lsh(big.NewInt(1), scale)
	for n := range greatestPower + 1 {
		table[greatestPower+n], table[greatestPower-n] = top(up, 64), top(down, scale)
		up.Mul(up, ten)
		down.Quo(down, ten)
	}
	return table
})

var smallPowers = [...]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// digits extends n by the digits at text[at:], eight at a time, and returns where
// they end. The number wraps if it is too long. Text must go on a word past them.
func digits(text []byte, at int, n uint64) (uint64, int) {
	const each = 0x0101010101010101
	for {
		word := binary.LittleEndian.Uint64(text[at:]) ^ '0'*each
		// A byte is now a digit if it is below ten. A carry spoils only later bytes.
		count := bits.TrailingZeros64((word+0x76*each|word)&(0x80*each)) / 8
		word <<= 64 - 8*uint(count)
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		word = (word*10000 + word>>32) & 0xffffffff
		if n, at = n*smallPowers[count]+word, at+count; count < 8 {
			return n, at
		}
	}
}

// decimal reads a number such as -1.5e3 at text[at:], and returns where it ends.
func (p *powers) decimal(text []byte, at int) (x float64, end int, ok bool) {
	var sign uint64
	if text[at] == '-' {
		sign = 1
	}
	start := at + int(sign)
	mantissa, at := digits(text, start, 0)
	length, exponent := at-start, 0
	if text[at] == '.' {
		point := at + 1
		mantissa, at = digits(text, point, mantissa)
		length, exponent = length+at-point, point-at
	}
	if length == 0 || length > 19 && length-leadingZeros(text[start:at]) > 19 {
		return 0, 0, false
	}
	if text[at]|0x20 == 'e' {
		direction := 1
		if at++; text[at] == '-' || text[at] == '+' {
			direction, at = ','-int(text[at]), at+1 // the comma lies between the signs
		}
		size, end := digits(text, at, 0)
		if end == at || end > at+4 {
			return 0, 0, false
		}
		exponent, at = exponent+direction*int(size), end
	}
	magnitude, ok := p.round(mantissa, exponent)
	return math.Float64frombits(magnitude | sign<<63), at, ok
}

func leadingZeros(number []byte) (count int) {
	for n := 0; n < len(number) && number[n] <= '0'; n++ {
		if number[n] == '0' {
			count++
		}
	}
	return count
}

// round returns the bits of the float nearest to mantissa × 10^exponent. This is the
// first step of Eisel and Lemire's method: the product's high word is at most one
// too low, which matters only next to a tie.
func (p *powers) round(mantissa uint64, exponent int) (float uint64, ok bool) {
	if mantissa == 0 || exponent < -greatestPower || exponent > greatestPower {
		return 0, mantissa == 0
	}
	ten, shift := p[exponent+greatestPower], bits.LeadingZeros64(mantissa)
	high, _ := bits.Mul64(mantissa<<shift, ten.mantissa)
	spare := 10 + high>>63 // the bits below the 53 to keep
	half := uint64(1) << (spare - 1)
	rest, biased := high&(2*half-1), ten.exponent+64-shift+int(spare)+52+1023
	// The mantissa's leading bit adds one to the exponent, and so may its rounding.
	float = uint64(biased-1)<<52 + high>>spare + rest>>(spare-1)
	return float, half-rest > 1 && biased > 0 && biased < 2046
}
