package views

import (
	"strings"

	"gpurepro/internal/sourcediff"
	"gpurepro/web/internal/source"
)

const (
	// maxDiffBytes bounds a diff's share of a page, where each line also costs diffLineMarkup.
	maxDiffBytes   = 30_000
	diffLineMarkup = 80
	maxDiffLine    = 500 // bytes
)

// A shownFile is as much of a file's diff as the page has room for.
type shownFile struct {
	sourcediff.File
	omitted int // added and removed lines that are not in Hunks
}

// fitDiff gives each file its share of the room, so that a large change cannot hide a small one.
func fitDiff(diff sourcediff.Diff) []shownFile {
	var files []shownFile
	room := maxDiffBytes
	for i, file := range diff {
		shown := shownFile{File: file, omitted: file.Added + file.Removed}
		shown.Hunks = nil
		reserved := room - room/(len(diff)-i)
		for _, hunk := range file.Hunks {
			n := 0
			for ; n < len(hunk) && room > reserved && !file.Binary; n++ {
				room -= min(len(hunk[n].Text), maxDiffLine) + diffLineMarkup
				if hunk[n].Mark() != " " {
					shown.omitted--
				}
			}
			if n > 0 {
				shown.Hunks = append(shown.Hunks, hunk[:n])
			}
		}
		files = append(files, shown)
	}
	return files
}

func diffText(line sourcediff.Line) string {
	text := strings.TrimSuffix(line.Text, "\n")
	return source.RevealHidden(shorten(strings.Replace(text, "\r", "␍", 1), maxDiffLine))
}
