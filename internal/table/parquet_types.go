package table

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/taco-go/taco/internal/scalar"
)

// interpret sets how the column's values become numbers and keys. Integers are
// widened, so that summing repeats cannot overflow a type chosen for single rows.
func (c *parquetColumn) interpret(t parquet.Type) {
	var logical format.LogicalTypeValue
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	c.numbers, c.number = numberOf(t.Kind(), logical)
	switch logical := logical.(type) {
	case *format.DateType:
		c.spell = spellTime(time.DateOnly, func(v parquet.Value) time.Time { return time.Unix(int64(v.Int32())*secondsADay, 0) })
	case *format.TimestampType:
		perSecond := int64(time.Second / logical.Unit.Value.Duration())
		c.spell = spellTime(timestamp, func(v parquet.Value) time.Time {
			return time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond))
		})
	case *format.DecimalType:
		c.numbers, c.number, c.spell = scalar.Float64, nil, spellDecimal(min(max(int(logical.Scale), 0), 100))
	default:
		c.spell = c.spellPlain(t.Kind())
	}
}

const (
	secondsADay = 24 * 60 * 60
	timestamp   = "2006-01-02T15:04:05.999999999"
)

func numberOf(kind parquet.Kind, logical format.LogicalTypeValue) (scalar.Type, func(parquet.Value) scalar.Value) {
	integer, ok := logical.(*format.IntType)
	switch unsigned := ok && !integer.IsSigned; {
	case kind == parquet.Boolean:
		return scalar.Int64, func(v parquet.Value) scalar.Value { return scalar.OfBool(v.Boolean()) }
	case kind == parquet.Int32 && unsigned:
		return scalar.Int64, func(v parquet.Value) scalar.Value { return scalar.Of(int64(v.Uint32())) }
	case kind == parquet.Int32:
		return scalar.Int64, func(v parquet.Value) scalar.Value { return scalar.OfInt(scalar.Int64, int64(v.Int32())) }
	case kind == parquet.Int64 && unsigned:
		return scalar.Uint64, func(v parquet.Value) scalar.Value { return scalar.Of(v.Uint64()) }
	case kind == parquet.Int64:
		return scalar.Int64, func(v parquet.Value) scalar.Value { return scalar.OfInt(scalar.Int64, v.Int64()) }
	case kind == parquet.Float:
		return scalar.Float32, func(v parquet.Value) scalar.Value { return scalar.Of(v.Float()) }
	case kind == parquet.Double:
		return scalar.Float64, func(v parquet.Value) scalar.Value { return scalar.OfFloat(scalar.Float64, v.Double()) }
	}
	return scalar.Float64, nil
}

func (c *parquetColumn) spellPlain(kind parquet.Kind) func([]byte, parquet.Value) []byte {
	switch {
	case kind == parquet.Float, kind == parquet.Double:
		// Data frames keep integers as floats where some are missing, and those as NaN.
		return func(text []byte, v parquet.Value) []byte {
			if x := c.number(v); !x.IsNaN() {
				return strconv.AppendFloat(text, x.Float(), 'f', -1, 8*x.Type.Size())
			}
			return text
		}
	case c.number != nil:
		return func(text []byte, v parquet.Value) []byte { return c.number(v).Append(text) }
	case kind == parquet.Int96: // the timestamps of Spark and Impala: nanoseconds, then a Julian day
		const unixDay = 2440588
		return spellTime(timestamp, func(v parquet.Value) time.Time {
			return time.Unix((int64(v.Int96()[2])-unixDay)*secondsADay, v.Int96().Int64())
		})
	case kind == parquet.FixedLenByteArray:
		return func(text []byte, v parquet.Value) []byte { return hex.AppendEncode(text, v.ByteArray()) }
	}
	return func(text []byte, v parquet.Value) []byte { return append(text, v.ByteArray()...) }
}

func spellTime(layout string, instant func(parquet.Value) time.Time) func([]byte, parquet.Value) []byte {
	return func(text []byte, v parquet.Value) []byte { return instant(v).UTC().AppendFormat(text, layout) }
}

func spellDecimal(scale int) func([]byte, parquet.Value) []byte {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(text []byte, v parquet.Value) []byte {
		digits := new(big.Int)
		switch v.Kind() {
		case parquet.Int32:
			digits.SetInt64(int64(v.Int32()))
		case parquet.Int64:
			digits.SetInt64(v.Int64())
		case parquet.ByteArray, parquet.FixedLenByteArray: // in two's complement
			if bytes := v.ByteArray(); digits.SetBytes(bytes).BitLen() == 8*len(bytes) && len(bytes) > 0 {
				digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
			}
		}
		return append(text, new(big.Rat).SetFrac(digits, unit).FloatString(scale)...)
	}
}
