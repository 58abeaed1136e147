package search

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
)

// maxText is the length in bytes of the longest string that the search makes.
const maxText = 300

// commonWords are pieces of text that often matter to a parser.
var commonWords = []string{
	" ", " ", " ", "\t", "\n", "\r", "\r\n", "\x00", "\x7f", "\u0080", "é", "世", "\ufffd", "\xff", "a", "b", "x",
	"A", "Z", "z", "0", "1", "9", `"`, "'", `\`, "(", ")", "[", "]", "{", "}", "<", ">", ",", ".", ":", ";", "-", "+",
	"*", "/", "=", "_", "!", "?", "#", "%", "&", "@", "|", "$", "~",
}

// commonNumbers replace the numbers in a text. The last ones do not fit in 32 and in 64 bits.
var commonNumbers = []string{
	"0", "0", "0", "1", "1", "2", "3", "9", "10", "11", "99", "00", "01", "-1", "4294967296", "18446744073709551616",
}

// tokenPattern matches a number, a word, or any other character.
var tokenPattern = regexp.MustCompile(`(?s)[0-9]+|[A-Za-z]+|.`)

// newText returns a text that the tests or the code use, or a short one.
func (g *generator) newText() []byte {
	switch {
	case g.oneIn(8):
		return nil
	case len(g.job.Numbers) > 0 && g.oneIn(12):
		// The number may be a limit on the length.
		return bytes.Repeat([]byte("a"), min(max(int(pick(g.Rand, g.job.Numbers))+g.IntN(2), 0), maxText))
	case len(g.job.Examples) > 0 && !g.oneIn(4):
		return slices.Clone(pick(g.Rand, g.job.Examples))
	}
	return g.newWord()
}

func (g *generator) newWord() []byte {
	if len(g.job.Words) > 0 && g.oneIn(2) {
		return slices.Clone(pick(g.Rand, g.job.Words))
	}
	return []byte(pick(g.Rand, commonWords))
}

// span returns the bounds of a few adjacent tokens of text.
func (g *generator) span(text []byte) (from, to int) {
	if len(text) == 0 {
		return 0, 0
	}
	if g.oneIn(6) {
		from = g.IntN(len(text))
		return from, from + 1
	}
	tokens := tokenPattern.FindAllIndex(text, -1)
	first := g.IntN(len(tokens))
	last := first
	if g.oneIn(3) {
		last += g.IntN(len(tokens) - first)
	}
	return tokens[first][0], tokens[last][1]
}

// changeText returns text with one random edit.
func (g *generator) changeText(text []byte) []byte {
	from, to := g.span(text)
	var with []byte
	switch g.IntN(14) {
	case 0, 1: // delete the span
	case 2:
		to = len(text)
	case 3:
		from, to, with = 0, 0, g.newWord()
	case 4:
		from, to, with = len(text), len(text), g.newWord()
	case 5, 6:
		to, with = from, g.newWord()
	case 7:
		with = g.newWord()
	case 8:
		to, with = from, slices.Clone(text[from:to])
	case 9, 10:
		from, to, with = g.changeNumber(text)
	default:
		// Take a piece of another text.
		other := g.newText()
		if near := pick(g.Rand, g.nearby); len(near.Text) > 0 && g.oneIn(2) {
			other = near.Text
		}
		start, end := g.span(other)
		switch g.IntN(4) {
		case 0:
			to, end = len(text), len(other)
		case 1:
			from, to, end = len(text), len(text), len(other)
		case 2:
			to = from
		}
		with = other[start:end]
	}
	if len(text)-(to-from)+len(with) > max(maxText, len(text)) {
		return text
	}
	return slices.Concat(text[:from], with, text[to:])
}

var digits = regexp.MustCompile(`[0-9]+`)

// changeNumber returns the bounds of a number in text, and what to put there.
func (g *generator) changeNumber(text []byte) (from, to int, with []byte) {
	numbers := digits.FindAllIndex(text, -1)
	if len(numbers) == 0 {
		from, to = g.span(text)
	} else {
		at := pick(g.Rand, numbers)
		from, to = at[0], at[1]
	}
	n, err := strconv.ParseInt(string(text[from:to]), 10, 32)
	switch {
	case err == nil && g.oneIn(4):
		return from, to, strconv.AppendInt(nil, max(n+2*g.Int64N(2)-1, 0), 10)
	case len(g.job.Numbers) > 0 && g.oneIn(5):
		return from, to, strconv.AppendFloat(nil, pick(g.Rand, g.job.Numbers)+float64(g.IntN(3)-1), 'f', -1, 64)
	}
	return from, to, []byte(pick(g.Rand, commonNumbers))
}
