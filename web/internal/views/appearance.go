package views

import (
	"gpurepro/repro"
	"gpurepro/web/internal/summary"
)

// An appearance is how a page shows a state, verdict or outcome. It has a label and an icon, so that colour is
// never the only sign.
type appearance struct{ label, tone, icon string }

// The icons are SVG paths in a box of 16 by 16.
const (
	ringIcon     = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2"
	alertIcon    = "M8 2 1.5 13.5h13zM8 6.5V9m0 2.4v.1"
	waveIcon     = "M1.5 11H5V5h3.5v6H12V5h2.5"
	checkIcon    = "m3 8.5 3.5 3.5L13 4.5"
	crossIcon    = "m4 4 8 8m0-8-8 8"
	questionIcon = "M5 5.5a3 3 0 1 1 4.5 2.6C8.5 8.7 8 9 8 10m0 3.4v.1"
	barredIcon   = ringIcon + "M4 12l8-8"
	clockIcon    = ringIcon + "M8 5v3l2 1.5"
	spinnerIcon  = "M8 2a6 6 0 1 0 6 6"
)

var stateAppearances = map[repro.State]appearance{
	repro.AwaitingApproval: {label: "Awaiting approval", tone: "warn", icon: clockIcon},
	repro.Queued:           {label: "Queued", tone: "neutral", icon: clockIcon},
	repro.Running:          {label: "Running", tone: "busy", icon: spinnerIcon},
	repro.Cancelled:        {label: "Cancelled", tone: "neutral", icon: barredIcon},
	repro.Lost:             {label: "Lost", tone: "warn", icon: crossIcon},
	repro.Errored:          {label: "Error", tone: "warn", icon: crossIcon},
}

var verdictAppearances = map[repro.Verdict]appearance{
	repro.Reproduced:    {label: "Reproduced", tone: "bad", icon: alertIcon},
	repro.Intermittent:  {label: "Intermittent", tone: "warn", icon: waveIcon},
	repro.NotReproduced: {label: "Not reproduced", tone: "good", icon: checkIcon},
	repro.Inconclusive:  {label: "Inconclusive", tone: "neutral", icon: questionIcon},
	repro.Unsupported:   {label: "Unsupported", tone: "neutral", icon: barredIcon},
}

func statusAppearance(r repro.Result) appearance {
	if a, ok := stateAppearances[r.State]; ok {
		return a
	}
	if a, ok := verdictAppearances[r.Verdict]; ok {
		if summary.Doubtful(r) {
			a.tone, a.icon = "warn", questionIcon
		}
		return a
	}
	return appearance{label: "No verdict", tone: "neutral", icon: questionIcon}
}

func outcomeAppearance(o repro.Outcome) appearance {
	label := string(summary.StatusOf(o))
	switch o {
	case repro.Symptomatic:
		return appearance{label: label, tone: "bad", icon: alertIcon}
	case repro.Clean:
		return appearance{label: label, tone: "good", icon: checkIcon}
	case repro.Failed:
		return appearance{label: label, tone: "warn", icon: crossIcon}
	default:
		return appearance{label: label, tone: "neutral", icon: ringIcon}
	}
}

// summaryAppearance colours a case by its outcome only if that may be shown.
func summaryAppearance(c summary.Case) appearance {
	a := outcomeAppearance(c.Outcome)
	a.label = string(c.Status)
	if c.Doubtful {
		a.tone, a.icon = "warn", questionIcon
	}
	switch c.Status {
	case summary.Unfinished:
		a.tone, a.icon = "neutral", barredIcon
	case summary.NotJudged:
		a.tone, a.icon = "neutral", questionIcon
	}
	return a
}

// findingAppearance says that a suspect made the symptom vanish only if the baseline showed it.
func findingAppearance(f, baseline repro.Finding) appearance {
	a := outcomeAppearance(f.Outcome)
	switch {
	case f.Outcome == repro.Symptomatic:
		a.label = "Shows"
	case f.Outcome == repro.Failed:
		a.label = "Broke otherwise"
	case baseline.Shown > 0:
		a.label = "Vanished"
	default:
		a = appearance{label: "Did not show", tone: "neutral", icon: questionIcon}
	}
	return a
}
