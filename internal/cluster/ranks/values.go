package ranks

import (
	"bytes"
	"encoding/gob"
	"slices"
)

// This file exchanges values that are small beside tensors.

// Exchange sends parts[r] to each rank r, and returns what each has sent here.
func (g *Group) Exchange(parts [][]byte) ([][]byte, error) {
	lengths := make([]int64, g.Size)
	for rank, part := range parts {
		lengths[rank] = int64(len(part))
	}
	lengths, err := g.Swap(lengths)
	if err != nil {
		return nil, err
	}
	var send, receive []Message
	theirs := make([][]byte, g.Size)
	for rank, part := range parts {
		theirs[rank] = make([]byte, lengths[rank])
		send, receive = append(send, Message{rank, part}), append(receive, Message{rank, theirs[rank]})
	}
	return theirs, g.transfer(send, receive)
}

// Deal sends values[r] to each rank r, and returns what each has sent here. Only
// exported fields travel.
func Deal[T any](g *Group, values []T) ([]T, error) {
	parts := make([][]byte, g.Size)
	for rank, value := range values {
		var err error
		if parts[rank], err = encode(value); err != nil {
			return nil, err
		}
	}
	return exchangeEncoded[T](g, parts)
}

// Gather returns every rank's value. Only exported fields travel.
func Gather[T any](g *Group, value T) ([]T, error) {
	part, err := encode(value)
	if err != nil {
		return nil, err
	}
	return exchangeEncoded[T](g, slices.Repeat([][]byte{part}, g.Size))
}

// FromFirst returns the first rank's value.
func FromFirst[T any](g *Group, value T) (first T, err error) {
	if g.Rank > 0 {
		value = first
	}
	all, err := Gather(g, value)
	if err != nil {
		return first, err
	}
	return all[0], nil
}

// envelope lets a nil value be encoded too.
type envelope[T any] struct{ Value T }

func encode[T any](value T) ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(envelope[T]{value})
	return buffer.Bytes(), err
}

func exchangeEncoded[T any](g *Group, parts [][]byte) ([]T, error) {
	parts, err := g.Exchange(parts)
	if err != nil {
		return nil, err
	}
	values := make([]T, g.Size)
	for rank, part := range parts {
		var received envelope[T]
		if err := gob.NewDecoder(bytes.NewReader(part)).Decode(&received); err != nil {
			return nil, err
		}
		values[rank] = received.Value
	}
	return values, nil
}
