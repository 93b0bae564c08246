package command

import (
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/command/sweep"
)

// request is what a command line shows of its job before anything is done. The ranks
// compare their requests, and a stream must still be unread when the job starts.
type request struct {
	args       []string
	subcommand string              // "" for a program
	flags      map[string][]string // the values of each flag that is given
	rest       []string            // the other arguments
	mistaken   bool
}

// survey sorts a command line's arguments. It leaves mistakes for the command to find.
func survey(args []string) request {
	r := request{args: args, flags: map[string][]string{}}
	if len(args) > 0 && subcommands[args[0]] != nil {
		r.subcommand, args = args[0], args[1:]
	}
	table := r.table(args)
	for n, f := range table {
		table[n].set = func(value string) error { r.flags[f.name] = append(r.flags[f.name], value); return nil }
	}
	rest, err := parseFlags(table, args)
	r.rest, r.mistaken = rest, err != nil
	return r
}

// table returns the flags of a program or a sweep. The other subcommands have no flag that
// names an input, so any flag passes, and a value that stands apart counts as one more path.
func (r request) table(args []string) []flag {
	switch r.subcommand {
	case "":
		return new(invocation).flags()
	case "sweep":
		return new(sweeper).flags()
	}
	table := []flag{{name: "help"}}
	for _, arg := range args {
		name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		table = append(table, flag{name: name, value: "[VALUE]"})
	}
	return table
}

func (r request) has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(name string) bool { return r.flags[name] != nil })
}

// onlyPrints reports whether the command shows help, the version or a kernel, which is no job to share.
func (r request) onlyPrints() bool {
	switch {
	case r.mistaken: // the ranks report that once
		return false
	case r.has("help", "version"):
		return true
	case r.subcommand != "" || r.has("o", "O", "time", "write-time"):
		return false
	}
	return !r.has("i", "g") || r.lacksOperand()
}

// lacksOperand reports whether a program has data for only some operands, and so is printed and not run.
func (r request) lacksOperand() bool {
	for _, path := range r.operatorFiles() {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return false
		}
	}
	var in invocation
	texts, err := parseFlags(in.flags(), r.args)
	if err != nil || len(texts) != 1 {
		return false
	}
	quiet := console{out: io.Discard, errs: io.Discard}
	eng := in.newEngine(quiet)
	defer eng.Close()
	j, err := newJob(quiet, &in.settings, eng, texts[0])
	return err == nil && j.missing(in.inputs) != nil
}

// jobVariables lists the environment variables that bear on what a command reads or measures.
var jobVariables = []string{"TACO_CC", "CC", "TACO_CFLAGS", "TACO_INTERPRET", "TACO_DATA_DIR", "TACO_SUITESPARSE_URL", "TACO_FROSTT_URL"}

// describe returns text that is the same for two processes only if they have the same command.
func (r request) describe() string {
	folder, _ := os.Getwd() // a folder that is gone has no name, and no files
	words := append([]string{version(), folder}, r.args...)
	for _, name := range jobVariables {
		words = append(words, os.Getenv(name))
	}
	if r.subcommand == "cache" { // other jobs may well have a cache for each host
		words = append(words, os.Getenv("TACO_CACHE_DIR"))
	}
	for n, word := range words {
		words[n] = strconv.Quote(word)
	}
	return strings.Join(words, " ")
}

// inputs returns the paths and globs that the command may read.
func (r request) inputs() []string {
	paths := slices.Concat(r.operatorFiles(), r.flags["read-source"])
	for _, value := range slices.Concat(r.flags["i"], r.flags["each"]) {
		_, path, _ := strings.Cut(value, ":")
		paths = append(paths, strings.ReplaceAll(path, sweep.Placeholder, "*"))
	}
	switch {
	case r.subcommand == "info":
		paths = append(paths, r.rest...)
	case r.subcommand == "convert" && len(r.rest) > 0:
		paths = append(paths, r.rest[:len(r.rest)-1]...)
	}
	return paths
}

func (r request) operatorFiles() (paths []string) {
	for _, value := range r.flags["op"] {
		if path, ok := strings.CutPrefix(value, "@"); ok {
			paths = append(paths, path)
		}
	}
	return paths
}
