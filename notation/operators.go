package notation

import (
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/userop"
)

// ParseOperators reads users' operators from C source. properties holds, by
// operator, a list such as "identity=0,commutative".
func ParseOperators(sources []string, properties map[string]string) (*Operators, error) {
	operators, err := userop.Parse(sources, properties)
	if err != nil {
		return nil, err
	}
	return opaque.Seal[Operators](&operators), nil
}
