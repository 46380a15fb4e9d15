// Package logview picks the lines of a log that a page shows, and turns terminal output into styled text.
package logview

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxLineBytes is how much of one line is shown, which keeps pages small. The downloaded log has the rest.
const MaxLineBytes = 2000

// A Segment is a stretch of text in one style.
type Segment struct {
	Text  string
	Class string // "b" for bold and "c1" to "c6" for colours; "esc" for bytes that are shown as escapes
}

// escapeCode matches control sequences, operating system commands such as links, and character set choices.
var escapeCode = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\([0-~])`)

// Final is what remains of a line that redrew itself with carriage returns.
func Final(line []byte) []byte {
	for range 8 { // A progress bar often ends by clearing the line, so look back a few redraws.
		line = bytes.TrimRight(line, "\r")
		at := bytes.LastIndexByte(line, '\r')
		if last := line[at+1:]; at < 0 || len(last) > MaxLineBytes || len(bytes.TrimSpace(withoutCodes(last))) > 0 {
			return last
		}
		line = line[:at]
	}
	return line[bytes.LastIndexByte(line, '\r')+1:]
}

func withoutCodes(text []byte) []byte {
	if bytes.IndexByte(text, '\x1b') < 0 {
		return text
	}
	return escapeCode.ReplaceAll(text, nil)
}

// Style splits the first limit bytes of a line at its colour codes, and says how many it left out.
func Style(line []byte, limit int) (segments []Segment, cut int) {
	if len(line) > limit {
		end := limit
		for end > max(limit-utf8.UTFMax, 0) && !utf8.RuneStart(line[end]) {
			end--
		}
		line, cut = line[:end], len(line)-end
	}
	var style textStyle
	from := 0
	if bytes.IndexByte(line, '\x1b') >= 0 {
		for _, at := range escapeCode.FindAllIndex(line, -1) {
			segments = appendEscaped(segments, line[from:at[0]], style.class())
			if code := string(line[at[0]:at[1]]); code[1] == '[' && strings.HasSuffix(code, "m") {
				style.set(strings.Split(code[2:len(code)-1], ";"))
			}
			from = at[1]
		}
	}
	return appendEscaped(segments, line[from:], style.class()), cut
}

// Text is the first limit bytes of a line as a terminal left it, without styles and with nothing
// invisible. It ends in "…" if there was more.
func Text(line []byte, limit int) string {
	segments, cut := Style(Final(line), limit)
	var text strings.Builder
	for _, s := range segments {
		text.WriteString(s.Text)
	}
	if cut > 0 {
		text.WriteString("…")
	}
	return text.String()
}

// appendEscaped appends text, with escapes for what is not UTF-8, cannot be seen, or would reorder its neighbours.
func appendEscaped(segments []Segment, text []byte, class string) []Segment {
	for len(text) > 0 {
		visible := 0
		var escapes []byte
		for visible < len(text) && shownSize(text[visible:]) > 0 {
			visible += shownSize(text[visible:])
		}
		if visible > 0 {
			segments = append(segments, Segment{Text: string(text[:visible]), Class: class})
		}
		for text = text[visible:]; len(text) > 0 && shownSize(text) == 0; text = text[1:] {
			escapes = fmt.Appendf(escapes, `\x%02x`, text[0])
		}
		if escapes != nil {
			segments = append(segments, Segment{Text: string(escapes), Class: "esc"})
		}
	}
	return segments
}

// shownSize is the length of the first character, or 0 if that needs an escape.
func shownSize(text []byte) int {
	r, size := utf8.DecodeRune(text)
	invalid := r == utf8.RuneError && size == 1
	reorders := r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r)
	if invalid || reorders || r != '\t' && unicode.IsControl(r) {
		return 0
	}
	return size
}

// A textStyle keeps only what stays legible in both colour schemes: bold, and six hues.
type textStyle struct {
	bold   bool
	colour int
}

func (s *textStyle) set(codes []string) {
	for i := 0; i < len(codes); i++ {
		switch code, _ := strconv.Atoi(codes[i]); {
		case code == 0:
			*s = textStyle{}
		case code == 1 || code == 22:
			s.bold = code == 1
		case code == 38 || code == 48: // followed by 5;index or 2;red;green;blue
			i += 2
			if i < len(codes) && codes[i-1] == "2" {
				i += 2
			}
		case code/10 == 3 || code/10 == 9:
			s.colour = code % 10
		}
	}
}

func (s textStyle) class() string {
	class := ""
	if s.colour >= 1 && s.colour <= 6 {
		class = "c" + strconv.Itoa(s.colour)
	}
	if s.bold {
		class = strings.TrimSpace(class + " b")
	}
	return class
}
