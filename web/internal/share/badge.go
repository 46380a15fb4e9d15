package share

import (
	"fmt"
	"slices"

	"gpurepro/store"
	"gpurepro/web/internal/compare"
	"gpurepro/web/internal/summary"
)

// badgeSVG sets textLength, so that any font of the viewer's fills the width that was measured with ours.
const badgeSVG = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="20" ` +
	`role="img" aria-label="gpurepro: %[2]s">
<title>gpurepro: %[2]s</title>
<clipPath id="round"><rect width="%[1]d" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="%[1]d" height="20" fill="%[3]s"/>` +
	`<rect width="64" height="20" fill="#30363f"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
<text x="6" y="14" textLength="52">gpurepro</text><text x="70" y="14" textLength="%[4]d">%[2]s</text>
</g>
</svg>
`

// Badge draws how many configurations reproduce a report.
func Badge(standings []store.Run) []byte {
	score := compare.Count(standings)
	colour := neutral.foreground
	switch {
	case score.Reproduced > 0:
		colour = bad.foreground
	case slices.ContainsFunc(standings, func(run store.Run) bool { return summary.Doubtful(run.Result) }):
		colour = warn.foreground
	case score.Clean > 0:
		colour = good.foreground
	}
	width := textWidth(face(regular(), 12), score.String())
	return fmt.Appendf(nil, badgeSVG, width+76, score, colour, width)
}
