package views

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/dustin/go-humanize"

	"gpurepro/internal/words"
	"gpurepro/web/internal/logview"
	"gpurepro/web/internal/source"
)

// maxLabel bounds a name or remark that an agent or a traced program chose.
const maxLabel = 300

// shorten has a name of its own here, since nearly every view bounds some text.
var shorten = words.Clip

var lineEnds = strings.NewReplacer("\n", " ", "\r", " ")

// safeText fits text from a machine or a program into a sentence or an attribute. The result is one short line,
// with escapes for invisible characters.
func safeText(text string) string { return safeTextUpTo(text, maxLabel) }

func safeTextUpTo(text string, limit int) string {
	return logview.Text([]byte(lineEnds.Replace(text)), limit)
}

// plural gives a number with its noun, as in "1,024 lines".
func plural(n int, noun string) string { return words.Count(n, noun) }

// formatDuration gives a length of time to three digits.
func formatDuration(d time.Duration) string {
	value, unit := float64(d), "ns"
	for _, next := range []string{"µs", "ms", "s"} {
		if max(value, -value) < 999.5 {
			break
		}
		value, unit = value/1000, next
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return humanize.Ftoa(rounded) + "\u00a0" + unit
}

// formatSeconds gives a moment on a step's clock.
func formatSeconds(d time.Duration) string {
	return strconv.FormatFloat(max(d, 0).Seconds(), 'f', 3, 64)
}

// position gives a share of a drawing's width as an SVG length.
func position(share float64) string {
	return humanize.FtoaWithDigits(100*min(max(share, 0), 1), 2) + "%"
}

// percentage keeps a decimal near the ends, where rounding would say none or all.
func percentage[N ~int64](part, whole N) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	if share < 1 || share > 99 {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", share), ".0") + "%"
	}
	return fmt.Sprintf("%.0f%%", share)
}

func environment(variables map[string]string) string {
	return strings.Join(source.Assignments(variables), " ")
}

// writeSpan writes escaped text with a class. Templates cannot write preformatted text, since they put spaces
// between elements.
func writeSpan(w io.Writer, class, text string) error {
	text = templ.EscapeString(text)
	if class != "" {
		text = `<span class="` + class + `">` + text + `</span>`
	}
	_, err := io.WriteString(w, text)
	return err
}
