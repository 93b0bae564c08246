package userop

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/base/suggest"
	"github.com/taco-go/taco/internal/lang/scalar"
)

// laws lists the properties that have no value, each with the trial that it must pass.
var laws = map[string]struct {
	trait scalar.Traits
	try   func(*trial) error
}{
	"commutative": {scalar.Commutative, (*trial).commutative},
	"associative": {scalar.Associative, (*trial).associative},
	"idempotent":  {scalar.Idempotent, (*trial).idempotent},
}

// declare tries each of a list of properties, and takes note of it.
func (d *definition) declare(list string) error {
	seen := map[string]bool{"": true}
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.Join(strings.Fields(item), ""); seen[item] {
			continue
		}
		seen[item] = true
		if err := d.declareOne(item); err != nil {
			return fmt.Errorf("cannot declare %s for %s: %w", item, d.op.Name, err)
		}
	}
	return nil
}

func (d *definition) declareOne(item string) error {
	name, value, hasValue := strings.Cut(item, "=")
	law, isLaw := laws[name]
	switch params, result := d.Signature(); {
	case !isLaw && name != "identity" && name != "annihilator":
		return fmt.Errorf("the properties are identity=V, annihilator=V, annihilator=V@N, commutative, associative and idempotent%s",
			suggest.Hint(name, []string{"identity", "annihilator", "commutative", "associative", "idempotent"}))
	case isLaw && hasValue:
		return errors.New("it takes no value")
	case !isLaw && value == "":
		return fmt.Errorf("it needs a value, as in %s=0", name)
	case name == "annihilator":
		return d.declareAnnihilator(value)
	case len(params) != 2 || params[0] != params[1]:
		return errors.New("the operator must take two parameters of one type")
	case law.trait != scalar.Commutative && result != params[0]:
		return errors.New("the operator must return the type of its parameters")
	case isLaw:
		d.op.Traits |= law.trait
		return law.try(newTrial(d))
	}
	var err error
	if d.identity, err = valueIn(d.code.Result, value); err != nil {
		return err
	}
	return newTrial(d).identity(d.identity)
}

// declareAnnihilator reads "V" for every argument, or "V@N" for one.
func (d *definition) declareAnnihilator(text string) error {
	text, place, placed := strings.Cut(text, "@")
	only, err := strconv.Atoi(place)
	if placed && (err != nil || only < 0 || only >= d.op.Arity) {
		return fmt.Errorf("the operator takes %s, counted from 0", arguments(d.op.Arity))
	}
	if _, err := valueIn(d.code.Result, text); err != nil {
		return err
	}
	for position, param := range d.code.Params {
		if placed && position != only {
			continue
		}
		a := annihilator{position: position}
		if a.value, err = valueIn(param.Elem, text); err != nil {
			return err
		}
		if err := newTrial(d).annihilator(a); err != nil {
			return err
		}
		d.annihilators = append(d.annihilators, a)
	}
	return nil
}

func valueIn(t scalar.Type, text string) (scalar.Value, error) {
	v, err := scalar.Parse(text)
	if err == nil && !v.Fits(t) {
		err = fmt.Errorf("%s cannot hold %s", t.C(), text)
	}
	return v.Convert(t), err
}
