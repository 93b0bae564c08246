package command

import (
	"errors"
	"strconv"
	"strings"

	"github.com/taco-go/taco/internal/files/convert"
	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/lang/scalar"
	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

func convertFlags(o *convert.Options) []flag {
	return []flag{
		{"modes", "COLUMNS", "a table's columns of keys, by name or by number from 1", setParsed(&o.Table.Modes, parseColumns)},
		{"value", "COLUMN", "its column of values, or two for complex ones;\nwith -modes and without this, rows are counted", setParsed(&o.Table.Value, parseColumns)},
		{"labels", "COLUMNS", "number the keys of these columns even if they are whole numbers", setParsed(&o.Table.Labelled, parseColumns)},
		{"nodes", "[COLUMNS]", "the rows are a graph's edges, and these columns, or the first two modes,\nhold its nodes: they get one numbering and one extent", func(text string) error {
			if o.Table.Nodes = []string{}; text == "" {
				return nil
			}
			return setParsed(&o.Table.Nodes, parseColumns)(text)
		}},
		{"grid", "[false]", "whether text is a dense matrix, and not a list of coordinates", setParsed(&o.Table.Grid, parseOptional)},
		{"header", "[false]", "whether the first row names the columns, where a table does not show it", setParsed(&o.Table.Header, parseOptional)},
		{"decimal", "MARK", "point or comma, where a table does not show it", setChoice(&o.Table.Decimal, map[string]byte{"point": '.', "comma": ','})},
		{"empty", "ACTION", "for a row with an empty key: skip (with a warning), keep or error",
			setChoice(&o.Table.Empty, map[string]table.EmptyKeys{"skip": table.SkipEmpty, "keep": table.KeepEmpty, "error": table.RefuseEmpty})},
		{"combine", "HOW", "repeats: sum (the default), prod, min, max, mean, first or last", setParsed(&o.Combine, convert.ParseCombiner)},
		{"t", "TYPE", "element type, such as float32 or int64", setParsed(&o.Type, scalar.ParseType)},
		{"f", "FORMAT", "the output's levels and mode order, such as csr, coo or sss:2,0,1", setString(&o.Format)},
		{"d", "N,N,...", "the shape, if it is larger than the inputs show", setParsed(&o.Dims, parseShape)},
		{"fill", "VALUE", "the value of entries that are not listed, or auto for the inputs' own;\neither lets a text file record it and not list them", func(text string) error {
			o.RecordFill = true
			return setParsed(&o.Fill, parseFill)(text)
		}},
		{"memory", "SIZE", "the most memory to use, as in 4G; what does not fit is sorted on disk", setParsed(&o.Memory, memory.ParseSize)},
		{"scratch", "FOLDER", "where to sort; the output's folder by default", setString(&o.Scratch)},
		{"nthreads", "N", "the most threads to use", setCount(&o.Threads, 0)},
	}
}

func parseColumns(text string) (columns []string, err error) {
	for column := range strings.SplitSeq(text, ",") {
		if columns = append(columns, strings.TrimSpace(column)); strings.TrimSpace(column) == "" {
			return nil, errors.New("expected columns' names or numbers, with commas between them")
		}
	}
	return columns, nil
}

func parseShape(text string) (dims []int64, err error) {
	for word := range strings.SplitSeq(text, ",") {
		extent, err := strconv.ParseInt(strings.TrimSpace(word), 10, 64)
		if err != nil {
			return nil, errors.New("expected extents, with commas between them")
		}
		dims = append(dims, extent)
	}
	return dims, storage.CheckDims(dims)
}
