package engine

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/lang/tree"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
	"github.com/taco-go/taco/notation"
)

// Option says something about a program that its text does not. Package taco
// documents each kind.
type Option struct {
	kind  optionKind
	name  string
	text  string
	value scalar.Value
	elem  scalar.Type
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

// Format stores the named result in a format.
func Format(name, format string) Option { return Option{kind: formatOption, name: name, text: format} }

// Type gives the named result an element type.
func Type(name string, t scalar.Type) Option { return Option{kind: typeOption, name: name, elem: t} }

// Fill gives the named result a fill value.
func Fill(name string, value scalar.Value) Option {
	return Option{kind: fillOption, name: name, value: value}
}

// Extent states the extent of an index, or the shape of a result.
func Extent(name, size string) Option { return Option{kind: extentOption, name: name, text: size} }

// Operator adds the C functions in source to the notation.
func Operator(source string) Option { return Option{kind: operatorOption, text: source} }

// Properties declares what cannot be derived about the named operator.
func Properties(name, list string) Option {
	return Option{kind: propertyOption, name: name, text: list}
}

// Schedule shapes the loops by commands.
func Schedule(commands string) Option { return Option{kind: scheduleOption, text: commands} }

// Declare says that name is a tensor, although a function has it too.
func Declare(name string) Option { return Option{kind: tensorOption, name: name} }

// appendKey appends bytes that no other option gives, and that show where they end.
func (o Option) appendKey(key []byte) []byte {
	key = append(key, byte(o.kind), byte(o.elem), byte(o.value.Type))
	for _, text := range []string{o.name, o.text} {
		key = append(binary.AppendUvarint(key, uint64(len(text))), text...)
	}
	return append(o.value.Append(key), ';')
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

// specs returns what the options ask of each named tensor.
func specs(program *tree.Program, options []Option) (map[string]plan.Spec, error) {
	asked := map[string]plan.Spec{}
	for _, o := range options {
		t := program.Last(o.name)
		if err := checkName(program, o, t); err != nil {
			return nil, err
		}
		spec := asked[o.name]
		switch o.kind {
		case formatOption:
			format, err := storage.ParseFormat(o.text, t.Order)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", o.name, err)
			}
			spec.Format = &format
		case typeOption:
			if spec.Type = o.elem; !slices.Contains(scalar.Types(), spec.Type) {
				return nil, fmt.Errorf("%s: there is no element type %d", o.name, spec.Type)
			}
		case fillOption:
			spec.Fill = o.value
		}
		asked[o.name] = spec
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
