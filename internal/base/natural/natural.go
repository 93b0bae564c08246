// Package natural orders text as people do: day_2 before day_10.
package natural

import "cmp"

// Compare orders runs of digits by their value, and ASCII letters without regard to
// case. Texts that differ only in case or in leading zeros are ordered by their bytes.
func Compare[T string | []byte](a, b T) int {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		if !isDigit(a[i]) || !isDigit(b[j]) {
			if order := cmp.Compare(lower(a[i]), lower(b[j])); order != 0 {
				return order
			}
			i, j = i+1, j+1
			continue
		}
		var x, y T
		x, i = number(a, i)
		y, j = number(b, j)
		if order := cmp.Or(cmp.Compare(len(x), len(y)), compareBytes(x, y)); order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(len(a)-i, len(b)-j), compareBytes(a, b))
}

// number returns the digits that start at begin, without leading zeros, and their end.
func number[T string | []byte](text T, begin int) (digits T, end int) {
	for begin < len(text) && text[begin] == '0' {
		begin++
	}
	for end = begin; end < len(text) && isDigit(text[end]); {
		end++
	}
	return text[begin:end], end
}

func compareBytes[T string | []byte](a, b T) int {
	for n := range min(len(a), len(b)) {
		if a[n] != b[n] {
			return cmp.Compare(a[n], b[n])
		}
	}
	return cmp.Compare(len(a), len(b))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
