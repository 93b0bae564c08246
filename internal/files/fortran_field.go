package files

import (
	"strconv"
	"strings"
)

// editModes holds what edit descriptors set for the fields after them.
type editModes struct {
	scale        int  // kP: a field without an exponent is 10^k times its number
	blankZero    bool // BZ: blanks after the first character are zeros, where they are otherwise ignored
	decimalComma bool // DC
}

// fortranField is the text of one number, with the rules for reading it.
type fortranField struct {
	text     string
	decimals int // the digits that follow the implied point, if the text has none
	editModes
}

func isBlank(text string) bool { return strings.TrimLeft(text, " \t") == "" }

// packed returns the text without blanks.
func (f fortranField) packed() string {
	text := strings.TrimLeft(f.text, " \t")
	if f.decimalComma {
		text = strings.Replace(text, ",", ".", 1)
	}
	if f.blankZero && !strings.ContainsAny(text, "nN") { // the blanks after Inf and NaN stay blanks
		return strings.ReplaceAll(text, " ", "0")
	}
	return strings.ReplaceAll(strings.TrimRight(text, " \t"), " ", "")
}

// number returns the field as C would spell it, and whether its decimal point was implied.
// Text that is not made of a sign, digits and an exponent is returned as it is.
func (f fortranField) number() (spelt string, implied bool) {
	text := f.packed()
	sign, rest := cutSign(text)
	whole, rest := cutDigits(rest)
	rest, hasPoint := strings.CutPrefix(rest, ".")
	fraction, rest := cutDigits(rest)
	exponent, ok := -f.scale, true
	if rest != "" {
		exponent, ok = parseExponent(rest)
	}
	switch {
	case !ok && strings.HasPrefix(strings.ToLower(whole+rest), "nan(") && strings.HasSuffix(rest, ")"):
		return "nan", false
	case !ok:
		return strings.TrimSpace(f.text), false
	case whole == "" && fraction == "":
		return sign + "0", false
	case !hasPoint && f.decimals > 0:
		exponent, implied = exponent-f.decimals, strings.Trim(whole, "0") != ""
	case rest == "" && exponent == 0, rest != "" && rest[0]|0x20 == 'e':
		return text, false
	}
	return text[:len(text)-len(rest)] + "e" + strconv.Itoa(exponent), implied
}

// parseExponent reads an exponent, whose letter may be left out before a sign.
func parseExponent(text string) (int, bool) {
	if strings.IndexByte("EeDdQq", text[0]) >= 0 {
		text = text[1:]
	}
	exponent, err := strconv.ParseInt(text, 10, 32)
	return int(exponent), err == nil
}

func cutSign(text string) (sign, rest string) {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[:1], text[1:]
	}
	return "", text
}

func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}
