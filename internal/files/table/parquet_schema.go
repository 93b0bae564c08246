package table

import (
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// parquetField is a column that may be chosen: a leaf of the schema, a data frame's range of row labels, or a partition's key.
type parquetField struct {
	name string // the path from the schema's root, joined by points
	top  string // the first name in the path
	columnType
	made parquet.ValueReader // nil for a leaf
}

// leaves returns a file's columns in their order.
func leaves(file *parquet.File) (fields []parquetField) {
	elements := file.Metadata().Schema[1:] // depth first, as the walk is
	var walk func(parent *parquet.Column, within string)
	walk = func(parent *parquet.Column, within string) {
		for _, column := range parent.Columns() {
			element, holds := &elements[0], within
			if elements = elements[1:]; holds == "" {
				holds = collection(column, element)
			}
			if !column.Leaf() {
				walk(column, holds)
				continue
			}
			field := parquetField{name: strings.Join(column.Path(), "."), top: column.Path()[0], columnType: columnType{holds: holds}}
			if holds == "" {
				field.columnType = typeOf(column.Type(), element)
			}
			fields = append(fields, field)
		}
	}
	walk(file.Root(), "")
	return fields
}

// collection names what a node holds if its leaves do not have one plain cell a row.
func collection(column *parquet.Column, element *format.SchemaElement) string {
	switch element.LogicalType.Value.(type) {
	case *format.VariantType:
		return "variants"
	case *format.MapType:
		return "maps"
	}
	switch {
	case element.ConvertedType.Valid && element.ConvertedType.V == deprecated.Map:
		return "maps"
	case column.Repeated():
		return "lists"
	}
	return ""
}
