package fork

import (
	"regexp"
	"strings"

	"gpurepro/internal/sourcediff"
)

// blockStart matches the start of a block comment or a long string. It also matches short strings and line comments,
// so that a mark inside one is passed over.
var blockStart = regexp.MustCompile(`("""|'''|(?:^|[\s;{})])/\*)|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//.*`)

// commentsOut reports whether a change opens a block comment or a long string above lines that it leaves alone.
// The diff shows those as unchanged, although they no longer run.
func commentsOut(diff sourcediff.Diff) bool {
	for _, file := range diff {
		for _, hunk := range file.Hunks {
			// Rewording a comment that was there already opens one on both sides.
			if blocksLeftOpen(hunk, "+") > blocksLeftOpen(hunk, "-") {
				return true
			}
		}
	}
	return false
}

// blocksLeftOpen counts the blocks that begin in the lines with a mark, and go on into an unchanged line.
func blocksLeftOpen(hunk sourcediff.Hunk, mark string) (blocks int) {
	end := ""
	for _, line := range hunk {
		switch {
		case line.Mark() == mark:
			end = awaitedEnd(line.Text, end)
		case line.Mark() == " " && end != "":
			blocks, end = blocks+1, ""
		}
	}
	return blocks
}

// markedCode lists the lines with a mark, without the comments that begin in such lines. Blank ones are left out.
func markedCode(hunk sourcediff.Hunk, mark string) (code []string) {
	end := ""
	for _, line := range hunk {
		if line.Mark() == " " {
			end = "" // A block that goes on from here is for commentsOut to find.
		}
		if line.Mark() != mark {
			continue
		}
		text := line.Text
		if end == "*/" {
			_, text, _ = strings.Cut(text, end)
		}
		end = awaitedEnd(line.Text, end)
		text = withoutComment(text)
		if strings.TrimSpace(text) != "" {
			code = append(code, text)
		}
	}
	return code
}

// awaitedEnd gives the text that ends the block which is open after a line, given that of the one open before it.
// Both are empty for none.
func awaitedEnd(line, end string) string {
	for {
		if end != "" {
			_, rest, ended := strings.Cut(line, end)
			if !ended {
				return end
			}
			line, end = rest, ""
		}
		found := blockStart.FindStringSubmatchIndex(line)
		if found == nil {
			return ""
		}
		if found[2] >= 0 {
			end = line[found[2]:found[3]]
		}
		if strings.HasSuffix(end, "/*") {
			end = "*/"
		}
		line = line[found[1]:]
	}
}
