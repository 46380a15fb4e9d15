package propose

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gpurepro/internal/pattern"
	"gpurepro/repro"
)

// WithSymptom adds a symptom that the author picked from a run to a manifest that has none.
func WithSymptom(manifest []byte, s repro.Symptom) ([]byte, error) {
	conditions := map[string]any{}
	for key, value := range map[string]string{"output": s.Output, "signal": s.Signal, "build_error": s.BuildError} {
		if value != "" {
			conditions[key] = value
		}
	}
	if status, err := strconv.Atoi(s.Exit); err == nil {
		conditions["exit"] = status
	} else if s.Exit != "" {
		conditions["exit"] = s.Exit
	}
	if s.Hang {
		conditions["hang"] = true
	}
	table, err := toml.Marshal(map[string]any{"symptom": conditions})
	return fmt.Appendf(nil, "%s\n%s", bytes.TrimSuffix(manifest, []byte(symptomHint)), table), err
}

// These match the parts of a line that a pattern must not repeat literally.
const (
	// An address differs in the next run.
	address = `0x[0-9a-fA-F]{9,}`
	// So do a process id and the time of day.
	idOrTime = `==\d+==|\b(?i:pid)[ =:]+\d+|(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+)?`
	// A manifest cannot hold control characters, and the log shows placeholders where it was redacted.
	notAsPrinted = `[\x00-\x08\x0b-\x1f\x{FFFD}]+|~/|\[user\]|\[host\]|x{8}(?:-x{4}){3}-x{12}`
)

var (
	varying      = regexp.MustCompile("(" + address + ")|(" + idOrTime + ")|(" + notAsPrinted + ")")
	digits       = regexp.MustCompile(`\d+`)
	leadingDigit = regexp.MustCompile(`^\d`)
)

// PatternFor returns a pattern that matches the line in another run, whose addresses, times and process ids differ.
func PatternFor(line string) string {
	line = strings.TrimSpace(string(pattern.Visible([]byte(line))))
	line = strings.TrimSpace(strings.ToValidUTF8(line[strings.LastIndex(line, "\r")+1:], "\uFFFD"))
	whole := len(line) <= pattern.MaxBytes/4
	if !whole {
		line = strings.ToValidUTF8(line[:pattern.MaxBytes/4], "")
	}
	text, from := "", 0
	for _, at := range varying.FindAllStringSubmatchIndex(line, -1) {
		text += regexp.QuoteMeta(line[from:at[0]])
		from = at[1]
		switch {
		case at[2] >= 0: // address
			text += `0x\w+`
		case at[4] >= 0: // idOrTime
			text += digits.ReplaceAllLiteralString(regexp.QuoteMeta(line[at[0]:at[1]]), `\d+`)
		default:
			text += `.+`
		}
	}
	text += regexp.QuoteMeta(line[from:])
	// "1 error" must not match "21 errors", and "status 1" must not match "status 10".
	if leadingDigit.MatchString(line) {
		text = `\b` + text
	}
	if whole && from < len(line) && strings.ContainsAny(line[len(line)-1:], "0123456789") {
		text += `\s*$`
	}
	return text
}
