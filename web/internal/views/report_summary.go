package views

import (
	"fmt"
	"slices"
	"strings"

	"gpurepro/internal/words"
	"gpurepro/repro"
)

// maxNotices bounds the caveats, so that the cases stay on the first screen.
const maxNotices = 8

// headline is the sentence beside the verdict or state, for withNames.
func (e evidence) headline() string {
	switch failed := e.failedBuilds(); {
	case len(failed) > 0:
		return e.failedBuildSentence(failed)
	case e.Run.Silent:
		return safeText(e.Run.Reason)
	case e.Run.State == repro.Running && e.installing() != nil:
		return "Installing " + safeText(installed(e.installing())) + "…"
	case e.Run.State == repro.Running && e.result.Shrink != nil:
		return "The original has run, as shown below. Smaller candidates are being tried."
	case e.Run.State == repro.Running && len(e.Record.Steps) > 0:
		return "Now at " + safeText(e.Record.Steps[len(e.Record.Steps)-1].Title()) + "."
	case e.Run.State == repro.Finished:
		return strings.TrimSpace(markCases(e.Record.Explain(e.result)) + " " + workaroundSentence(e.result))
	default:
		return safeTextUpTo(e.result.Reason, 2000)
	}
}

// installing is the latest step if that is an install, and otherwise nil.
func (e evidence) installing() *repro.Step {
	if step := e.Record.Step(len(e.Record.Steps)); step != nil && step.Install {
		return step
	}
	return nil
}

// installed says what an install step is for, as in "pocl=5.0 from conda-forge".
func installed(step *repro.Step) string { return strings.TrimPrefix(step.Command, "install ") }

// markCases sets off the names of cases for withNames, since they are often plain words such as "default".
func markCases(phrases []repro.Phrase) string {
	var text strings.Builder
	for _, phrase := range phrases {
		if phrase.IsCase {
			text.WriteString(markName(phrase.Text))
		} else {
			text.WriteString(phrase.Text)
		}
	}
	return text.String()
}

// workaroundSentence says which workarounds worked, which the verdict leaves out.
func workaroundSentence(result repro.Result) string {
	var working []string
	for _, c := range result.Cases {
		if c.Works {
			working = append(working, markName(c.Name))
		}
	}
	switch len(working) {
	case 0:
		return ""
	case 1:
		return "The workaround " + working[0] + " works."
	default:
		return "The workarounds " + words.List(working) + " work."
	}
}

// caveats are what a reader should know before trusting the evidence to be whole.
func (e evidence) caveats() []string {
	var caveats []string
	add := func(set bool, text string) {
		if set && len(caveats) < maxNotices && !slices.Contains(caveats, text) {
			caveats = append(caveats, text)
		}
	}
	add(e.Run.Uploaded, "This result was uploaded as a file. The server did not see it run, and no summary counts it.")
	add(e.Run.Contributed && e.Run.AgentID != "",
		"This ran on a contributor’s own machine. No member vouches for it, and no summary counts it.")
	add(e.result.Prebuilt,
		"The programs were built elsewhere beforehand, so nothing shows that they match the source below.")
	var droppedBytes repro.Size
	droppedSpans := 0
	for _, step := range e.Record.Steps {
		if end := step.End; end != nil {
			droppedBytes += end.DroppedBytes
			// For other endings the count includes work that never ended, and the trace says so itself.
			if end.Exited() {
				droppedSpans += end.DroppedSpans
			}
		}
	}
	add(droppedBytes > 0, fmt.Sprintf("The log limit was hit: %s of output is not stored. "+
		"Symptoms were still matched against all of it.", droppedBytes))
	add(droppedSpans > 0, fmt.Sprintf(
		"The timeline lacks %s, past its limit or the tracer’s.", plural(droppedSpans, "event")))
	for _, note := range e.result.Notes {
		add(true, shorten(note, 1000))
	}
	for _, step := range e.Record.Steps {
		if step.End != nil && step.End.Stopped != "" && !step.Inspected {
			add(true, safeText(stoppedName(step)+" "+step.Ending())+". That does not count as a hang or a crash.")
		}
	}
	return caveats
}

// stoppedName names a step that we cut short. A case's own attempts share one name, so that they share one caveat.
func stoppedName(step *repro.Step) string {
	if step.Build || !step.Counts() {
		return step.Title()
	}
	return "An attempt of " + step.Case
}
