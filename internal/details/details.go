// Package details words what a case's outcome leaves out, alike for pages, posts and the command line.
package details

import (
	"gpurepro/internal/words"
	"gpurepro/repro"
)

const (
	maxRatios       = 4 // A manifest may have thousands of metrics.
	maxPatternBytes = 60
)

// Of gives the ways in which the attempts ended, if there were several, and the case's ratios to other cases.
func Of(c repro.CaseResult) []repro.Field {
	var details []repro.Field
	if endings := c.Endings(); endings != "" {
		details = append(details, repro.Field{Name: "Endings", Value: endings})
	}
	for _, ratio := range c.Ratios[:min(len(c.Ratios), maxRatios)] {
		name := "Ratio"
		if len(c.Ratios) > 1 {
			name += " of " + words.Clip(ratio.Of, maxPatternBytes)
		}
		details = append(details, repro.Field{Name: name, Value: ratio.Describe()})
	}
	return details
}
