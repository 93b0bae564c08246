package bench

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/taco-go/taco"
	"github.com/taco-go/taco/formats"
	"github.com/taco-go/taco/internal/testkit/testenv"
)

const vocabulary, best = 50_000, 10

// bag is a document or a query: some terms, in order, and their weights.
type bag struct {
	terms   []int
	weights []float64
}

func drawBag(random *rand.Rand, length int, term func() int) (b bag) {
	for len(b.terms) < length {
		if t := term(); !slices.Contains(b.terms, t) {
			b.terms, b.weights = append(b.terms, t), append(b.weights, 1+random.Float64())
		}
	}
	slices.Sort(b.terms)
	return b
}

func (b bag) vector() *taco.Tensor {
	return testenv.Must(formats.FromEntries("s", []int{vocabulary}, [][]int{b.terms}, b.weights))
}

type posting struct {
	document int32
	weight   float64
}

// invertedIndex is the search as one would write it in Go.
type invertedIndex struct {
	postings [vocabulary][]posting
	scores   []float64 // all 0 between queries
	touched  []int32
}

func (x *invertedIndex) add(document bag) {
	for n, term := range document.terms {
		x.postings[term] = append(x.postings[term], posting{int32(len(x.scores)), document.weights[n]})
	}
	x.scores = append(x.scores, 0)
}

// search returns the best documents, the worst of them last.
func (x *invertedIndex) search(query bag) []posting {
	x.touched = x.touched[:0]
	for n, term := range query.terms {
		for _, p := range x.postings[term] {
			if x.scores[p.document] == 0 {
				x.touched = append(x.touched, p.document)
			}
			x.scores[p.document] += p.weight * query.weights[n]
		}
	}
	top := make([]posting, 0, best+1)
	for _, document := range x.touched {
		at, score := len(top), x.scores[document]
		for at > 0 && top[at-1].weight < score {
			at--
		}
		if x.scores[document] = 0; at < best {
			top = slices.Insert(top, at, posting{document, score})[:min(len(top)+1, best)]
		}
	}
	return top
}

// BenchmarkQuery appends a document to 300,000, asks for the top 10 on three terms, and compares both with an
// inverted index. Words follow Zipf's law. A query's are drawn as a text's are, or from among the rare ones.
func BenchmarkQuery(b *testing.B) {
	const documents, length = 300_000, 20
	random := rand.New(rand.NewPCG(1, 1))
	zipf := rand.NewZipf(random, 1.1, 10, vocabulary-1)
	word := func() int { return int(zipf.Uint64()) }
	index, entries := new(invertedIndex), formats.NewBuilder[float64](documents, vocabulary)
	for d := range documents {
		document := drawBag(random, length, word)
		index.add(document)
		for n, term := range document.terms {
			entries.Add(document.weights[n], d, term)
		}
	}
	corpus, program := testenv.Must(entries.Build("csr")), testenv.Must(taco.Prepare("r(d) = topk[d](sum[t](D(d,t) * q(t)), 10)"))
	for _, queries := range []struct {
		name string
		term func() int
	}{{"usual", word}, {"rare", func() int { return random.IntN(vocabulary) }}} {
		b.Run(queries.name, func(b *testing.B) {
			var appending, ours, byHand time.Duration
			round := func() {
				document, query := drawBag(random, length, word), drawBag(random, 3, queries.term)
				start := time.Now()
				corpus = testenv.Must(corpus.Append(0, document.vector()))
				appended := time.Now()
				result := testenv.Must(program.Run(b.Context(), taco.Tensors{"D": corpus, "q": query.vector()}))
				middle := time.Now()
				index.add(document)
				top := index.search(query)
				appending, ours, byHand = appending+appended.Sub(start), ours+middle.Sub(start), byHand+time.Since(middle)
				if len(top) != result.Stored() || slices.ContainsFunc(top, func(p posting) bool { return testenv.Must(formats.At[float64](result, int(p.document))) == 0 }) {
					b.Fatalf("got %v, want %v", result, top)
				}
			}
			for range 100 { // which compile, and build the index
				round()
			}
			appending, ours, byHand = 0, 0, 0
			for b.Loop() {
				round()
			}
			b.ReportMetric(float64(appending.Microseconds())/float64(b.N), "µs/append")
			b.ReportMetric(float64(ours.Microseconds())/float64(b.N), "µs/round")
			b.ReportMetric(ours.Seconds()/byHand.Seconds(), "×by-hand")
		})
	}
}
