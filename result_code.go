package main

import (
	"fmt"

	"gpurepro/internal/listing"
	"gpurepro/internal/words"
	"gpurepro/repro"
)

// printedKernels is how many kernels the summary has of each build. The JSON has more.
const printedKernels = 4

func codeLines(result repro.Result) []string {
	var lines []string
	for _, g := range listing.Groups(result.Code) {
		lines = append(lines, "Generated code of "+g.Names()+":")
		printed := g.Kernels[:min(len(g.Kernels), printedKernels)]
		for i, k := range printed {
			lines = append(lines, "  "+words.Clip(k.Name, 60)+": "+k.Describe())
			if k.Remark != "" && (i+1 == len(printed) || printed[i+1].Remark != k.Remark) {
				lines = append(lines, "    "+k.Remark)
			}
		}
		if more := g.Total - len(printed); more > 0 {
			lines = append(lines, fmt.Sprintf("  and %d more", more))
		}
	}
	return lines
}
