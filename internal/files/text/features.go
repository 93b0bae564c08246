package text

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/taco-go/taco/internal/run/parallel"
	"github.com/taco-go/taco/internal/storage"
)

// This file reads LIBSVM's lines. Each is a row of a matrix: a label, and then features
// spelled index:value.

// longestRow is longestLine for a line that holds a whole row.
const longestRow = 64 << 20

// ScanFeatures reads the remaining lines, and returns how many rows they hold. It yields
// each feature at its row and its index as written, or, if the layout has one mode, each label at its row.
func (r *Reader) ScanFeatures(env storage.Env, layout Layout, yield func(*storage.Entries) error) (rows int64, err error) {
	var warned bool
	err = parallel.Pipeline(r.workers(env), func() parallel.Stages {
		p := &featureParser{parser: parser{Layout: layout, style: style{delimiter: ' '}, powers: powersOfTen()}}
		var block []byte
		var failure error
		return parallel.Stages{
			Take: func() bool {
				block, failure = r.blockOfRows(block)
				return len(block) > 0 || failure != nil
			},
			Work: func() { p.parseRows(block) },
			Give: func() error {
				if p.rounded != "" && !warned {
					layout.WarnOfRounding(r.errorAt(r.line+p.roundedAt, errors.New(RoundingWarning(p.rounded))).Error())
					warned = true
				}
				before := rows
				if r.line, rows = r.line+p.lines, rows+p.rows; p.err != nil {
					return r.Errorf("%w", p.err)
				}
				if failure != nil || p.count == 0 {
					return failure
				}
				for n := range p.count {
					p.coords[0][n] += before
				}
				return yield(p.batch())
			},
		}
	})
	return rows, err
}

// blockOfRows is block for lines that may be longer.
func (r *Reader) blockOfRows(block []byte) ([]byte, error) {
	for !r.drained() && !bytes.ContainsAny(r.pending[:max(len(r.pending)-1, 0)], "\r\n") {
		if len(r.pending) > longestRow {
			return nil, fmt.Errorf("expected a row of features, found over %d MiB without a line end", longestRow>>20)
		}
		r.more()
	}
	return r.block(block, blockSize)
}

// featureParser turns one block at a time into entries, whose rows count from the block's first.
type featureParser struct {
	parser
	rows int64
}

func (p *featureParser) wantsLabels() bool { return len(p.Greatest) == 1 }

func (p *featureParser) parseRows(block []byte) {
	p.count, p.lines, p.rows, p.err, p.rounded = 0, 0, 0, nil, ""
	for at := 0; at < len(block) && p.err == nil; p.lines++ {
		start := p.count
		if next := p.plainRow(charsOf(block), at); next > 0 {
			at = next
			p.rows++
		} else {
			line, rest := cutLine(block[at:])
			p.count = start
			at, p.err = len(block)-len(rest), p.anyRow(string(line))
		}
	}
}

// place gives the next entry its coordinates.
func (p *featureParser) place(index int64) {
	if p.count*p.Type.Size() == len(p.values.Bytes) {
		p.grow()
	}
	if p.coords[0][p.count] = p.rows; !p.wantsLabels() {
		p.coords[1][p.count] = index
	}
}

// plainRow reads a row spelled in the usual way, and returns where the next line starts.
// It returns 0 for anything else, right or wrong.
func (p *featureParser) plainRow(text chars, at int) (next int) {
	if text.char(at) == '+' {
		at++
	}
	_, at, ok := p.powers.decimal(text, at)
	if !ok || p.wantsLabels() {
		return 0
	}
	for at = text.skipBlanks(at); text.char(at) != '\n' && text.char(at) != '\r'; p.count++ {
		index, end := text.digits(at, 0)
		if text.char(at-1) > ' ' || text.char(end) != ':' || uint(end-at-1) >= 18 {
			return 0
		}
		if p.place(int64(index)); p.floats == nil {
			at = p.plainValue(text, end+1)
		} else {
			at = p.plainFloats(text, end+1)
		}
		if at == 0 {
			return 0
		}
	}
	return text.nextLine(at)
}

// failedLabel matches a row that only looks like a comment.
var failedLabel = regexp.MustCompile(`^"?(#N/A|#[A-Z/0]+[!?])"?[ \t,;]+"?(qid|\d+):`)

// anyRow reads a row however it is spelled, or says what is wrong with it.
func (p *featureParser) anyRow(line string) error {
	labels, features := CutLabels(line)
	if len(labels)+len(features) == 0 {
		if row := failedLabel.FindStringSubmatch(line); row != nil {
			return fmt.Errorf("expected a label, found a spreadsheet's error, %s", row[1])
		}
		return nil
	}
	if !AreLabels(labels) || len(labels) > 1 && !strings.Contains(line, ",") {
		return fmt.Errorf("expected a label and then features such as 3:0.5, found %s", Quote(labels...))
	}
	var err error
	if p.wantsLabels() {
		err = p.addLabel(labels)
	}
	for n := 0; err == nil && !p.wantsLabels() && n < len(features); n++ {
		err = p.addFeature(features[n])
	}
	p.rows++
	return err
}

// CutLabels splits a row's fields before the first that has a colon.
func CutLabels(line string) (labels, features []string) {
	for _, field := range Fields(line) {
		for word := range strings.FieldsSeq(field) {
			if features == nil && !strings.Contains(word, ":") {
				labels = append(labels, word)
			} else {
				features = append(features, word)
			}
		}
	}
	return labels, features
}

// AreLabels reports whether each field is a number, or a list of them.
func AreLabels(fields []string) bool {
	for _, field := range fields {
		for label := range strings.SplitSeq(field, ",") {
			if !IsNumber(label) {
				return false
			}
		}
	}
	return true
}

func (p *featureParser) addLabel(labels []string) error {
	if len(labels) != 1 || strings.Contains(labels[0], ",") {
		return fmt.Errorf("expected one label with no comma, since the file is read as a vector of labels, found %s", Quote(labels...))
	}
	return p.add(0, labels[0])
}

func (p *featureParser) addFeature(feature string) error {
	name, value, paired := strings.Cut(feature, ":")
	if name == "qid" {
		return nil
	}
	index, ok := Whole(name)
	if !ok || !paired || index >= storage.MaxExtent || strings.Contains(name, ".") {
		return fmt.Errorf("expected a feature such as 3:0.5, found %s", Quote(feature))
	}
	return p.add(index, value)
}

func (p *featureParser) add(index int64, value string) error {
	p.place(index)
	err := p.setValue([]string{value})
	if err == nil {
		p.count++
	}
	return err
}
