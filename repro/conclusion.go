package repro

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/stats"

	"gpurepro/internal/words"
)

// A suspect makes a bug much more frequent if it multiplies its rate by leastRise, and Fisher's exact test leaves
// less than maxChance that it did so by luck.
const (
	leastRise = 3
	maxChance = 0.01
)

// conclude sums up a diagnosis, the best lead first.
func (r *Record) conclude(result Result) string {
	if len(result.Diagnosis) == 0 {
		return ""
	}
	stack, gathered := "", result.Gathered
	if stacks := result.StacksOf(result.Diagnosis[0].Case); len(stacks) > 0 {
		stack = stacks[0].Sentence()
		gathered = slices.DeleteFunc(slices.Clone(gathered), Gathering.onlySawTheCrash)
	}
	placed, unplaced := toolLeads(gathered)
	ofSuspects := conclusion(result.Diagnosis, r.cutShort(), stack+placed+unplaced != "")
	leads := []string{stack, placed, ofSuspects, unplaced}
	return strings.Join(slices.DeleteFunc(leads, func(lead string) bool { return lead == "" }), " ")
}

// caughtSignal is how AddressSanitizer reports a crash for which it has found no cause.
var caughtSignal = regexp.MustCompile(`^AddressSanitizer: (SEGV|BUS|FPE|ILL|ABRT|TRAP)$`)

func (g Gathering) onlySawTheCrash() bool { return caughtSignal.MatchString(g.Found) }

// couldNotCheck is for compute-sanitizer, which words a limit of its own as a warning about the program.
func (g Gathering) couldNotCheck() bool {
	return strings.HasSuffix(g.Found, "not supported by the selected tool")
}

// toolLeads gives the first finding that names a line of the repro, or else the first that does not.
func toolLeads(gathered []Gathering) (placed, unplaced string) {
	for _, g := range gathered {
		found := words.Clip(g.Found, maxQuotedBytes)
		switch {
		case g.couldNotCheck():
		case g.Found != "" && g.At != "":
			return fmt.Sprintf("%s found “%s” at %s.", g.Suspect, found, g.At), ""
		case g.Found != "" && unplaced == "":
			unplaced = fmt.Sprintf("%s says “%s”.", g.Suspect, found)
		}
	}
	return "", unplaced
}

// conclusion sums up findings, of which the baseline is the first.
func conclusion(findings []Finding, cutShort, otherLeads bool) string {
	baseline := findings[0]
	var cures, worseners, breakers []string
	for _, f := range findings[1:] {
		named := fmt.Sprintf("%s (%d of %d attempts)", f.Suspect, f.Shown, len(f.Attempts))
		switch {
		case f.Outcome == Clean && baseline.Shown > 0:
			cures = append(cures, named)
		case f.Outcome == Failed && !f.Unsettled:
			breakers = append(breakers, f.Suspect)
		case f.muchMoreOftenThan(baseline.Tally):
			worseners = append(worseners, named)
		}
	}
	if baseline.Shown == 0 && len(worseners) == 0 {
		return "Run again unchanged, " + baseline.Case +
			" did not show the symptom, so nothing can be said of the suspects."
	}
	var text string
	switch {
	case len(cures) > 0:
		text = "The symptom vanished with " + words.List(cures) + ". "
	case len(worseners) > 0:
	case cutShort:
		text = "The diagnosis was cut short before any suspect made the symptom vanish. "
	case len(findings) == 1:
		text = "No suspect applies to this repro. "
	case otherLeads:
		text = "No suspect made the symptom vanish. "
	default:
		text = "No suspect made the symptom vanish, and nothing else gave a lead. "
	}
	if len(worseners) > 0 {
		text += "The symptom was much more frequent with " + words.List(worseners) + ". "
	}
	text += fmt.Sprintf("Unchanged, %s showed it in %d of %d.", baseline.Case, baseline.Shown, len(baseline.Attempts))
	if len(cures) > 0 && math.Pow(1-baseline.rate(), float64(len(baseline.Attempts))) > 1-confidence {
		text += " That is so seldom that it may have stayed away by chance."
	}
	if len(breakers) > 0 {
		text += " With " + words.List(breakers) + ", the program broke in another way."
	}
	return text
}

func (t Tally) rate() float64 { return float64(t.Shown) / float64(len(t.Attempts)) }

func (t Tally) muchMoreOftenThan(baseline Tally) bool {
	if t.Shown == 0 || t.rate() < leastRise*baseline.rate() {
		return false
	}
	shown := stats.HypergeometicDist{
		N: len(t.Attempts) + len(baseline.Attempts), K: t.Shown + baseline.Shown, Draws: len(t.Attempts),
	}
	return 1-shown.CDF(float64(t.Shown-1)) < maxChance
}
