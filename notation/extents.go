package notation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
)

// stateExtents attaches the context's extents to what they name.
func (c *checker) stateExtents() error {
	for _, name := range slices.Sorted(maps.Keys(c.Extents)) {
		stated, err := c.parseSizes(c.Extents[name])
		if err != nil {
			return fmt.Errorf("the extent of %s: %w", name, err)
		}
		if c.program.IsOutline() && c.template.isOpen(name) {
			continue
		}
		if wanted, fits := c.state(name, stated); !fits {
			return fmt.Errorf("%w: %q is the wrong number of extents for %s, which takes %d", tree.ErrShape, c.Extents[name], name, wanted)
		}
	}
	for twin, v := range c.twins {
		twin.Stated = cmp.Or(twin.Stated, v.Stated)
	}
	for _, use := range c.extentUses {
		use.node.Tensor.Replaced = false
	}
	return c.checkExtentModes()
}

// state gives sizes to each operand, result and index of a name. If they do not fit
// one of those, it returns how many would.
func (c *checker) state(name string, stated []*tree.Node) (wanted int, fits bool) {
	for _, t := range c.program.Inputs() {
		if t == c.current[name] && t.Order == unstated {
			t.Order = len(stated)
		}
		if t.Name == name && len(stated) == t.Order {
			t.Stated = stated
		} else if t.Name == name && !slices.Contains(c.program.Indices(), name) {
			return t.Order, false
		}
	}
	for _, s := range c.program.Statements {
		vars := slices.DeleteFunc(slices.Clone(s.Vars), func(v *tree.Var) bool { return v.Name != name || v.Hidden() })
		switch isResult := s.Result.Name == name && !s.Result.Hidden; {
		case len(vars) > 0 && len(stated) != 1:
			return 1, false
		case len(vars) > 0:
			for _, v := range vars {
				v.Stated = stated[0]
			}
		case isResult && len(stated) != len(s.Free):
			return len(s.Free), false
		case isResult:
			for mode, v := range s.Free {
				v.Stated = stated[mode]
			}
		}
	}
	return 0, true
}

func (c *checker) parseSizes(text string) ([]*tree.Node, error) {
	syntax, err := parse(sizesParser, text)
	if err != nil {
		return nil, err
	}
	// Extents are those of the operands, not of the results that replace them.
	inner := &checker{source: text, program: c.program, current: map[string]*tree.Tensor{}}
	for _, t := range c.program.Inputs() {
		inner.current[t.Name] = t
	}
	inner.begin(text, 0)
	var nodes []*tree.Node
	for _, e := range syntax.List {
		nodes = append(nodes, inner.size(e))
	}
	c.extentUses = append(c.extentUses, inner.extentUses...)
	return nodes, inner.err
}

// extentUse is a call of extent(), whose mode is checked once every order is known.
type extentUse struct {
	source string
	node   *tree.Node
}

func (c *checker) checkExtentModes() error {
	for _, use := range c.extentUses {
		switch t := use.node.Tensor; {
		case t.Order == unstated && c.current[t.Name] != nil && !c.current[t.Name].Input:
			return tree.Errorf(use.source, use.node.Offset, "%s is a result, and has no extents until it is computed", t.Name)
		case t.Order == unstated || t.Measured:
			t.Order, t.Measured = max(t.Order, min(use.node.Mode, storage.MaxOrder-1)+1), true
		}
		if t := use.node.Tensor; use.node.Mode >= t.Order {
			return tree.Errorf(use.source, use.node.Offset, "%s has %s, counted from 0, and so no mode %d",
				t.Name, counted(t.Order, "mode", "modes"), use.node.Mode)
		}
	}
	return nil
}
