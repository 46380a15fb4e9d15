package match

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
)

// These bounds keep the matches of a step small enough for the event that ends it.
const (
	maxMatchBytes = 500 // of a quoted line; a longer one is cut around the match
	maxGroupBytes = 200 // of a captured group; a longer one is shortened, and compared by its hash
)

// salt keeps a secret from being guessed from its hash. It may differ between processes, since groups
// are compared only within a run.
var salt = rand.Text()

// quote takes a line with the offsets of a match and its groups. The whole line is redacted before
// anything is cut from it, because a part of a secret would not be recognised.
func (m *Matcher) quote(number int, line []byte, at []int) repro.Match {
	public := m.Redact(line)
	match := repro.Match{Line: number, Text: excerpt(public, min(len(m.Redact(line[:at[0]])), len(public)))}
	if len(at) > 2 && at[2] >= 0 {
		match.Group = m.exactGroup(line[at[2]:at[3]], public)
	}
	return match
}

// excerpt shortens a line, and keeps the part around the given offset.
func excerpt(line []byte, around int) string {
	if len(line) <= maxMatchBytes || around < maxMatchBytes/2 {
		return words.Clip(string(line[:min(len(line), maxMatchBytes+1)]), maxMatchBytes)
	}
	return "…" + excerpt(line[around-maxMatchBytes/10:], 0)
}

// exactGroup returns a captured group as text. One that is secret, long or binary cannot be shown as it is,
// so a hash is added, by which it still compares exactly.
func (m *Matcher) exactGroup(group, publicLine []byte) string {
	shown, hashed := group, group
	if !bytes.Contains(publicLine, group) {
		hashed = append([]byte(salt), group...)
		shown = m.Redact(group)
		if !bytes.Contains(publicLine, shown) {
			shown = nil
		}
	} else if len(group) <= maxGroupBytes && repro.IsText(group) {
		return string(group)
	}
	start := strings.TrimSuffix(words.Clip(string(shown), maxGroupBytes), "…")
	return fmt.Sprintf("%s… #%.8x", start, sha256.Sum256(hashed))
}
