package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/taco-go/taco/internal/run/memory"
	"github.com/taco-go/taco/internal/storage"
)

// load reads the whole table into memory, and returns its entries and its settled keys.
func (t *Table) load(ctx context.Context, budget *memory.Budget) (*storage.Entries, Keys, error) {
	keys := NewKeys(t.Order(), budget)
	all := &storage.Entries{Coords: make([]storage.Array, len(keys)), Values: storage.Array{Type: t.Type}}
	err := t.Read(ctx, keys, func(batch *storage.Entries) error {
		for n, a := range all.Arrays() {
			more := batch.Arrays()[n]
			if err := grow(budget, &a.Bytes, len(more.Bytes)); err != nil {
				return err
			}
			a.Type, a.Bytes = more.Type, append(a.Bytes, more.Bytes...)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if err := keys.Settle(func(visit func(*storage.Entries) error) error { return visit(all) }, t.options.Warn); err != nil {
		return nil, nil, err
	}
	for mode, m := range keys {
		m.Decode(storage.View[int64](all.Coords[mode]))
	}
	all.Dims, err = keys.Dims(t.Dims)
	return all, keys, err
}

// show loads a table and spells it as "shape: keys=value ...", with labels for keys that have them.
func show(t *Table, err error) string {
	if err != nil {
		return err.Error()
	}
	e, keys, err := t.load(context.Background(), memory.NewBudget(1<<24))
	if err != nil {
		return err.Error()
	}
	text := storage.Shape(e.Dims) + ":"
	for n := range e.Len() {
		var cells []string
		for mode, m := range keys {
			switch coordinate := e.Coords[mode].Int(n); {
			case coordinate < 0 || coordinate >= e.Dims[mode]:
				panic(fmt.Sprint("a coordinate of ", coordinate, " in ", e.Dims))
			case m.Labelled:
				cells = append(cells, fmt.Sprintf("%d(%s)", coordinate, m.Label(coordinate)))
			default:
				cells = append(cells, fmt.Sprint(coordinate))
			}
		}
		text += fmt.Sprintf(" %s=%v", strings.Join(cells, ","), e.Values.At(n))
	}
	return text
}

func showText(text string, o Options) (shown, warnings string) {
	o.Warn = func(message string) { warnings += message + "\n" }
	shown = show(OpenText("t.csv", iotest.OneByteReader(strings.NewReader(text)), o))
	return shown, warnings
}

var dialects = map[string]string{
	"clean":            "i,j,value\n1,2,1.5\n3,1,-1200\n",
	"no header":        "1,2,1.5\n3,1,-1200",
	"CRLF":             "i,j,value\r\n1,2,1.5\r\n\r\n3,1,-1200\r\n",
	"CR":               "i,j,value\r1,2,1.5\r3,1,-1200\r",
	"tabs":             "i\tj\tv\n1\t2\t1.5\n3\t1\t-1200\n",
	"bars":             "1|2|1.5\n3|1|-1200\n",
	"decimal comma":    "1;2;1,5\n3;1;-1.200\n",
	"spaced thousands": "1;2;1,5\n3;1;\u22121\u00a0200\n",
	"thousands":        "1,2,1.5\n3,1,\"-1,200\"\n",
	"quotes, blanks":   "\"i\", \"j\" ,\"value\"\n \"1\", 2 ,\"1.5\"\n   \n3,1,-1200\x00\n",
	"empty cells":      "i,j,value,\n1,2,1.5,\n,,,\n3,1,-1200,\n",
	"titles":           "sep=,\nExport of 2024,,\nRows,2\n\ni,j,value\n1,2,1.5\n3,1,-1200\n",
	"comments":         "```csv\n# it's \"odd\n1,2,1.5\n% more\n3,1,-1200\n```\n",
	"value first":      "Value,i,j\n1.5,1,2\n-1200,3,1\n",
	"reversed":         "value,j,i\n1.5,2,1\n-1200,1,3\n",
	"remarks":          "Row,Col,Value,Remark\n1,2,1.5,a\n3,1,-1200,b\n",
	"row numbers":      ",i,j,x\n0,1,2,1.5\n1,3,1,-1200\n",
	"float indices":    "1.0,2.00,1.5\n3e+00,001,-1.2E3\n",
	"from 0":           "0,1,1.5\n2,0,-1200\n",
	"joined files":     "i,j,value\n1,2,1.5\ni,j,value\n3,1,-1200\n",
}

func TestDialects(t *testing.T) {
	for name, text := range dialects {
		if got, _ := showText(text, Options{}); got != "3×2: 0,1=1.5 2,0=-1200" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestColumnsAndKeys(t *testing.T) {
	columns := func(modes, value string) Options {
		return Options{Modes: strings.Fields(modes), Value: strings.Fields(value)}
	}
	with := func(o Options, change func(*Options)) Options { change(&o); return o }
	for _, test := range []struct {
		text          string
		options       Options
		want, warning string
	}{
		{"n,User,x\n2,day_10,a\n1,day_2,b\n", columns("user", "n"), "2: 1(day_10)=2 0(day_2)=1", ""},
		{"b\t7\na\t7\nb\t7\n", columns("2 1", ""), "7×2: 6,1(b)=1 6,0(a)=1 6,1(b)=1", ""},
		{"k,n\nb,7\n", columns("1", "2"), "1: 0(b)=7", ""},
		{"k\nb\n", with(columns("1", ""), func(o *Options) { o.Header = new(true) }), "1: 0(b)=1", ""},
		{"k\n12345678\n00012e45\n0000000a\n", columns("k", ""), "3: 2(12345678)=1 1(00012e45)=1 0(0000000a)=1", ""},
		{"k\n10\n-3\n2.5\n", columns("k", ""), "3: 2(10)=1 0(-3)=1 1(2.5)=1", ""},
		{"k\n900\n20\n", with(columns("k", ""), func(o *Options) { o.Labelled = o.Modes }), "2: 1(900)=1 0(20)=1", ""},
		{"k\nJos\xe9\nJose\u0301\nJosé\n", columns("k", ""), "1: 0(José)=1 0(José)=1 0(José)=1", ""},
		{"k,n\n\"a,\"\"b\"\"\nc\",1\n\"Heat\" (1995),2\n#ff,3\n", columns("k", "n"), "3: 2(a,\"b\"\nc)=1 0(\"Heat\" (1995))=2 1(#ff)=3", ""},
		{"i,real,imag\n2,1,-3\n", Options{}, "2: 1=complex(1,-3)", ""},
		{"x\n0.5\n7\n", Options{}, "2: 0=0.5 1=7", ""},
		{"value\n7\n", Options{}, "scalar: =7", ""},
		{"12.000;1,5\n", Options{}, "12000: 11999=1.5", ""},
		{"k,n\n12345678,1\n0000000a,2\n", Options{}, "2: 1(12345678)=1 0(0000000a)=2", ""},
		{"from,to\n1,2\n", Options{Order: new(2)}, "1×2: 0,1=1", ""},
		{"k,n\n\"a\nb\",1\n,2\n,3\n", columns("k", "n"), "1: 0(a\nb)=1", "t.csv:4: the key in column k is empty; rows left out for that: 2"},
		{"k,n\na,1\n,2\n", with(columns("k", "n"), func(o *Options) { o.Empty = KeepEmpty }), "2: 1(a)=1 0()=2", ""},
		{"k,n\na,1\nb,\n", columns("k", "n"), "1: 0(a)=1", "t.csv:3: the value in column n is empty"},
		{"k\n7\nTotal\n", columns("k", ""), "2: 0(7)=1 1(Total)=1", `t.csv:3: column k has the key "Total" among whole numbers`},
		{"k\nann\nAnn\n", columns("k", ""), "2: 1(ann)=1 0(Ann)=1", `both "Ann" and "ann"`},
		{"k\n31/01/2024\n01/02/2024\n", columns("k", ""), "2: 1(31/01/2024)=1 0(01/02/2024)=1", "order of their text"},
		{"k\nann\x00 \x00 \nann\n", columns("k", ""), "1: 0(ann)=1 0(ann)=1", ""},
		{"k\nann\xa0\nann\n", columns("k", ""), "1: 0(ann)=1 0(ann)=1", ""},
		{"word\nthe\nword\n", columns("word", ""), "2: 0(the)=1 1(word)=1", ""},
		{"x\n0.5\nx\n7\n", Options{}, "2: 0=0.5 1=7", ""},
		{"a,b,mass\n,,kg\nx,y,2\n", Options{}, "1×1: 0(x),0(y)=2", "t.csv:2: the key in column a is empty"},
		{"a,b,mass\nx,z,\nx,y,2\n", Options{}, "1×1: 0(x),0(y)=2", "t.csv:2: the value in column mass is empty"},
		{"Author,Ann\n\nk,n\nx,2\n", Options{}, "1: 0(x)=2", "t.csv:3: the table starts here"},
		{"Author,Ann\nk,n\n1,2\n", Options{}, "1: 0=2", "t.csv:2: the table starts here"},
		{"k,n\n# of visits,1\nok,2\n% of \"all\",3,\n", Options{}, "3: 0(# of visits)=1 2(ok)=2 1(% of \"all\")=3", `t.csv:2: "# of visits" is taken for a key`},
		{"# k,n\n# of visits,1\nok,2\n# so, to sum up\n", Options{}, "2: 0(# of visits)=1 1(ok)=2", "t.csv:2:"},
		{"i,n\n# 1,5\n2,3\n", Options{}, "2: 1=3", ""},
		{"i,n\n# of visits,5\n2,3\n", Options{}, "2: 1=3", "t.csv:2: the line is left out as a comment"},
		{"k,l\n# of visits,a\nb,c\n", columns("k l", ""), "1×1: 0(b),0(c)=1", "put it in quotes"},
		{"# from\tto\n1\t2\n", columns("1 2", ""), "1×2: 0,1=1", ""},
		{"k,n\n\"'=a\",1\n'=a,2\n", Options{}, "2: 1(=a)=1 0('=a)=2", `"'=a", which keeps its apostrophe`},
		{"1;\"1,200\"\n", Options{Decimal: ','}, "1: 0=1.2", ""},
	} {
		got, warnings := showText(test.text, test.options)
		if got != test.want || !strings.Contains(warnings, test.warning) || test.warning == "" && warnings != "" {
			t.Errorf("%q:\n got %q, %q\nwant %q, %q", test.text, got, warnings, test.want, test.warning)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		text    string
		options Options
		want    string
	}{
		{"", Options{}, "t.csv: expected the rows of a table"},
		{"1,1,2\n1,2\n1,3,4\n", Options{}, "t.csv:2: expected 3 cells parted by ',', found 2"},
		{"i,v\n1,1\n2,2,5\n", Options{}, "t.csv:3: expected 2 cells"},
		{"i,v\n1,n/a\n2,3\n", Options{}, `t.csv:2: column v: expected a number, found "n/a"`},
		{"k,v\na,n/a\nb,3\n", Options{}, `t.csv:2: column v: expected a number, found "n/a"`},
		{"1,1_000\n", Options{}, "expected a number"},
		{"1,\"1,200\"\n", Options{}, "could mark decimals or thousands"},
		{"1;1,5\n2;2.25\n", Options{}, "t.csv:2: column 2: expected a number with a decimal comma"},
		{"1,2\n\"3,4\n5,6\n", Options{}, "t.csv:2: a quote is never closed"},
		{"1,2\n3x,4\n", Options{}, `t.csv:2: column 1 has the key "3x" where an index is expected`},
		{"0.5,0.25,1\n", Options{Grid: new(false)}, "where an index is expected"},
		{"a,b\nc,d\n", Options{}, "expected a column of numbers"},
		{"user,n\na,1\n", Options{Modes: []string{"usr"}}, "did you mean user?"},
		{"k,k\na,1\n", Options{Modes: []string{"k"}}, "two columns are named k"},
		{"a,1\n", Options{Modes: []string{"0"}}, "numbered from 1 to 2"},
		{"k,n\n,1\n", Options{Modes: []string{"k"}, Empty: RefuseEmpty}, "t.csv:2: the key in column k is empty"},
	} {
		if got, _ := showText(test.text, test.options); !strings.Contains(got, test.want) {
			t.Errorf("%q: got %s, want %s", test.text, got, test.want)
		}
	}
}

func TestLabelsCountAgainstTheBudget(t *testing.T) {
	text := []byte("day,user\n")
	for n := range 3000 {
		text = fmt.Appendf(text, "monday,user%d\n", n)
	}
	table, err := OpenText("t.csv", bytes.NewReader(text), Options{Modes: []string{"day", "user"}})
	if err == nil {
		err = table.Read(t.Context(), NewKeys(2, memory.NewBudget(1<<15)), func(*storage.Entries) error { return nil })
	}
	if !strings.Contains(fmt.Sprint(err), "the labels of column user outgrew") {
		t.Errorf("got %v", err)
	}
}

func FuzzText(f *testing.F) {
	for _, text := range dialects {
		f.Add(text, false)
	}
	f.Add("# fill: inf\n\"a\"\"\nb\",00ff,1\n,12,2\n", true)
	f.Fuzz(func(t *testing.T, text string, choose bool) {
		var o Options
		if choose {
			o = Options{Modes: []string{"2", "1"}, Empty: KeepEmpty}
		}
		piecemeal, _ := showText(text, o)
		if whole := show(OpenText("t.csv", strings.NewReader(text), o)); whole != piecemeal {
			t.Errorf("read at once: %s\nread by bytes: %s", whole, piecemeal)
		}
	})
}

// FuzzLabels asks that labels which can be read are the same once written and read again.
func FuzzLabels(f *testing.F) {
	f.Add("user\n\"\"\n\"a,\"\"b\"\"\nc\"\n\n\"# d\"\nJos\xe9\n\n")
	f.Add("user\n# unquoted, and padded \n")
	rewrite := func(text string) (string, error) {
		keys := NewKeys(1, memory.NewBudget(1<<24))
		if _, err := keys[0].ReadLabels("l.csv", strings.NewReader(text)); err != nil {
			return "", err
		}
		var out strings.Builder
		err := cmp.Or(keys.Settle(nil, nil), keys[0].WriteLabels(&out))
		return out.String(), err
	}
	f.Fuzz(func(t *testing.T, text string) {
		once, err := rewrite(text)
		if err != nil {
			return
		}
		if twice, err := rewrite(once); err != nil || twice != once {
			t.Errorf("%q became %q, %v", once, twice, err)
		}
	})
}

// Every short label of awkward characters is written as no formula, and read back as it was.
func TestCellsReadBack(t *testing.T) {
	labels := []string{""}
	for n := 0; len(labels[n]) < 4; n++ {
		for _, c := range "'=-@\",\t #a" {
			labels = append(labels, labels[n]+string(c))
		}
	}
	for _, separator := range []byte(",\t") {
		var written []byte
		for _, label := range labels {
			written = append(appendCell(written, []byte(label), separator), separator, '1', '\n')
		}
		ours, theirs := newRecords("", bytes.NewReader(written), separator), csv.NewReader(bytes.NewReader(written))
		theirs.Comma = rune(separator)
		for _, label := range labels {
			if more, err := ours.next(); !more || string(ours.cells[0]) != strings.TrimSpace(label) {
				t.Fatalf("%q came back as %q, %v", label, ours.cells, err)
			}
			if row, err := theirs.Read(); err != nil || strings.IndexAny(row[0], "=+-@\t") == 0 {
				t.Fatalf("%q is %q to other programs, %v", label, row, err)
			}
		}
	}
}
