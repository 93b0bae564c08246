package files

import (
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/files/table"
	"github.com/taco-go/taco/internal/storage"
)

const (
	snap     = "# Directed graph (each unordered pair of nodes is saved once): g.txt\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n0\t1\n0\t2\n"
	pathWant = "3×3 int64: 0,1=1 1,2=1"
)

var (
	asMatrix = ReadOptions{Order: new(2)}
	asGraph  = ReadOptions{Order: new(2), Table: table.Options{Groups: []int{1, 1}}}
)

var edgeLists = []sample{
	{name: "snap.txt", content: snap, want: "3×3 float64: 0,1=1 0,2=1", warning: "count from 0"},
	{name: "windows.txt", content: utf16Of("\ufeff"+strings.ReplaceAll(snap, "\n", "\r\n"), 0), want: "3×3 float64: 0,1=1 0,2=1", warning: "count from 0"},
	{name: "snap.tsv", content: snap, want: "3×3 int64: 0,1=1 0,2=1", warning: "count from 0"},
	{name: "isolated.txt", content: "# Nodes: 5 Edges: 1\n1 2\n", want: "5×5 float64: 0,1=1"},
	{name: "undirected.txt", content: "# Undirected graph: g\n1 2\n", want: "2×2 float64: 0,1=1", warning: "in one direction"},
	{name: "degrees.txt", content: snap, options: ReadOptions{Order: new(1)}, want: "1 float64: 0=3", warning: "count from 0"},
	{name: "titled.txt", content: "source target\n1 2\n", want: "2×2 float64: 0,1=1"},
	{name: "bare.txt", content: "1 2\n1 3\n", options: asMatrix, want: "1×3 float64: 0,1=1 0,2=1"},
	{name: "pair.txt", content: "2 1\n1 2\n", options: asMatrix, want: "2×2 float64: 0,1=1 1,0=1", warning: "may be the extents"},
	{name: "unasked.txt", content: "1 2\n1 3\n", want: "1 float64: 0=5", warning: "-nodes"},
	{name: "vector.tns", content: "1 2\n3 4\n", options: asMatrix, want: "3 float64: 0=2 2=4"},
	{name: "fraction.txt", content: "1 2\n3 0.5\n", options: asMatrix, want: "!fraction.txt:2: expected an index in column 2"},
	{name: "captioned.txt", content: "# from to\n1 2\n", want: "2×2 float64: 0,1=1"},
	{name: "captioned.tns", content: "# from to\n1 2 3\n", want: "1×2 float64: 0,1=3"},
	{name: "change.txt", content: "# from to\n1 0.5\n", want: "1 float64: 0=0.5"},
	{name: "g.edgelist", content: "1 2\n", want: "2×2 float64: 0,1=1"},

	{name: "out.asym", content: "% asym unweighted\n% 2 4 4\n1 2 \n1 2\n", want: "4×4 float64: 0,1=2"},
	{name: "out.sym", content: "% sym positive\n1 2 5\n2 1 1\n3 3 2\n", want: "3×3 float64: 0,1=6 1,0=6 2,2=2"},
	{name: "out.bip", content: "% bip weighted\n% 1 2 5\n1 3 4.5 1217567877\n", want: "2×5 float64: 0,2=4.5"},
	{name: "konect.csv", content: "% sym unweighted,\n1,2\n", want: "2×2 float64: 0,1=1 1,0=1"},
	{name: "out.empty", content: "% asym unweighted\n% 0 2 2\n", want: "2×2 float64:"},
	{name: "out.vast", content: "% asym unweighted\n% 0 9000000000000000000 2\n", want: "!2^62"},

	{name: "attributes.txt", content: "1 2 {}\n2 3 {'colour': 'a b', 'weight': 2.5}\n3 1 {'weight': np.float64(4.0)}\n", want: "3×3 float64: 0,1=1 1,2=2.5 2,0=4"},
	{name: "attributes.csv", content: "1,2,{'weight': 3, 'x': 1}\r\n", want: "2×2 float64: 0,1=3"},
	{name: "heavy.txt", content: "1 2 {'weight': 'heavy'}\n", want: "!heavy.txt:1: expected a number"},
	{name: "named.edgelist", content: "ann bob {}\nbob cy {'weight': 2}\n", want: "3×3 float64: 0,1=1 1,2=2", warning: "sorted order"},
	{name: "named.txt", content: "# by hand\n ann  bob # first\nbob\tcy \n", options: asGraph, want: pathWant, warning: "sorted order"},
	{name: "weighted.txt", content: "ann bob 2\nbob cy 0.5\n", options: asGraph, want: "3×3 float64: 0,1=2 1,2=0.5", warning: "sorted order"},
	{name: "apart.txt", content: "ann bob\nbob cy\n", want: "2×2 int64: 0,0=1 1,1=1", warning: `both have the label "bob"`},
	{name: "named.csv", content: "src,dst\nann,bob\nbob,cy\n", options: asGraph, want: pathWant, warning: "sorted order"},
	{name: "headless.csv", content: "ann,bob\nbob,cy\n", options: asGraph, want: pathWant, warning: "sorted order"},
	{name: "likes.csv", content: "who,what\nann,tea\n", options: asMatrix, want: "1×1 int64: 0,0=1", warning: "-header=false"},
	{name: "numbers.csv", content: "source,target\n1,2\n", want: "1×2 int64: 0,1=1"},
	{name: "rates.csv", content: "from,to\n1,2\n2,0.5\n", want: "2 float64: 0=2 1=0.5"},
	{name: "mixed.csv", content: "u,v,w\nx,7,2\ny,7,3\n", options: asGraph, want: "3×3 float64: 1,0=2 2,0=3", warning: "sorted order"},
	{name: "cities.txt", content: "Oslo\tNew York\nNew York\tRome\n", options: asGraph, want: "3×3 int64: 0,2=1 1,0=1", warning: "sorted order"},
	{name: "gephi.csv", content: "Source,Target,Type,Weight,Id\n1,2,Directed,2.5,0\n", options: asMatrix, want: "1×2 float64: 0,1=2.5", warning: "column Weight"},
	{name: "rated.csv", content: "src,dst,rating,time\n1,2,-1,99\n", options: asMatrix, want: "1×2 float64: 0,1=-1", warning: "column rating"},
	{name: "chosen.csv", content: "1,2,-1,99.5\n", options: ReadOptions{Order: new(2), Table: table.Options{Value: []string{"4"}}}, want: "1×2 float64: 0,1=99.5"},
	{name: "films.csv", content: "film,n\nUp,1\n1917,2\nJaws,3\n", want: "3 float64: 0=2 1=3 2=1", warning: "all its keys are labels"},
}

