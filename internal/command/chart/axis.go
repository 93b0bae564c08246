package chart

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
)

// setLogarithmic styles an axis that has seen its data, and leaves room around that.
func setLogarithmic(a *plot.Axis, label string) {
	if a.Min > a.Max { // there is no data
		a.Min, a.Max = 1, 10
	}
	decades := math.Log10(a.Max / a.Min)
	room := math.Pow(10, max(decades/25, (1-decades)/2))
	a.Min, a.Max = a.Min/room, a.Max*room
	a.Scale, a.Tick.Marker, a.Padding = plot.LogScale{}, plot.TickerFunc(ticks), 0
	a.Label.Text, a.Label.TextStyle.Font, a.Label.Padding = label, font.From(typeface, 11), margin/2
	a.Tick.Label.Font, a.Tick.Length = font.From(typeface, 9), 5
}

// ticks labels the powers of ten, and their doubles and quintuples too on a short axis.
func ticks(low, high float64) (all []plot.Tick) {
	const shortDecades, mostLabels = 3.2, 12
	decades := math.Log10(high / low)
	stride := int(decades/mostLabels) + 1
	for exponent := int(math.Floor(math.Log10(low))); math.Pow10(exponent) <= high; exponent++ {
		for digit := 1; digit <= 9; digit++ {
			tick := plot.Tick{Value: float64(digit) * math.Pow10(exponent)}
			if digit == 1 && exponent%stride == 0 || decades < shortDecades && (digit == 2 || digit == 5) {
				tick.Label = spell(digit, exponent)
			}
			if tick.Value >= low && tick.Value <= high && (digit == 1 || stride == 1) {
				all = append(all, tick)
			}
		}
	}
	return all
}

// spell writes digit × 10^exponent, as in 0.02, 500 or 10M.
func spell(digit, exponent int) string {
	prefixes := []string{"", "k", "M", "G", "T"}
	switch {
	case exponent < -4 || exponent >= 3*len(prefixes):
		return fmt.Sprintf("%de%d", digit, exponent)
	case exponent < 0:
		return strconv.FormatFloat(float64(digit)*math.Pow10(exponent), 'f', -exponent, 64)
	}
	return fmt.Sprint(digit*int(math.Pow10(exponent%3)), prefixes[exponent/3])
}
