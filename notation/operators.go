package notation

import "errors"

// ParseOperators reads users' operators from C source. properties holds, by
// operator, a list such as "identity=0,commutative".
func ParseOperators(sources []string, properties map[string]string) (*Operators, error) {
	return nil, errors.New("operators written in C are not supported yet")
}
