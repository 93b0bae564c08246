package text

// This file holds the quick parser, which knows only the usual spelling and gives no reasons.

// plainLines reads entries up to the end of the text, or of the room for them, or up to any
// other line, right or wrong. It returns where it stopped.
func (p *parser) plainLines(text chars, at, end, room int) int {
	lone := p.floats != nil && p.Numbers == 1 && p.Before+p.After == 0
	for at < end && p.count < room {
		start, next := p.plainIndices(text, at), 0
		if start < 0 {
			break
		}
		if lone { // the commonest case, which is worth two calls fewer
			if x, end, ok := p.powers.decimal(text, start); ok && !MayBeRounded(x) {
				p.floats[p.count], next = x, text.nextLine(end)
				lone = next > 0 // a file whose lines end in blanks is not read twice
			}
		}
		if next == 0 {
			if next = p.plainRest(text, start); next == 0 {
				break
			}
		}
		at, p.count, p.lines = next, p.count+1, p.lines+1
	}
	return at
}

// plainIndices reads those that a line starts with, and returns what follows them, or -1.
func (p *parser) plainIndices(text chars, at int) (next int) {
	if text.char(at) <= ' ' {
		at = text.skipBlanks(at)
	}
	for mode, greatest := range p.Greatest {
		e := text.eight(at)
		count := e.digits()
		index, end := e.number(count), at+count
		if uint(count-1) >= 7 {
			if index, end = text.digits(end, index); count == 0 || end-at > 19 {
				return -1
			}
		}
		if index > uint64(greatest) || int64(index) < p.Least {
			return -1
		}
		p.coords[mode][p.count] = int64(index) - 1
		if at = end + 1; text.char(end) != p.delimiter || text.char(at) <= ' ' {
			if at = p.skipDelimiter(text, end); at == end && (p.Before+p.Numbers > 0 || mode+1 < len(p.Greatest)) {
				return -1
			}
		}
	}
	return at
}

// plainRest reads what follows a line's indices, and returns where the next line starts, or 0.
func (p *parser) plainRest(text chars, at int) (next int) {
	switch at = p.skipFields(text, at, p.Before); {
	case at < 0:
		return 0
	case p.floats != nil:
		at = p.plainFloats(text, at)
	case p.Numbers > 0: // a pattern's values are set by batch
		at = p.plainValue(text, at)
	}
	if at > 0 && p.After > 0 {
		if text.char(at-1) > ' ' && text.char(at-1) != p.delimiter {
			return 0
		}
		at = max(p.skipFields(text, at, p.After), 0)
	}
	if at == 0 {
		return 0
	}
	return text.nextLine(at)
}

// plainFloats reads a value of float64s, and returns what follows it, or 0.
func (p *parser) plainFloats(text chars, at int) (next int) {
	start := at
	for part := range p.Numbers {
		x, end, ok := p.powers.decimal(text, at)
		if !ok {
			return p.plainValue(text, start)
		}
		if p.floats[p.count*p.Numbers+part] = x; MayBeRounded(x) {
			p.noteRounding(text.field(at, end), x)
		}
		if at = p.skipDelimiter(text, end); at == end && part+1 < p.Numbers {
			return 0
		}
	}
	return at
}

// plainValue is plainFloats for any type.
func (p *parser) plainValue(text chars, at int) (next int) {
	var fields [2]string
	for part := range p.Numbers {
		end := at
		for text.char(end) > ' ' && text.char(end) != p.delimiter {
			end++
		}
		if end == at {
			return 0
		}
		fields[part], at = text.field(at, end), p.skipDelimiter(text, end)
	}
	if p.setValue(fields[:p.Numbers]) != nil {
		return 0
	}
	return at
}

// skipFields passes so many plain numbers, or returns -1.
func (p *parser) skipFields(text chars, at, count int) int {
	for range count {
		end := at
		for text.char(end)-'-' <= '9'-'-' {
			end++
		}
		if end == at || text.char(end) > ' ' && text.char(end) != p.delimiter {
			return -1
		}
		at = p.skipDelimiter(text, end)
	}
	return at
}

func (p *parser) skipDelimiter(text chars, at int) int {
	if text.char(at) == p.delimiter {
		at++
	}
	return text.skipBlanks(at)
}
