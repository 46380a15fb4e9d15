package propose

import (
	"regexp"
	"strconv"
	"strings"

	"gpurepro/internal/pattern"
)

// These keep a line's pattern within pattern.MaxBytes.
const (
	maxLineBytes = pattern.MaxBytes / 4
	maxFigures   = 12
)

// These match the parts of a line that a pattern may not be able to repeat literally.
const (
	// An address differs in the next run.
	address = `0x[0-9a-fA-F]{9,}`
	// So do a process id and the time of day.
	idOrTime = `==\d+==|\b(?i:pid)[ =:]+\d+|(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+)?`
	// A manifest cannot hold control characters, and the log shows placeholders where it was redacted.
	notAsPrinted = `[\x00-\x08\x0b-\x1f\x{FFFD}]+|~/|\[user\]|\[host\]|x{8}(?:-x{4}){3}-x{12}`
	// A figure may differ or not. The digits in a name such as sm_90 are no figure.
	figure = `(?:\B-)?\b(?:0x[0-9a-fA-F]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|(?i:nan|inf)\b)`
)

var (
	linePart = regexp.MustCompile("(" + address + ")|(" + idOrTime + ")|(" + notAsPrinted + ")|(" + figure + ")")
	digits   = regexp.MustCompile(`\d+`)
	// A time, or a rate, is known by the unit after it or by the word before it.
	timeUnit = regexp.MustCompile(
		`^\s*(?i:[nuµm]?s(ec(ond)?s?)?|(milli|micro|nano)seconds?|min(ute)?s?|cycles|\w+/s|[GT]FLOPS?|fps)\b`)
	timeLabel = regexp.MustCompile(`(?i)(\b|_)(time|elapsed|took|duration|latency|[num]s|secs?|seconds)[)\]]?[ =:]+$`)
)

// A Line is a line of output, cut at its figures.
type Line struct {
	Figures []Figure
	between []string // the patterns before, between and after the figures
	whole   bool     // it was not cut short
}

// A Figure is a number in a line.
type Figure struct {
	Text          string
	Before, After string // the line on each side of it
}

// SplitLine takes a line as it was printed.
func SplitLine(printed string) Line {
	text := strings.TrimSpace(string(pattern.Visible([]byte(printed))))
	text = strings.TrimSpace(strings.ToValidUTF8(text[strings.LastIndex(text, "\r")+1:], "\uFFFD"))
	line := Line{whole: len(text) <= maxLineBytes}
	text = strings.ToValidUTF8(text[:min(len(text), maxLineBytes)], "")
	fixed, from := "", 0
	for _, at := range linePart.FindAllStringSubmatchIndex(text, -1) {
		fixed += regexp.QuoteMeta(text[from:at[0]])
		part := text[at[0]:at[1]]
		from = at[1]
		switch {
		case at[2] >= 0: // address
			fixed += `0x\w+`
		case at[4] >= 0: // idOrTime
			fixed += digits.ReplaceAllLiteralString(regexp.QuoteMeta(part), `\d+`)
		case at[6] >= 0: // notAsPrinted
			fixed += `.+`
		case len(line.Figures) == maxFigures:
			fixed += regexp.QuoteMeta(part)
		default:
			line.Figures = append(line.Figures, Figure{Text: part, Before: text[:at[0]], After: text[from:]})
			line.between = append(line.between, fixed)
			fixed = ""
		}
	}
	line.between = append(line.between, fixed+regexp.QuoteMeta(text[from:]))
	return line
}

// Pattern matches lines like this one. Each figure stays as it was printed, unless replaced has a
// pattern for its index.
func (l Line) Pattern(replaced map[int]string) string {
	text := ""
	for i, f := range l.Figures {
		before, figure := l.between[i], regexp.QuoteMeta(f.Text)
		if other, ok := replaced[i]; ok {
			figure = other
			if strings.HasSuffix(before, " ") { // Padding changes with a figure's width.
				before = strings.TrimRight(before, " ") + " *"
			}
		}
		text += before + figure
	}
	text += l.between[len(l.Figures)]
	// "1 error" must not match "21 errors", and "status 1" must not match "status 10".
	if len(l.Figures) > 0 && l.between[0] == "" {
		text = `^\s*` + text
	}
	if l.whole && (len(l.Figures) > 0 && l.between[len(l.Figures)] == "" || endsInDigit(text)) {
		text += `\s*$`
	}
	return text
}

func endsInDigit(text string) bool { return strings.TrimRight(text, "0123456789") != text }

// IsTime reports whether the figure looks like a time or a rate, which no two runs share.
func (f Figure) IsTime() bool {
	return timeUnit.MatchString(f.After) || timeLabel.MatchString(f.Before)
}

// IsZero reports whether the figure is 0, however it is written.
func (f Figure) IsZero() bool {
	number, err := strconv.ParseFloat(f.Text, 64)
	return err == nil && number == 0 || strings.TrimRight(f.Text, "0") == "0x"
}

// Loosened is a pattern for other figures in this one's place, and says in words what it matches.
// It leaves out 0 where that may mean that all is well, as in "errors: 0".
func (f Figure) Loosened() (pattern, meaning string) {
	hex := strings.Contains(f.Text, "0x")
	switch {
	case !digits.MatchString(f.Text):
		return `-?(?i:nan|inf)`, "NaN or infinity"
	case hex && f.IsZero():
		return `0x\w+`, "any number"
	case hex:
		return `-?0x0*[^0\W]\w*`, "any number but 0"
	case f.IsZero() || f.IsTime():
		return `[\d.e+-]+`, "any number"
	default:
		return `-?[\d.]*[1-9][\d.e+-]*`, "any number but 0"
	}
}
