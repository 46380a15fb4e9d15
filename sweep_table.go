package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"gpurepro/internal/sweep"
)

func announceStep(plan sweep.Plan, step sweep.Step) {
	switch {
	case step.Value == sweep.Original:
		fmt.Fprintln(os.Stderr, "== unchanged, to learn which error comes with the exit status")
	case step.Rerun:
		fmt.Fprintf(os.Stderr, "== %s, again\n", printable(plan.Label(step.Value)))
	default:
		fmt.Fprintf(os.Stderr, "== %s\n", printable(plan.Label(step.Value)))
	}
}

func printSweep(to io.Writer, result sweep.Result) {
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s\tVERDICT\tRUNS\tREMARK\n", printable(cmp.Or(result.Package, result.Param)))
	for _, point := range result.Points {
		verdict := cmp.Or(string(point.Verdict), string(point.State), "not run")
		fmt.Fprintf(w, "%s\t%s\t%d\t%s\n", printable(point.Value), verdict, len(point.Runs), printable(remarkOn(point)))
	}
	w.Flush()
	fmt.Fprintln(to)
	for _, change := range result.Changes {
		var others []string
		for _, p := range change.Packages {
			others = append(others, fmt.Sprintf("%s %s → %s", p.Name, cmp.Or(p.From, "none"), cmp.Or(p.To, "none")))
		}
		if len(others) > 0 {
			fmt.Fprintf(to, "Also changed from %s to %s: %s\n", change.From, change.To, strings.Join(others, ", "))
		}
	}
	fmt.Fprintf(to, "%s.\n", printable(result.Conclusion))
}

func remarkOn(point sweep.Point) string {
	switch {
	case point.Skipped != "":
		return "skipped: " + point.Skipped
	case point.Figure != nil:
		return fmt.Sprintf("figure %.4g", *point.Figure)
	case point.Version != "" && point.Version != point.Value:
		return "ran on " + point.Version
	}
	return ""
}
