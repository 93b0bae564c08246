package files

import "testing"

var toolboxSamples = []sample{
	{name: "a.tns", content: "tensor\n3\n2 1 2\n1\n2\n3\n4\n", want: "2×1×2 float64: 0,0,0=1 0,0,1=3 1,0,0=2 1,0,1=4"},
	{name: "vector.txt", content: "\ufeffTensor,\r\n1,\r\n2,\r\n\r\n1.5e+00,\r\n0,", want: "2 float64: 0=1.5 1=0"},
	{name: "matlab.tns", content: "matrix\n2 \n2 2 \n1\n2\n3\n4\n", want: "2×2 float64: 0,0=1 0,1=3 1,0=2 1,1=4"},
	{name: "python.tns", content: "matrix\n2\n2 2\n1\n2\n3\n4\n", want: "2×2 float64: 0,0=1 0,1=3 1,0=2 1,1=4", warning: "by rows"},
	{name: "titled.tns", content: "Doses\ntensor\n1\n1\n5\n", want: "1 float64: 0=5", warning: "Doses"},
	{name: "parti.tns", content: "matrix\n2\n4 5\n1 2 3\n", want: "4×5 float64: 0,1=3"},
	{name: "short.tns", content: "tensor\n2\n4000000000 2\n1\n", want: "!short.tns:4: expected 8000000000 entries"},
	{name: "long.tns", content: "tensor\n1\n1\n1\n2\n", want: "!long.tns:5"},
	{name: "order.tns", content: "tensor\n3\n2 2\n1\n", want: "!order.tns:3: expected 3 extents"},
	{name: "factors.tns", content: "ktensor\n2\n2 2\n1\n1.0\nmatrix\n", want: "!a ktensor"},
}

func TestToolbox(t *testing.T) { checkSamples(t, toolboxSamples) }

func FuzzToolbox(f *testing.F) { fuzzSamples(f, toolboxSamples, ".tns") }
