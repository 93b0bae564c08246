package table

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
)

// Natural order takes the digits after a point for a whole number, which would put
// 00:00:00.25 after 00:00:00.5. So dates and times in ISO 8601 have an order of their own.
var isMoment = regexp.MustCompile(`^(-?\d{4,}-\d\d-\d\d|(-?\d{4,}-\d\d-\d\d[T ])?\d\d:\d\d(:\d\d([.,]\d+)?)?( ?(Z|UTC|[-+]\d\d(:?\d\d)?))?)$`).Match

// compareMoments orders moments by what the clock showed, whatever their zones.
func compareMoments(a, b []byte) int {
	yearA, clockA := splitMoment(a)
	yearB, clockB := splitMoment(b)
	return cmp.Or(cmp.Compare(yearA, yearB), bytes.Compare(clockA, clockB), bytes.Compare(a, b))
}

// splitMoment returns the year, if there is one, and the text between it and the zone.
func splitMoment(moment []byte) (year int, clock []byte) {
	colon := bytes.IndexByte(moment, ':')
	if colon >= 0 {
		if zone := bytes.IndexAny(moment[colon:], " ZU+-"); zone >= 0 {
			moment = moment[:colon+zone]
		}
	}
	if len(moment) == 0 || colon == len("00") {
		return 0, moment
	}
	end := 1 + bytes.IndexByte(moment[1:], '-')
	year, _ = strconv.Atoi(string(moment[:end]))
	return year, moment[end:]
}
