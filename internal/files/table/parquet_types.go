package table

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/taco-go/taco/internal/lang/scalar"
)

// speller appends a cell as text.
type speller func([]byte, parquet.Value) []byte

// columnType says how a Parquet column's cells become keys and numbers.
type columnType struct {
	holds   string                           // its cells, as messages call them
	spell   speller                          // nil if the column cannot be read at all
	numbers scalar.Type                      // 0 if the cells cannot be values
	number  func(parquet.Value) scalar.Value // nil if a number is read from its spelling
	unit    string                           // what a number counts, where the cells are not numbers themselves
	isText  bool                             // numbers are spelt as the table's author chose
	opaque  bool                             // keys are labels, even if their spelling is all digits
}

// typeOf interprets a column. The library turns the older annotations into logical
// types, but shows FLOAT16 and INTERVAL only in the schema's element.
func typeOf(t parquet.Type, element *format.SchemaElement) columnType {
	logical := element.LogicalType.Value
	if logical == nil && t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return textType(func(text []byte, v parquet.Value) []byte { return append(text, v.ByteArray()...) })
	case *format.IntType:
		return integerType(t.Kind(), logical.IsSigned)
	case *format.DecimalType:
		return decimalType(int(logical.Scale))
	case *format.Float16Type:
		if t.Kind() != parquet.FixedLenByteArray || t.Length() != 2 {
			return columnType{holds: "FLOAT16 numbers that are not two bytes long"}
		}
		return floatType(scalar.Float32, func(v parquet.Value) float64 { return float16(binary.LittleEndian.Uint16(v.ByteArray())) })
	case *format.DateType:
		return dateType()
	case *format.TimeType:
		return timeType(t.Kind(), logical.Unit.Value.Duration())
	case *format.TimestampType:
		return timestampType(logical.Unit.Value.Duration())
	case *format.UUIDType:
		return bytesType("UUIDs")
	case *format.BsonType:
		return bytesType("BSON documents")
	case *format.GeometryType, *format.GeographyType:
		return bytesType("geometries")
	}
	if element.ConvertedType.Valid && element.ConvertedType.V == deprecated.Interval && t.Length() == intervalBytes {
		return columnType{holds: "intervals", spell: spellInterval}
	}
	return physicalType(t.Kind())
}

func physicalType(kind parquet.Kind) columnType {
	switch kind {
	case parquet.Boolean:
		return wholeType(scalar.Int64, func(v parquet.Value) scalar.Value { return scalar.OfBool(v.Boolean()) })
	case parquet.Int32, parquet.Int64:
		return integerType(kind, true)
	case parquet.Int96:
		return columnType{holds: "INT96 timestamps", spell: spellInt96}
	case parquet.Float:
		return floatType(scalar.Float32, func(v parquet.Value) float64 { return float64(v.Float()) })
	case parquet.Double:
		return floatType(scalar.Float64, parquet.Value.Double)
	case parquet.ByteArray:
		return textType(spellTextOrBytes)
	case parquet.FixedLenByteArray:
		return bytesType("binary strings")
	}
	return columnType{holds: "an unknown type"}
}

// integerType widens integers, so that summing repeats cannot overflow a type chosen for single rows.
func integerType(kind parquet.Kind, signed bool) columnType {
	switch {
	case kind == parquet.Int32 && signed:
		return wholeType(scalar.Int64, func(v parquet.Value) scalar.Value { return scalar.OfInt(scalar.Int64, int64(v.Int32())) })
	case kind == parquet.Int32:
		return wholeType(scalar.Int64, func(v parquet.Value) scalar.Value { return scalar.OfInt(scalar.Int64, int64(v.Uint32())) })
	case signed:
		return wholeType(scalar.Int64, func(v parquet.Value) scalar.Value { return scalar.OfInt(scalar.Int64, v.Int64()) })
	}
	return wholeType(scalar.Uint64, func(v parquet.Value) scalar.Value { return scalar.Of(v.Uint64()) })
}

func wholeType(t scalar.Type, number func(parquet.Value) scalar.Value) columnType {
	return columnType{numbers: t, number: number, spell: func(text []byte, v parquet.Value) []byte { return number(v).Append(text) }}
}

// floatType allows for data frames, which keep integers as floats where some are missing, and those as NaN.
func floatType(t scalar.Type, float func(parquet.Value) float64) columnType {
	number := func(v parquet.Value) scalar.Value { return scalar.OfFloat(t, float(v)) }
	return columnType{numbers: t, number: number, spell: func(text []byte, v parquet.Value) []byte {
		switch x := float(v); {
		case math.IsNaN(x):
			return text
		case x == math.Trunc(x) && math.Abs(x) <= 1<<62: // the shortest spelling of a large one is another integer
			return strconv.AppendInt(text, int64(x), 10)
		default:
			return strconv.AppendFloat(text, x, 'f', -1, 8*t.Size())
		}
	}}
}

// float16 decodes IEEE 754's binary16: a sign, five bits of exponent and ten of fraction.
func float16(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func decimalType(scale int) columnType {
	const greatestScale = 1000
	if scale < 0 || scale > greatestScale {
		return columnType{holds: fmt.Sprintf("decimals with a scale of %d", scale)}
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return columnType{numbers: scalar.Float64, spell: func(text []byte, v parquet.Value) []byte {
		return append(text, new(big.Rat).SetFrac(unscaled(v), unit).FloatString(scale)...)
	}}
}

// unscaled returns a decimal's digits, which bytes hold in two's complement.
func unscaled(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	}
	digits, bits := new(big.Int).SetBytes(v.ByteArray()), 8*len(v.ByteArray())
	if bits > 0 && digits.BitLen() == bits {
		digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(bits)))
	}
	return digits
}

func textType(spell speller) columnType {
	return columnType{numbers: scalar.Float64, isText: true, spell: spell}
}

func bytesType(holds string) columnType {
	return columnType{holds: holds, opaque: true, spell: func(text []byte, v parquet.Value) []byte { return hex.AppendEncode(text, v.ByteArray()) }}
}

// spellTextOrBytes spells a string with no annotation, which is text to older writers and binary to newer ones.
func spellTextOrBytes(text []byte, v parquet.Value) []byte {
	if cell := v.ByteArray(); utf8.Valid(cell) && !bytes.ContainsFunc(cell, unicode.IsControl) {
		return append(text, cell...)
	}
	return hex.AppendEncode(append(text, "0x"...), v.ByteArray())
}
