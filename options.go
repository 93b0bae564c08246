package taco

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/scalar"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/internal/suggest"
	"github.com/taco-go/taco/internal/tree"
	"github.com/taco-go/taco/notation"
)

// Option says something about a program that its text does not.
//
// An operand brings its own format, type and fill. For an operand's name those
// options matter only where there is no data, as in [Program.Source].
type Option struct {
	kind  optionKind
	name  string
	text  string
	value scalar.Value
	elem  formats.Type
}

type optionKind uint8

const (
	formatOption optionKind = iota + 1
	typeOption
	fillOption
	extentOption
	operatorOption
	propertyOption
	scheduleOption
	tensorOption
)

// Format stores the named result in a format, such as "ds" or "csc". Without it, a
// result gets one that suits it.
func Format(name, format string) Option { return Option{kind: formatOption, name: name, text: format} }

// Type gives the named result an element type. If that is wider than the
// expression's, the arithmetic is carried in it.
func Type(name string, t formats.Type) Option {
	return Option{kind: typeOption, name: name, elem: t}
}

// Fill gives the named result a fill value. Without it, the fill follows from the
// operands'; with any other, a sparse result is computed at every coordinate.
func Fill[T formats.Element](name string, value T) Option {
	return Option{kind: fillOption, name: name, value: scalar.Of(value)}
}

// Extent states the extent of an index, which is needed where no operand settles
// it. The size is a whole number or a formula such as "extent(A,1) - 2". With the
// name of a result, it lists the size of each mode, as in "10,20".
func Extent(name, size string) Option { return Option{kind: extentOption, name: name, text: size} }

// Operator adds the functions in source, which is C over scalars, to the notation.
func Operator(source string) Option { return Option{kind: operatorOption, text: source} }

// Properties declares what cannot be derived about the named operator, as in
// "identity=0,commutative,associative". The declaration is tried on sample values.
func Properties(name, list string) Option {
	return Option{kind: propertyOption, name: name, text: list}
}

// Declare says that name is a tensor, although a function has it too. Any other
// option for the name says the same, and so does passing the tensor to Eval.
func Declare(name string) Option { return Option{kind: tensorOption, name: name} }

func (o Option) appendKey(key []byte) []byte {
	key = fmt.Appendf(key, "%d%q%q%d,%d,", o.kind, o.name, o.text, o.elem, o.value.Type)
	return o.value.Append(key)
}

func (o Option) namesTensor() bool {
	return o.kind == formatOption || o.kind == typeOption || o.kind == fillOption || o.kind == tensorOption
}

// parse checks a program's text under its options.
func parse(text string, declared []string, options []Option) (*notation.Program, error) {
	context := notation.Context{Tensors: declared, Extents: map[string]string{}}
	var sources []string
	properties := map[string]string{}
	for _, o := range options {
		switch {
		case o.namesTensor():
			context.Tensors = append(context.Tensors, o.name)
		case o.kind == extentOption:
			context.Extents[o.name] = o.text
		case o.kind == operatorOption:
			sources = append(sources, o.text)
		case o.kind == propertyOption:
			properties[o.name] = strings.TrimPrefix(properties[o.name]+","+o.text, ",")
		}
	}
	if len(sources)+len(properties) > 0 {
		var err error
		if context.Operators, err = notation.ParseOperators(sources, properties); err != nil {
			return nil, err
		}
	}
	return notation.Parse(text, context)
}

// wishes returns what the options ask of each named tensor.
func wishes(program *tree.Program, options []Option) (map[string]plan.Wish, error) {
	asked := map[string]plan.Wish{}
	for _, o := range options {
		t := program.Last(o.name)
		if err := checkName(program, o, t); err != nil {
			return nil, err
		}
		wish := asked[o.name]
		switch o.kind {
		case formatOption:
			format, err := storage.ParseFormat(o.text, t.Order)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", o.name, err)
			}
			wish.Format = &format
		case typeOption:
			if wish.Type = scalar.Type(o.elem); !slices.Contains(scalar.Types(), wish.Type) {
				return nil, fmt.Errorf("%s: there is no element type %d", o.name, wish.Type)
			}
		case fillOption:
			wish.Fill = o.value
		}
		asked[o.name] = wish
	}
	return asked, nil
}

func checkName(program *tree.Program, o Option, t *tree.Tensor) error {
	if t != nil || o.kind == tensorOption || !o.namesTensor() && o.kind != extentOption {
		return nil
	}
	names, what := program.Names(), "tensor"
	if o.kind == extentOption {
		names, what = append(names, program.Indices()...), "index or tensor"
	}
	if slices.Contains(names, o.name) {
		return nil
	}
	return fmt.Errorf("the program has no %s %s%s", what, o.name, suggest.Hint(o.name, names))
}
