package codegen

import (
	"fmt"
	"strconv"

	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/plan"
	"github.com/taco-go/taco/internal/storage"
)

// This file prints what the driver does for formats with parts.

// structure spells a pointer to a format's parts.
func (d *driver) structure(format storage.Format) string {
	s := format.Structure()
	var fields []string
	add := func(has bool, field string) {
		if has {
			fields = append(fields, field)
		}
	}
	sides := mapped(storage.Uniform(storage.Dense, format.Order()).Modes(), func(mode int) string { return fmt.Sprint(s.Block(mode)) })
	add(s.BlockValues() > 1, ".block = "+braced(sides))
	add(s.Symmetric.IsSet(), ".symmetric = "+braced(mapped(s.Symmetric[:], strconv.Itoa)))
	add(s.Relative.IsSet(), ".relative = "+braced(mapped(s.Relative[:], strconv.Itoa)))
	add(s.Narrow != 0, fmt.Sprint(".narrow = ", s.Narrow/8))
	add(s.Pattern, ".pattern = true")
	add(s.NoFill, ".nofill = true")
	return d.own("&(taco_structure)") + braced(fields)
}

// values spells how many a tensor keeps.
func (d *driver) values(tensor string, format storage.Format) string {
	if format.IsPlain() {
		return d.entries(tensor)
	}
	return fmt.Sprintf("%s(%s, %s)", d.private("values"), tensor, d.structure(format))
}

// packParts builds a tensor whose format is not plain from a sorted list, if the entries suit that.
func (d *driver) packParts(step *plan.Restore, to, list string) {
	structure, distance := d.structure(step.Format), d.distance(step.To.Type)
	if p := step.Format.Structure().Symmetric; p.IsSet() {
		d.refuse("TACO_BAD_SHAPE", fmt.Sprintf("%s->dims[%d] != %[1]s->dims[%[3]d]", to, p[0], p[1]))
		if share := 0.0; !step.Triangle.IsSet() {
			if step.Computed {
				share = storage.Rounding(step.To.Type)
			}
			d.refuse("TACO_BAD_PATTERN", fmt.Sprintf("!%s(%s, %s, %s, %g)", d.private("is_symmetric"), list, structure, distance, share))
		}
	}
	status := d.local("status")
	d.code("int %s = taco_pack_parts(job, %s, %s, %s, %s);", status, to, list, structure, distance)
	d.refuse(status, status+" != TACO_OK")
}

// distance defines the runtime's taco_distance for a type.
func (f *file) distance(t scalar.Type) string {
	f.headers["math.h"] = true
	difference := "x == y ? 0 : 1"
	switch t.Kind() {
	case scalar.Floating:
		difference = "x == y || (isnan(x) && isnan(y)) ? 0 : fabs(x - y)"
	case scalar.Complex:
		difference = "x == y || memcmp(a, b, sizeof x) == 0 ? 0 : cabs(x - y)"
	}
	return f.helper("distance"+suffix(t), "double %s(const void *a, const void *b)",
		fmt.Sprintf("%s x, y;\nmemcpy(&x, a, sizeof x);\nmemcpy(&y, b, sizeof y);\nreturn %s;", f.typeName(t), difference))
}
