package share

import (
	"cmp"
	"fmt"
	"strings"

	"gpurepro/internal/sweep"
	"gpurepro/web/internal/summary"
)

// maxPostedPackages is how many other packages a post names for each change, and maxPostedChanges for how many.
const (
	maxPostedPackages = 12
	maxPostedChanges  = 4
)

// SweepDescription sums a sweep up for the preview of its own page.
func SweepDescription(s summary.Sweep) string {
	text := cmp.Or(s.Conclusion, "A sweep over "+s.Varied()+" is under way") + "."
	if machine := s.Machine(); machine != "" {
		text += " Every point ran on " + machine + "."
	}
	return clip(oneLine(text), maxDescription)
}

// answer is the sweep's conclusion, if there is one. A preview shows the run's machine beside it, so it says
// when the sweep had another.
func (s Subject) answer(limit int) string {
	switch m := s.Result.Machine; {
	case s.Sweep == nil:
		return ""
	case m != nil && m.Configuration() != s.Sweep.Configuration:
		const elsewhere = " (on another machine)"
		return clip(oneLine(s.Sweep.Conclusion), limit-length(elsewhere)) + elsewhere
	}
	return clip(oneLine(s.Sweep.Conclusion), limit)
}

// sweepParagraphs give a post the answer and the points that it rests on.
func (s Subject) sweepParagraphs() []string {
	if s.Sweep == nil {
		return nil
	}
	var points []string
	for _, p := range s.Sweep.Points {
		points = append(points, codeSpan(clip(p.Value, 24))+" "+string(s.Sweep.Status(p)))
	}
	paragraphs := []string{
		"**" + escapeAnswer(clip(s.Sweep.Conclusion, 400)) + ".**",
		fmt.Sprintf("Tried with %s %s, all on %s.", escapeText(clip(s.Sweep.Varied(), 80)),
			strings.Join(points, ", "), codeSpan(clip(s.Sweep.Machine(), 300))),
	}
	for _, change := range s.Sweep.Changes[:min(len(s.Sweep.Changes), maxPostedChanges)] {
		if len(change.Packages) > 0 {
			paragraphs = append(paragraphs, fmt.Sprintf("Also changed from %s to %s: %s.",
				codeSpan(change.From), codeSpan(change.To), listPackages(change.Packages)))
		}
	}
	return paragraphs
}

// escapeAnswer leaves a parameter's "=" as it is, which means nothing inside a line.
func escapeAnswer(conclusion string) string {
	parts := strings.Split(conclusion, " = ")
	for i := range parts {
		parts[i] = escapeText(parts[i])
	}
	return strings.Join(parts, " = ")
}

func listPackages(changes []sweep.PackageChange) string {
	var named []string
	for _, c := range changes[:min(len(changes), maxPostedPackages)] {
		named = append(named, codeSpan(clip(c.Name+" "+summary.VersionChange(c), 80)))
	}
	if more := len(changes) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(named, ", ")
}

// answer writes a sweep's conclusion below the given baseline, as large as fits on one line.
func (c card) answer(text string, baseline int) (lastBaseline int) {
	const colour = "#1559c7"
	if large := face(bold(), 50); textWidth(large, text) <= cardInside {
		return c.write(large, colour, text, margin, baseline+62, cardInside, 1)
	}
	return c.write(face(bold(), 27), colour, text, margin, baseline+38, cardInside, 2)
}
