package sweep

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Row is what became of one item. Each part is nil if the run did not get that far.
type Row struct {
	Name   string
	Input  *Input
	Result *Result
	Memory int64  // resident in the process when the item was done
	Error  string // empty if all went well
	// Fingerprint is the same for all rows of one program under the same settings.
	Fingerprint string
}

// Input describes the swept operand.
type Input struct {
	Shape   []int64
	Entries int64
	Read    time.Duration // for all the operands
}

// Result describes the program's last result.
type Result struct {
	Entries      int64
	Checksum     uint64
	Compile, Run time.Duration
}

var heading = []string{"name", "status", "shape", "entries_in", "entries_out", "checksum", "read_ms", "compile_ms", "run_ms", "memory_bytes", "error", "fingerprint"}

// earlierHeading is that of tables from before rows had fingerprints.
var earlierHeading = heading[:slices.Index(heading, "fingerprint")]

// cells returns the row's text, in the heading's order.
func (r Row) cells() []string {
	var shape, entriesIn, read, entriesOut, checksum, compile, run string
	if in := r.Input; in != nil {
		shape, entriesIn, read = strings.ReplaceAll(storage.Shape(in.Shape), "×", "x"), fmt.Sprint(in.Entries), milliseconds(in.Read)
	}
	if out := r.Result; out != nil {
		entriesOut, checksum = fmt.Sprint(out.Entries), fmt.Sprintf("0x%016x", out.Checksum)
		compile, run = milliseconds(out.Compile), milliseconds(out.Run)
	}
	status := "ok"
	if r.Error != "" {
		status = "error"
	}
	oneLine := strings.Join(strings.Fields(r.Error), " ")
	return []string{asText(r.Name), status, shape, entriesIn, entriesOut, checksum, read, compile, run, fmt.Sprint(r.Memory), asText(oneLine), r.Fingerprint}
}

func milliseconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds()*1000, 'f', 4, 64) }

// asText keeps a spreadsheet from taking a cell for a formula. It also marks a cell
// that starts with the mark, so that no two names come out alike.
func asText(cell string) string {
	if table.IsFormula([]byte(cell)) || strings.HasPrefix(cell, "'") {
		return "'" + cell
	}
	return cell
}

// Checksum hashes a tensor's shape, its fill, and the entries that differ from the
// fill. The entries' hashes are added, so the storage format does not matter.
func Checksum(t *storage.Tensor) uint64 {
	sum := mixValue(mixAll(t.Dims), t.Fill)
	for coords, entry := range t.All() {
		if value := t.Values.At(entry); !value.Same(t.Fill) {
			sum += mixValue(mixAll(coords), value)
		}
	}
	return sum
}

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	hash = (hash ^ hash>>32) * 0x94d049bb133111eb
	return hash ^ hash>>29
}

func mixAll(numbers []int64) (hash uint64) {
	for _, n := range numbers {
		hash = mix(hash, uint64(n))
	}
	return hash
}

// mixValue gives every NaN one hash, and both zeros another.
func mixValue(hash uint64, v scalar.Value) uint64 {
	switch {
	case !v.Type.IsInexact():
		return mix(hash, v.Uint())
	case v.IsNaN():
		return mix(hash, math.MaxUint64)
	}
	z := v.Complex() + 0
	return mix(mix(hash, math.Float64bits(real(z))), math.Float64bits(imag(z)))
}
