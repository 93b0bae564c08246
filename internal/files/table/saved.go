package table

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
)

// join takes over what another mode knows of the same keys, but for their texts.
func (m *Mode) join(other *Mode) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.Name, m.FirstText, m.Bound = cmp.Or(m.Name, other.Name), cmp.Or(m.FirstText, other.FirstText), max(m.Bound, other.Bound)
	m.Labelled, m.Guessed, m.HasZero = m.Labelled || other.Labelled, m.Guessed || other.Guessed, m.HasZero || other.HasZero
	m.Wordiness, m.Group = m.Wordiness+other.Wordiness, cmp.Or(m.Group, other.Group)
}

// adopt appends to codes the code that a text has here.
func (m *Mode) adopt(codes *[]int64, text []byte) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if err := grow(m.budget, codes, 1); err != nil {
		return m.outgrown(err)
	}
	code, err := m.intern(text)
	*codes = append(*codes, code)
	return err
}

// Save writes a mode that is not yet settled, for another process to merge.
func (m *Mode) Save(w *bufio.Writer) error {
	encoder := gob.NewEncoder(w)
	if err := cmp.Or(encoder.Encode(m), encoder.Encode(m.texts.Len())); err != nil {
		return err
	}
	for n := range m.texts.Len() {
		text := m.texts.At(n)
		if _, err := w.Write(append(binary.AppendUvarint(w.AvailableBuffer(), uint64(len(text))), text...)); err != nil {
			return err
		}
	}
	return nil
}

// Merge adds a saved mode's keys. For each code c of a text there, it returns the code here at ^c.
func (m *Mode) Merge(r *bufio.Reader) (codes []int64, err error) {
	var saved Mode
	var count int
	decoder := gob.NewDecoder(r)
	if err := cmp.Or(decoder.Decode(&saved), decoder.Decode(&count)); err != nil {
		return nil, err
	}
	m.join(&saved)
	var text []byte
	for range count {
		length, err := binary.ReadUvarint(r)
		if err != nil || length > longestRecord {
			return nil, cmp.Or(err, errors.New("a label is too long"))
		}
		text = slices.Grow(text[:0], int(length))[:length]
		if _, err := io.ReadFull(r, text); err != nil {
			return nil, err
		}
		if err := m.adopt(&codes, text); err != nil {
			return nil, err
		}
	}
	return codes, nil
}

// WriteLabels writes a CSV file of one column: a settled mode's name, then its labels in order.
func (m *Mode) WriteLabels(w io.Writer) error {
	out := bufio.NewWriter(w)
	write := func(cell []byte) {
		_, _ = out.Write(append(appendCell(out.AvailableBuffer(), cell, ','), '\n')) // Flush reports the error
	}
	write([]byte(m.Name))
	for coordinate := range m.numbering().sorted {
		write(m.Label(int64(coordinate)))
	}
	return out.Flush()
}

// ReadLabels adds the labels that WriteLabels wrote, and returns the code of each coordinate.
// A blank line is the empty label, as a spreadsheet saves it, unless no label follows.
func (m *Mode) ReadLabels(path string, r io.Reader) (codes []int64, err error) {
	records := newRecords(path, r, ',')
	records.keepEmpty = true
	for named, blanks := false, 0; ; named = true {
		switch more, err := records.next(); {
		case !more:
			return codes, err
		case len(records.cells) != 1:
			return nil, fmt.Errorf("%s: expected one label, found %d cells", records.place(), len(records.cells))
		case !named:
			m.join(&Mode{Name: string(normalize(records.cells[0])), Labelled: true})
		case records.isBlank():
			blanks++
		default:
			for ; blanks > 0 && err == nil; blanks-- {
				err = m.adopt(&codes, nil)
			}
			if err = cmp.Or(err, m.adopt(&codes, normalize(records.cells[0]))); err != nil {
				return nil, fmt.Errorf("%s: %w", records.place(), err)
			}
		}
	}
}
