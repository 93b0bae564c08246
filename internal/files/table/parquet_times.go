package table

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go"
)

// This file spells Parquet's dates and times as ISO 8601 does. As values they are the counts that the file holds.

const (
	secondsADay   = 24 * 60 * 60
	timestamp     = "2006-01-02T15:04:05.999999999"
	intervalBytes = 12
)

var unitNames = map[time.Duration]string{time.Millisecond: "milliseconds", time.Microsecond: "microseconds", time.Nanosecond: "nanoseconds"}

func dateType() columnType {
	t := integerType(parquet.Int32, true)
	t.holds, t.unit = "dates", "days since 1970"
	t.spell = func(text []byte, v parquet.Value) []byte {
		return time.Unix(int64(v.Int32())*secondsADay, 0).UTC().AppendFormat(text, time.DateOnly)
	}
	return t
}

func timestampType(unit time.Duration) columnType {
	t := integerType(parquet.Int64, true)
	t.holds, t.unit = "timestamps", unitNames[unit]+" since 1970"
	t.spell = func(text []byte, v parquet.Value) []byte {
		return instant(v.Int64(), unit).AppendFormat(text, timestamp)
	}
	return t
}

func timeType(kind parquet.Kind, unit time.Duration) columnType {
	t := integerType(kind, true)
	t.holds, t.unit = "times of day", unitNames[unit]+" since midnight"
	number := t.number
	t.spell = func(text []byte, v parquet.Value) []byte {
		at := instant(number(v).Int(), unit)
		return at.AppendFormat(fmt.Appendf(text, "%02d", at.Unix()/3600), ":04:05.999999999") // a day may end at 24:00
	}
	return t
}

func instant(count int64, unit time.Duration) time.Time {
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC()
}

// spellInt96 spells the timestamps of Spark and Impala: nanoseconds, then a Julian day.
func spellInt96(text []byte, v parquet.Value) []byte {
	const unixDay = 2440588
	return time.Unix((int64(v.Int96()[2])-unixDay)*secondsADay, v.Int96().Int64()).UTC().AppendFormat(text, timestamp)
}

// spellInterval spells months, days and milliseconds. The seconds always have three decimals, to sort by.
func spellInterval(text []byte, v parquet.Value) []byte {
	part := func(n int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*n:]) }
	return fmt.Appendf(text, "P%dM%dDT%d.%03dS", part(0), part(1), part(2)/1000, part(2)%1000)
}