func TestEdgeLists(t *testing.T) { checkSamples(t, edgeLists) }

// A scan that settles the shape first, or after, finds what reading does.
func TestScansOfEdgeLists(t *testing.T) {
	for _, s := range edgeLists {
		path := save(t, t.TempDir(), s.name, s.content)
		got, err := scanned(path, ScanOptions{ReadOptions: s.options, Shares: 2})
		checkOutcome(t, got, err, s.want)
		s.options.Input = strings.NewReader(s.content)
		if extension, _ := extensions(s.name); s.want[0] != '!' {
			got, err = scanned("-"+extension, ScanOptions{ReadOptions: s.options})
			checkOutcome(t, got, err, s.want)
		}
	}
}

// fuzzText reads every input under one name, with and without asking for a matrix.
func fuzzText(f *testing.F, path string, samples []sample) {
	for _, s := range samples {
		f.Add(s.content, uint8(ownTypeAndOrder))
		f.Add(s.content, uint8(0x20))
	}
	f.Fuzz(func(t *testing.T, content string, choice uint8) { checkAnyInput(t, path, content, choice) })
}

func FuzzEdgeList(f *testing.F) { fuzzText(f, "-", edgeLists) }

// FuzzChosenValue reads one column among several.
func FuzzChosenValue(f *testing.F) {
	f.Add(velocity, "4")
	f.Fuzz(func(t *testing.T, content, column string) {
		options := valuesIn(column)
		options.Input = strings.NewReader(content)
		if tensor, err := load(t, storage.NewEnv(16<<20, 2), "-.mtx", options); err == nil && tensor.Validate() != nil {
			t.Fatal(tensor.Validate())
		}
	})
}
