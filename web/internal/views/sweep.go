package views

import (
	"context"
	"fmt"
	"slices"

	"gpurepro/internal/sweep"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/summary"
)

// These bound what stands above a report's verdict. The sweep's own page has the rest.
const (
	shownChanges  = 4
	shownPackages = 4
	shownSkips    = 2
)

// A SweepPage shows one sweep with all its points.
type SweepPage struct {
	Page
	Report    store.Report
	Sweep     summary.Sweep
	MayCancel bool
}

// SweepMessage is the websocket message that brings a page's sweep up to date. That of an ended sweep is the last.
func SweepMessage(ctx context.Context, s summary.Sweep) ([]byte, error) {
	if s.State.Ended() {
		return []byte(`{"reload":true}`), nil
	}
	panel, err := renderPatch(ctx, "sweep", sweepProgress(s))
	if err != nil {
		return nil, err
	}
	details, err := renderPatch(ctx, "sweep-details", sweepDetails(s)) // A report's page has no place for these.
	return fmt.Appendf(nil, `{"patches":[%s,%s]}`, panel, details), err
}

var pointAppearances = map[summary.PointStatus]appearance{
	summary.PointBug:          {tone: "bad", icon: alertIcon},
	summary.PointIntermittent: {tone: "warn", icon: waveIcon},
	summary.PointClean:        {tone: "good", icon: checkIcon},
	summary.PointSkipped:      {tone: "neutral", icon: barredIcon},
	summary.PointWaiting:      {tone: "neutral", icon: clockIcon},
	summary.PointRunning:      {tone: "busy", icon: spinnerIcon},
	summary.PointNotRun:       {tone: "neutral", icon: ringIcon},
}

func pointAppearance(s summary.Sweep, p sweep.Point) appearance {
	a := pointAppearances[s.Status(p)]
	a.label = string(s.Status(p))
	return a
}

// sweepHeadline is the answer, or until there is one, the question.
func sweepHeadline(s summary.Sweep) string {
	switch {
	case s.State.Ended():
		return safeTextUpTo(s.Conclusion, 500)
	case s.Plan.Kind.IsParam():
		return "Which values of " + s.Varied() + "?"
	}
	return "Which versions of " + s.Varied() + "?"
}

// sweepExtent says what the sweep covers, and how far it has come.
func sweepExtent(s summary.Sweep) string {
	noun := "version"
	if s.Plan.Kind.IsParam() {
		noun = "value"
	}
	tried := len(pointsWhere(s, func(p sweep.Point) bool { return p.Verdict != "" || isSkipped(s, p) }))
	switch {
	case len(s.Points) == 0:
		return "A sweep over " + s.Varied()
	case s.Bisect:
		return fmt.Sprintf("Bisection of %s: %s tried", s.Varied(), plural(tried, noun))
	case tried < len(s.Points):
		return fmt.Sprintf("%d of %s of %s tried", tried, plural(len(s.Points), noun), s.Varied())
	}
	return fmt.Sprintf("%s of %s tried", plural(tried, noun), s.Varied())
}

func pointsWhere(s summary.Sweep, wanted func(sweep.Point) bool) []sweep.Point {
	return slices.DeleteFunc(slices.Clone(s.Points), func(p sweep.Point) bool { return !wanted(p) })
}

// needsWidePoints reports whether some value or word would not fit a narrow point.
func needsWidePoints(s summary.Sweep) bool {
	const narrowValue = 7 // characters
	return slices.ContainsFunc(s.Points, func(p sweep.Point) bool {
		return len(p.Value) > narrowValue || p.Verdict == repro.Intermittent
	})
}

func skippedPoints(s summary.Sweep) []sweep.Point {
	return pointsWhere(s, func(p sweep.Point) bool { return isSkipped(s, p) })
}

func isSkipped(s summary.Sweep, p sweep.Point) bool { return s.Status(p) == summary.PointSkipped }

// A sweepChange is a change with the words that say how sure it is.
type sweepChange struct {
	sweep.Change
	label string
}

// sweepChanges lists the confirmed changes, and those that an ended sweep left unsettled.
func sweepChanges(s summary.Sweep) []sweepChange {
	var changes []sweepChange
	for _, c := range s.Changes {
		label := map[sweep.ChangeKind]string{sweep.Broke: "Broke", sweep.Fixed: "Fixed"}[c.Kind]
		if s.Plan.Kind == sweep.Choice { // Choices have no order in which something could break.
			label = "Differs"
		}
		changes = append(changes, sweepChange{Change: c, label: label})
	}
	for _, c := range s.Unsettled {
		if s.State.Ended() {
			changes = append(changes, sweepChange{Change: c, label: "Not confirmed"})
		}
	}
	return changes
}

func beginsChange(s summary.Sweep, p sweep.Point) bool {
	return slices.ContainsFunc(s.Changes, func(c sweep.Change) bool { return c.To == p.Value })
}

// otherSweepsLabel counts the sweeps that a report does not lead with.
func otherSweepsLabel(others []summary.Sweep) string {
	hasEnded := func(s summary.Sweep) bool { return s.State.Ended() }
	label := plural(len(others), "other sweep")
	if open := slices.DeleteFunc(slices.Clone(others), hasEnded); len(open) > 0 {
		label += fmt.Sprintf(", %d under way", len(open))
	}
	return label
}

// sweepEnding says why a sweep has no full answer. It is empty for one that finished.
func sweepEnding(s summary.Sweep) string {
	if s.State.Ended() && s.State != repro.Finished {
		return "The sweep did not finish. " + safeTextUpTo(s.Reason, 1000)
	}
	return safeTextUpTo(s.Reason, 1000)
}
