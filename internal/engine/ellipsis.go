package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/lru"
	"github.com/taco-go/taco/internal/base/opaque"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/notation"
)

// This file serves programs that have a ... for any number of indices. Such a program is only an outline,
// with no statements to run. Each call goes to an expansion: the program prepared anew for its operands' orders.

// maxExpansions bounds those that an outline remembers.
const maxExpansions = 64

// outline is what it takes to prepare a program again.
type outline struct {
	declared   []string
	options    []Option
	open       []string            // the operands whose orders the text leaves open
	stated     map[string]int      // the orders that the options give to open tensors
	expansions lru.Table[*Program] // by the orders of the open operands
}

// completeOutline checks the options as far as they hold for every order.
func (p *Program) completeOutline(declared []string, options []Option) error {
	o := &outline{declared: slices.Clone(declared), options: slices.Clone(options), stated: map[string]int{}}
	for _, t := range p.tree.Inputs() {
		if t.Open {
			o.open = append(o.open, t.Name)
		}
	}
	var general []Option
	for _, option := range options {
		if t := p.tree.Last(option.name); t == nil || !t.Open || option.kind != formatOption && option.kind != extentOption {
			general = append(general, option)
		} else if err := o.state(option); err != nil {
			return fmt.Errorf("%s: %w", option.name, err)
		}
	}
	p.outline = o
	if _, err := specs(p.tree, general); err != nil {
		return err
	}
	if slices.ContainsFunc(options, func(o Option) bool { return o.kind == scheduleOption && strings.Contains(o.text, tree.Unnamed) }) {
		return nil // only some orders have those indices
	}
	_, err := bindSchedule(p.tree, declared, options)
	return err
}

// state notes the order that a shape or a format gives its tensor. A format such as csf gives none.
func (o *outline) state(option Option) error {
	if option.kind == extentOption {
		o.stated[option.name] = countSizes(option.text)
		return nil
	}
	var suited []int
	for order := range storage.MaxOrder + 1 {
		if _, err := storage.ParseFormat(option.text, order); err == nil {
			suited = append(suited, order)
		}
	}
	if len(suited) == 1 {
		o.stated[option.name] = suited[0]
	} else if len(suited) == 0 {
		_, err := storage.ParseFormat(option.text, likelyOrder(option.text))
		return err
	}
	return nil
}

// countSizes returns the length of a list such as "10,extent(A,1)".
func countSizes(list string) int {
	count, depth := 1, 0
	for _, c := range list {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			count++
		}
	}
	return count
}

// likelyOrder returns the order that a faulty format was meant for, so that its error names the fault.
func likelyOrder(format string) int {
	if letters := format[:strings.IndexAny(format+":", ":+")]; strings.Trim(letters, string(storage.Kinds())) == "" {
		return len(letters)
	}
	return 2
}

// StatedOrder returns the order that the text or the options give to an operand, unless only its data can.
func (p *Program) StatedOrder(operand *tree.Tensor) (order int, stated bool) {
	if p.outline == nil || !operand.Open {
		return operand.Order, !operand.Measured
	}
	order, stated = p.outline.stated[operand.Name]
	return order, stated
}

// For returns the program that serves some operands, any of which may be missing. It is p itself unless that has a ... in it.
func (p *Program) For(operands Tensors) (*Program, error) {
	if p.outline == nil {
		return p, nil
	}
	return p.ForOrders(func(name string) (int, bool) {
		if t := opaque.Open(operands[name]); t != nil {
			return t.Order(), true
		}
		return 0, false
	})
}

// ForOrders is like For, given a function that tells the order of each operand that has one.
func (p *Program) ForOrders(orderOf func(name string) (int, bool)) (*Program, error) {
	o := p.outline
	if o == nil {
		return p, nil
	}
	const missing = 0xff
	key := make([]byte, 0, 64)
	for _, name := range o.open {
		if order, ok := orderOf(name); ok {
			key = append(key, byte(order))
		} else {
			key = append(key, missing)
		}
	}
	if expansion, ok := o.expansions.Get(key); ok {
		return expansion, nil
	}
	orders := maps.Clone(o.stated)
	for n, name := range o.open {
		if key[n] != missing {
			orders[name] = int(key[n])
		}
	}
	expansion, err := p.expand(orders)
	if err == nil {
		o.expansions.Put(key, expansion, maxExpansions)
	}
	return expansion, err
}

func (p *Program) expand(orders map[string]int) (*Program, error) {
	checked, err := p.tree.Expand(orders)
	if err != nil {
		return nil, err
	}
	expansion := &Program{engine: p.engine, parsed: opaque.Seal[notation.Program](checked), tree: checked, origin: p}
	if err := expansion.complete(p.outline.declared, p.optionsFor(orders)); err != nil {
		return nil, err
	}
	return expansion, nil
}

// optionsFor leaves out the format of an operand that has brought one of another order.
func (p *Program) optionsFor(orders map[string]int) []Option {
	options := slices.Clone(p.outline.options)
	for n, o := range options {
		if order, known := orders[o.name]; known && o.kind == formatOption && p.tree.Last(o.name).Input {
			if _, err := storage.ParseFormat(o.text, order); err != nil {
				options[n] = Declare(o.name)
			}
		}
	}
	return options
}

// forRun is For, for a call that needs every operand.
func (p *Program) forRun(operands Tensors) (*Program, error) {
	expansion, err := p.For(operands)
	if err == nil {
		return expansion, nil
	}
	for _, ref := range p.tree.Inputs() {
		if !ref.Optional && opaque.Open(operands[ref.Name]) == nil {
			return nil, missingOperand(ref, operands)
		}
	}
	return nil, err
}
