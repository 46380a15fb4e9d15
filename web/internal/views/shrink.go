package views

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
	"gpurepro/store"
)

// previewLines and previewLineLength bound the best candidate on a live page, which is sent again as it changes.
const previewLines, previewLineLength = 60, 160

// Shrinking is what ties a report to its smaller reports and to its original. A live update has none of it.
type Shrinking struct {
	MayStart bool
	Smaller  []store.Entry // newest first
	Fix      store.Report  // a fork that removes the bug of one of those; its ID is empty for none
	Original *repro.Repro  // nil unless this is a smaller report whose original still exists
}

func (p ReportPage) openShrink() (store.Run, bool) {
	i := slices.IndexFunc(p.Runs, func(run store.Run) bool { return run.Kind == repro.ShrinkRun && !run.State.Ended() })
	if i < 0 {
		return store.Run{}, false
	}
	return p.Runs[i], true
}

// mayShrink reports whether anything but the repro and its result stands in the way of a search.
func (p ReportPage) mayShrink() bool {
	_, underWay := p.openShrink()
	return p.Shrinking.MayStart && p.Report.Approved && p.Report.SweepID == "" && !underWay
}

func (p ReportPage) offersShrink() bool {
	return p.mayShrink() && p.Record.Repro.CheckShrinkable(p.Run.Result) == nil
}

// whyNoShrink is empty unless a control would let the viewer shrink the repro.
func (p ReportPage) whyNoShrink() string {
	err := p.Record.Repro.CheckShrinkable(p.Run.Result)
	if !p.mayShrink() || !errors.Is(err, repro.ErrNeedsControl) {
		return ""
	}
	return strings.TrimSuffix(err.Error(), ": "+repro.ErrNeedsControl.Error())
}

// smallest picks the smaller report to point to: the shortest that showed the bug, or else the latest.
func (p ReportPage) smallest() (best store.Entry, found bool) {
	for _, entry := range p.Shrinking.Smaller {
		if entry.Report.Rejection != "" {
			continue
		}
		better := !best.Run.Verdict.ShowedBug() || entry.Report.Shrunk.Lines < best.Report.Shrunk.Lines
		if !found || entry.Run.Verdict.ShowedBug() && better {
			best, found = entry, true
		}
	}
	return best, found
}

// isSearch is true of a shrink run, and of an uploaded result with a search in it.
func (e evidence) isSearch() bool { return e.Run.Kind == repro.ShrinkRun || e.result.Shrink != nil }

func (e evidence) searchHeadline() string {
	switch found, ended := e.result.Shrink, e.Run.State.Ended(); {
	case found == nil && ended:
		return "Not shrunk"
	case found == nil:
		return "Shrinking"
	case !ended:
		return fmt.Sprintf("Shrinking: %d of %s left", found.Lines, plural(found.StartLines, "line"))
	case !found.Smaller:
		return "Not shrunk"
	case found.Lines == found.StartLines:
		return "Shrunk, though it still has " + plural(found.Lines, "line")
	default:
		return fmt.Sprintf("Shrunk from %d to %s", found.StartLines, plural(found.Lines, "line"))
	}
}

// searchStatus says how far the search has come, or how it ended.
func (e evidence) searchStatus() string {
	found, ended := e.result.Shrink, e.Run.State.Ended()
	switch {
	case found == nil && !ended:
		return "The original runs first, and then the search begins."
	case found == nil && e.Run.State == repro.Finished && !e.Run.Verdict.ShowedBug():
		return "The original did not show the bug this time, so there was nothing to search for."
	case found == nil:
		return "The run ended before the search began."
	}
	var sentences []string
	add := func(set bool, sentence string) {
		if set {
			sentences = append(sentences, sentence)
		}
	}
	add(found.Tried > 0 || !ended, plural(found.Tried, "candidate")+" tried.")
	add(otherCuts(*found) != "", otherCuts(*found))
	add(found.Reason != "", searchReason(*found))
	add(!ended && !found.Done, "Cancelling keeps the best so far.")
	add(ended && !found.Done, "The search was cut short.")
	add(found.Confirmed, "A full run confirmed the result.")
	add(ended && found.Smaller && !found.Confirmed, "The result is unconfirmed, so see its report’s verdict.")
	return strings.Join(sentences, " ")
}

// searchReason says why a search ended, with any warning about its result. An agent wrote it.
func searchReason(found repro.ShrinkResult) string { return safeTextUpTo(found.Reason, 2000) }

// otherCuts tells of all that was cut but lines.
func otherCuts(found repro.ShrinkResult) string {
	var sentences, lowered []string
	if gone := found.StartFiles - found.Files; gone > 0 {
		sentences = append(sentences, fmt.Sprintf("%d of %s deleted.", gone, plural(found.StartFiles, "file")))
	}
	for _, name := range slices.Sorted(maps.Keys(found.Lowered)) {
		lowered = append(lowered, name+" to "+found.Lowered[name])
	}
	if len(lowered) > 0 {
		sentences = append(sentences, "Lowered "+shorten(words.List(lowered), 300)+".")
	}
	return strings.Join(sentences, " ")
}

// smallerExists is false once the search's smaller report has been deleted.
func (e evidence) smallerExists() bool {
	return slices.ContainsFunc(e.Shrinking.Smaller, func(s store.Entry) bool { return s.Report.ShrunkBy == e.Run.ID })
}

// A filePreview is the beginning of one file of the best candidate.
type filePreview struct{ name, text string }

// bestPreview also says how many lines it leaves out.
func (e evidence) bestPreview() (files []filePreview, more int) {
	best, _, _ := e.Record.Smallest()
	room := previewLines
	for _, name := range best.Names() {
		if name == repro.ManifestName || len(best[name]) == 0 || !repro.IsText(best[name]) || room == 0 {
			continue
		}
		var lines []string
		for line := range strings.Lines(string(best[name])) {
			if len(lines) == room {
				break
			}
			lines = append(lines, shorten(strings.TrimRight(line, "\r\n"), previewLineLength))
		}
		files, room = append(files, filePreview{name: name, text: strings.Join(lines, "\n")}), room-len(lines)
	}
	return files, best.Lines() - (previewLines - room)
}
