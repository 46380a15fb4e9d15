package share

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

var regular, bold = typeface(goregular.TTF), typeface(gobold.TTF)

func typeface(ttf []byte) func() *opentype.Font {
	return sync.OnceValue(func() *opentype.Font {
		f, _ := opentype.Parse(ttf) // The font is compiled in, and tests draw with it.
		return f
	})
}

// face makes a new face for each drawing, since one is not safe for concurrent use.
func face(f *opentype.Font, pixels float64) font.Face {
	face, _ := opentype.NewFace(f, &opentype.FaceOptions{Size: pixels, DPI: 72}) // never fails
	return face
}

func textWidth(f font.Face, text string) int { return font.MeasureString(f, text).Ceil() }

var ellipses = regexp.MustCompile(`…[… ]*…`)

// drawable replaces with "…" what the Go fonts lack: all scripts but Latin, Greek and Cyrillic.
// It reports whether most of the letters are left.
func drawable(text string) (string, bool) {
	balance := 0 // letters kept, less letters replaced
	text = strings.Map(func(r rune) rune {
		index, _ := regular().GlyphIndex(nil, r)
		switch letter := unicode.IsLetter(r); {
		case index != 0 && letter:
			balance++
		case index == 0 && letter:
			if base := []rune(norm.NFD.String(string(r)))[0]; base <= unicode.MaxASCII {
				return base // Vietnamese, say, is still legible without its marks
			}
			balance--
			return '…'
		case index == 0:
			return -1
		}
		return r
	}, norm.NFC.String(clip(oneLine(text), 500)))
	return oneLine(ellipses.ReplaceAllString(text, "…")), balance > 0
}

// wrap breaks text into at most count lines, inside a word if it must, and reports whether all fitted.
func wrap(f font.Face, text string, width, count int) (lines []string, whole bool) {
	text, _ = drawable(text)
	for text != "" {
		end := fittingBytes(f, text, width)
		if end < len(text) && len(lines) == count-1 {
			last := text[:fittingBytes(f, text, width-textWidth(f, "…"))]
			return append(lines, strings.TrimRight(last, " …")+"…"), false
		}
		if end < len(text) {
			if space := strings.LastIndexByte(text[:end+1], ' '); space > end/3 {
				end = space
			}
		}
		lines, text = append(lines, text[:end]), strings.TrimLeft(text[end:], " ")
	}
	return lines, true
}

// fittingBytes is how many bytes of text fit in the width, and at least one character.
func fittingBytes(f font.Face, text string, width int) int {
	room := fixed.I(width)
	for i, r := range text {
		advance, _ := f.GlyphAdvance(r)
		room -= advance
		if room < 0 && i > 0 {
			return i
		}
	}
	return len(text)
}
