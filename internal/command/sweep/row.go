package sweep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/storage"
)

// Status says how a run ended.
type Status string

// The statuses.
const (
	OK       Status = "ok"
	Failed   Status = "error"
	Wrong    Status = "wrong" // a result differs from its reference
	TimedOut Status = "timeout"
)

// Row is what became of one run. Each part is nil if the run did not get that far.
type Row struct {
	Name    string
	Case    Case
	Status  Status
	Error   string // what went wrong, unless the status is OK
	Input   *Input
	Result  *Result
	Threads int   // the most that the run might use
	Memory  int64 // resident in the process when the run was done, or 0 if the process did not last
}

// Input describes the swept operand, or the largest if none is swept.
type Input struct {
	Shape   []int64
	Entries int64
	Read    time.Duration // for all the operands
}

// Result describes the program's last result. Its times are in milliseconds.
type Result struct {
	Entries                 int64
	Checksum                uint64
	Value                   string // of a scalar; see Number
	Timed                   int    // evaluations
	Compile                 float64
	Median, Min, Max, Stdev float64
}

const programColumn = "program"

var (
	// firstColumns starts every table, and is all that the earliest ones have.
	firstColumns = []string{"name", "status", "shape", "entries_in", "entries_out", "checksum", "read_ms", "compile_ms", "run_ms", "memory_bytes", "error"}
	// fixedColumns is followed by a column for each variable.
	fixedColumns = slices.Concat(firstColumns, []string{"fingerprint", programColumn, "value", "min_ms", "max_ms", "stdev_ms", "threads"})
)

// columnFor returns the heading of a variable's column.
func columnFor(variable string) string {
	const prefix = "vary_"
	if slices.Contains(fixedColumns, variable) || strings.HasPrefix(variable, prefix) {
		return prefix + variable
	}
	return variable
}

// Heading returns the columns of a sweep's table.
func Heading(variables Variables) []string {
	heading := slices.Clone(fixedColumns)
	for _, v := range variables {
		heading = append(heading, columnFor(v.Name))
	}
	return heading
}

// Record is a row as text, by column.
type Record map[string]string

// cells returns a record's text in a heading's order.
func (r Record) cells(heading []string) []string {
	cells := make([]string, len(heading))
	for n, column := range heading {
		cells[n] = r[column]
	}
	return cells
}

// labels returns the cells that say which run a row is of.
func labels(name string, c Case) Record {
	r := Record{"name": asText(name), programColumn: c.Program}
	for _, b := range c.Bindings {
		r[columnFor(b.Name)] = b.Value
		if _, err := strconv.ParseFloat(b.Value, 64); err != nil {
			r[columnFor(b.Name)] = asText(b.Value)
		}
	}
	return r
}

func (r Row) record() Record {
	cells := labels(r.Name, r.Case)
	cells["status"], cells["error"] = string(r.Status), asText(strings.Join(strings.Fields(r.Error), " "))
	cells["fingerprint"], cells["threads"] = r.Case.Fingerprint, fmt.Sprint(r.Threads)
	if r.Memory > 0 {
		cells["memory_bytes"] = fmt.Sprint(r.Memory)
	}
	if in := r.Input; in != nil {
		cells["shape"], cells["entries_in"] = strings.ReplaceAll(storage.Shape(in.Shape), "×", "x"), fmt.Sprint(in.Entries)
		cells["read_ms"] = milliseconds(in.Read.Seconds() * 1000)
	}
	if out := r.Result; out != nil {
		cells["entries_out"], cells["checksum"], cells["value"] = fmt.Sprint(out.Entries), fmt.Sprintf("0x%016x", out.Checksum), out.Value
		cells["compile_ms"], cells["run_ms"] = milliseconds(out.Compile), milliseconds(out.Median)
		cells["min_ms"], cells["max_ms"] = milliseconds(out.Min), milliseconds(out.Max)
		if out.Timed > 1 {
			cells["stdev_ms"] = milliseconds(out.Stdev)
		}
	}
	return cells
}

func milliseconds(ms float64) string { return strconv.FormatFloat(ms, 'f', 4, 64) }

// Number spells a value so that it reads back the same: a bool as 0 or 1, and a complex as NumPy reads it.
func Number(v scalar.Value) string {
	re, im, isComplex := strings.Cut(string(v.Append(nil)), " ")
	switch {
	case !isComplex:
		return re
	case im[0] != '-':
		im = "+" + im
	}
	return "(" + re + im + "j)"
}

// asText keeps a spreadsheet from taking a cell for a formula. It also marks a cell
// that starts with the mark, so that no two names come out alike.
func asText(cell string) string {
	if table.IsFormula([]byte(cell)) || strings.HasPrefix(cell, "'") {
		return "'" + cell
	}
	return cell
}
