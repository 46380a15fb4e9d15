package capture

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// A Secret is a path or a name that evidence must not hold.
type Secret struct{ Text, Replacement string }

// A Redactor replaces its secrets, in order, where they stand as whole names. It also blanks GPU UUIDs.
type Redactor []Secret

// blankUUID replaces a UUID. It has the same length, so that tables in the output stay aligned.
const blankUUID = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

var (
	gpuUUID      = regexp.MustCompile(`(GPU|MIG)-[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
	colourAtEnd  = regexp.MustCompile(`\x1b\[[0-9;:]*[mK]$`)
	gpuUUIDStart = regexp.MustCompile(`(?:GPU|MIG)-[[:xdigit:]-]{0,35}$`)
)

// String returns text without the secrets.
func (r Redactor) String(text string) string { return string(r.clean([]byte(text))) }

// UUIDSecret covers a GPU's UUID where it lacks its prefix, as PyTorch and clinfo print it.
func UUIDSecret(uuid string) Secret {
	return Secret{Text: strings.TrimPrefix(strings.TrimPrefix(uuid, "MIG-"), "GPU-"), Replacement: blankUUID}
}

func (r Redactor) clean(text []byte) []byte {
	if bytes.Contains(text, []byte("GPU-")) || bytes.Contains(text, []byte("MIG-")) {
		text = gpuUUID.ReplaceAll(text, []byte("$1-"+blankUUID))
	}
	for _, secret := range r {
		text = secret.replace(text)
	}
	return text
}

func (s Secret) replace(text []byte) []byte {
	var clean []byte
	copied := 0
	for from := 0; s.Text != ""; {
		found := bytes.Index(text[from:], []byte(s.Text))
		if found < 0 {
			break
		}
		start, end := from+found, from+found+len(s.Text)
		from = end
		// A path may follow a letter, as in -I/home/ann.
		if s.Text[0] != '/' && endsInName(text[:start]) || end < len(text) && inName(text[end]) {
			continue
		}
		clean = append(clean, text[copied:start]...)
		clean = append(clean, s.Replacement...)
		copied = end
	}
	if copied == 0 {
		return text
	}
	return append(clean, text[copied:]...)
}

// endsInName reports whether text ends in a character of a name. The last letter of a colour code is not one.
func endsInName(text []byte) bool {
	return len(text) > 0 && inName(text[len(text)-1]) && !colourAtEnd.Match(text[max(0, len(text)-32):])
}

func inName(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// safeLength returns how much of an unfinished line can be cleaned now: the rest may be the start of a secret.
func (r Redactor) safeLength(text []byte) int {
	tail := max(0, len(text)-len("GPU-"+blankUUID))
	if at := gpuUUIDStart.FindIndex(text[tail:]); at != nil {
		return tail + at[0]
	}
	safe := len(text)
	for _, secret := range slices.Concat(r, Redactor{{Text: "GPU"}, {Text: "MIG"}}) {
		for length := min(len(secret.Text), len(text)); length > 0; length-- {
			if start := len(text) - length; string(text[start:]) == secret.Text[:length] {
				safe = min(safe, start)
				break
			}
		}
	}
	return safe
}
