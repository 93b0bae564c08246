package text

import (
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

var smallPowers = [16]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// decimal reads a number such as -1.5e3, and returns where it ends.
func (p *powers) decimal(text chars, at int) (x float64, end int, ok bool) {
	sign := (uint64(text.char(at)^'-') - 1) >> 63 // with no branch, since signs are often random
	start := at + int(sign)
	mantissa, at := text.digits(start, 0)
	length, exponent := at-start, 0
	if text.char(at) == '.' {
		at++
		point, e := at, text.eight(at)
		if e.others() == 0 {
			mantissa, at, e = mantissa*1e8+e.whole(), at+8, text.eight(at+8)
		}
		count := e.digits()
		mantissa, at = text.digits(at+count, mantissa*smallPowers[count&15]+e.number(count))
		length, exponent = length+at-point, point-at
	}
	if uint(length-1) >= 19 && (length == 0 || length-leadingZeros(text.field(start, at)) > 19) {
		return 0, 0, false
	}
	if text.char(at)|0x20 == 'e' {
		direction := 1
		if at++; (text.char(at)-'+')&^2 == 0 { // either sign, and the comma lies between them
			direction, at = ','-int(text.char(at)), at+1
		}
		size, end := text.digits(at, 0)
		if uint(end-at-1) >= 4 {
			return 0, 0, false
		}
		exponent, at = exponent+direction*int(size), end
	}
	if mantissa == 0 || uint(exponent+greatestPower) >= uint(len(p)) {
		return math.Float64frombits(sign << 63), at, mantissa == 0
	}
	magnitude, ok := p[exponent+greatestPower].times(mantissa)
	return math.Float64frombits(magnitude | sign<<63), at, ok
}

func leadingZeros(number string) (count int) {
	for n := 0; n < len(number) && number[n] <= '0'; n++ {
		if number[n] == '0' {
			count++
		}
	}
	return count
}

// times returns the bits of the float nearest to a product. This is the first step of Eisel and
// Lemire's method: the high word is less than 2 too low, or 4 once it is doubled, which matters
// only next to a tie.
func (ten power) times(n uint64) (float uint64, ok bool) {
	shift := bits.LeadingZeros64(n)
	high, _ := bits.Mul64(n<<(shift&63), ten.mantissa)
	top := high >> 63
	high += high & (top - 1)
	// The 53 bits to keep start with a 1, which adds one to the exponent, and so may their rounding.
	biased := uint64(ten.exponent-shift+64+10+52+1022) + top
	return biased<<52 + (high>>10+1)>>1, (1024-high)%2048 > 3 && biased < 2045
}
