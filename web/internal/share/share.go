// Package share turns a run into what travels to other sites: a preview, a badge, a post and a bundle.
package share

import (
	"fmt"
	"strings"
	"unicode"

	"gpurepro/internal/details"
	"gpurepro/repro"
	"gpurepro/web/internal/source"
	"gpurepro/web/internal/summary"
)

// maxDescription is where Discourse cuts a preview.
const maxDescription = 250

// A Subject is the run to share.
type Subject struct {
	Title       string
	URL         string        // absolute, and pinned to the run
	Record      *repro.Record // may have no events yet
	Result      repro.Result
	Uploaded    bool
	Contributed bool               // it ran on a contributor's machine
	Fork        *summary.Fork      // set if the report is a fork
	Fix         *summary.Fork      // the fork that is confirmed to fix the report; may be nil
	Sweep       *summary.Sweep     // the report's answer; may be nil
	Shrunk      repro.ShrinkResult // of the search that made the report, if one did
}

// Description sums the run up for a link's preview.
func Description(s Subject) string {
	// These are in characters. The machine keeps its part however long the reason is.
	const leastForMachine, leastForWarning, mostForWarning, mostForAnswer = 40, 30, 105, 95
	s = s.withForksResult()
	lead, caveats, answer := s.headline(), "", s.answer(mostForAnswer)
	if answer != "" {
		lead = answer + ". " + lead
	}
	if warning := s.firstWarning(); warning != "" {
		caveats = " " + clip(warning, max(mostForWarning-length(answer), leastForWarning))
	}
	for _, caveat := range s.caveats() {
		caveats += " " + caveat
	}
	reason := oneLine(s.explanation())
	room := maxDescription - length(lead+caveats+" on . ")
	if s.Result.Machine != nil {
		lead += " on " + clip(oneLine(s.ranOn()), max(leastForMachine, room-length(reason)))
	}
	lead += ". "
	return strings.TrimSpace(lead+clipReason(reason, maxDescription-length(lead+caveats))) + caveats
}

// ranOn is the machine of a run that has one. The software that the manifest names leads, since the end may be cut.
func (s Subject) ranOn() string {
	const most = 2
	named := details.Software(details.Declared(s.Result.Cases))
	if len(named) == 0 {
		return s.Result.Machine.String()
	}
	return details.SoftwareLine(named[:min(len(named), most)], most) + " · " + s.Result.Machine.String()
}

// firstWarning is for previews, which have room for only one.
func (s Subject) firstWarning() string {
	switch warnings := s.Result.Warnings; len(warnings) {
	case 0:
		return ""
	case 1:
		return "Warning: " + oneLine(warnings[0])
	default:
		return fmt.Sprintf("Warning 1 of %d: %s", len(warnings), oneLine(warnings[0]))
	}
}

// headline opens a preview.
func (s Subject) headline() string {
	if s.isReply() {
		return clip(oneLine(s.Fork.Headline), 36)
	}
	return s.status()
}

// status is the verdict or, without one, the state.
func (s Subject) status() string {
	word := string(s.Result.Verdict)
	if word == "" {
		word = string(s.Result.State)
	}
	if word == "" {
		return "No verdict"
	}
	return strings.ToUpper(word[:1]) + strings.ReplaceAll(word[1:], "-", " ")
}

// explanation is the sentence after the status: the conclusion of a diagnosis, or else the reason.
func (s Subject) explanation() string {
	if s.Result.Conclusion != "" {
		return "Diagnosis: " + s.Result.Conclusion
	}
	return s.Result.Reason
}

// caveats qualify the verdict, and are shown wherever it is.
func (s Subject) caveats() []string {
	var caveats []string
	if s.Uploaded {
		caveats = append(caveats, "Uploaded by its author.")
	}
	if s.Contributed {
		caveats = append(caveats, "From a contributor's own machine.")
	}
	if s.Result.Prebuilt {
		caveats = append(caveats, "Built elsewhere.")
	}
	return append(caveats, s.forkCaveats()...)
}

// cases sums up each case, in the manifest's order, also for a run that has not begun.
func (s Subject) cases() []summary.Case {
	var cases []summary.Case
	run := s.Record.Progress(s.Result)
	if len(run.Cases) == 0 {
		run.Cases = s.Record.Result().Cases // A run that ended before it began has stored none.
	}
	for _, result := range run.Cases {
		cases = append(cases, summary.Final(s.Record, run, result))
	}
	return cases
}

func (s Subject) software() []details.Item {
	return details.Software(s.Record.Progress(s.Result).Cases)
}

func (s Subject) symptom(c repro.Case) string { return oneLine(source.Symptom(c, s.Record.Values)) }

// oneLine joins lines with spaces, and drops control characters and those that reorder the text around them.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}

func length(text string) int { return len([]rune(text)) }

// clip shortens text to at most limit characters.
func clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

// clipReason shortens a reason, but spares its last sentence, which says how sure the verdict is.
func clipReason(reason string, limit int) string {
	const leastForOpening = 20 // characters; fewer would say nothing
	split := strings.LastIndex(reason, ". ") + 1
	opening, last := reason[:split], reason[split:]
	switch room := limit - length(last); {
	case length(reason) <= limit || opening == "" || room < 0:
		return clip(reason, limit)
	case room < leastForOpening:
		return strings.TrimSpace(last)
	default:
		return clip(opening, room) + last
	}
}
