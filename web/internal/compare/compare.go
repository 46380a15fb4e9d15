// Package compare works out what differs between runs.
package compare

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"gpurepro/internal/sourcediff"
	"gpurepro/repro"
	"gpurepro/store"
	"gpurepro/web/internal/machine"
)

// A Side is one of two runs. Its record has the output and the snapshots.
type Side struct {
	Run    store.Run
	Record *repro.Record
}

// A Row is one thing in both runs. A value is empty where a run does not have it.
type Row struct{ Name, A, B string }

// Differs reports whether the runs disagree.
func (r Row) Differs() bool { return r.A != r.B }

// A Comparison sets two runs side by side.
type Comparison struct {
	A, B       Side
	Machine    []Row
	Software   []Row
	Separators []Separator     // only where both ran the same thing, so that the machine is all that differs
	Setup      []Row           // the parameters and files that differ
	Sources    sourcediff.Diff // from A to B
	Cases      []Case
}

// A Case pairs the results of one case in the two runs.
type Case struct {
	Name    string
	A, B    repro.CaseResult // the zero value in a run that lacks it
	Figures []Row
	Logs    []Diff
}

// Runs compares any two runs, also of different repros.
func Runs(a, b Side) Comparison {
	a.Run.Result, b.Run.Result = a.Record.Progress(a.Run.Result), b.Record.Progress(b.Run.Result)
	runs := []store.Run{a.Run, b.Run}
	c := Comparison{A: a, B: b, Setup: setup(a.Record, b.Record), Software: software(a, b)}
	facts := align(machine.Facts(a.Run.Machine), machine.Facts(b.Run.Machine))
	c.Machine = slices.DeleteFunc(facts, func(r Row) bool { return r.A+r.B == "" })
	if a.Record.Repro.Hash != b.Record.Repro.Hash {
		c.Sources = sourcediff.Of(a.Record.Repro.Files, b.Record.Repro.Files)
	}
	if len(c.Setup) == 0 {
		c.Separators = Separators(runs)
	}
	for _, name := range CaseNames(runs) {
		c.Cases = append(c.Cases, Case{Name: name, A: CaseOf(a.Run, name), B: CaseOf(b.Run, name)})
	}
	c.Cases = pairBugCases(c.Cases)
	for i, pair := range c.Cases {
		c.Cases[i].Figures = align(figures(a.Record, pair.A), figures(b.Record, pair.B))
		c.Cases[i].Logs = diffs(a.Record, b.Record, pair, comparedLines/len(c.Cases))
	}
	if libraries := c.librariesOfOneRun(); libraries.Differs() {
		c.Machine = append(c.Machine, libraries)
	}
	return c
}

// librariesOfOneRun looks only at the cases that were sampled in both runs, since a short program may load any
// library unseen.
func (c Comparison) librariesOfOneRun() Row {
	var inA, inB []string
	for _, pair := range c.Cases {
		a, b := libraries(c.A.Record, pair.A), libraries(c.B.Record, pair.B)
		if len(a) > 0 && len(b) > 0 {
			inA, inB = append(inA, a...), append(inB, b...)
		}
	}
	return Row{
		Name: "Libraries seen in one run only",
		A:    without(inA, machine.Libraries(c.B.Record)),
		B:    without(inB, machine.Libraries(c.A.Record)),
	}
}

func libraries(r *repro.Record, result repro.CaseResult) []string {
	return machine.Libraries(&repro.Record{Steps: runSteps(r, result)})
}

func without(names, others []string) string {
	only := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
	slices.Sort(only)
	return strings.Join(slices.Compact(only), ", ")
}

// pairBugCases sets the first bug cases of two repros side by side when they share no case's name.
func pairBugCases(cases []Case) []Case {
	a := slices.IndexFunc(cases, func(c Case) bool { return c.A.Role == repro.Bug })
	b := slices.IndexFunc(cases, func(c Case) bool { return c.B.Role == repro.Bug })
	if a < 0 || b < 0 || slices.ContainsFunc(cases, func(c Case) bool { return c.A.Name == c.B.Name }) {
		return cases
	}
	cases[a].Name, cases[a].B = cases[a].Name+" / "+cases[b].Name, cases[b].B
	return slices.Delete(cases, b, b+1)
}

func setup(a, b *repro.Record) []Row {
	var rows []Row
	for _, name := range keys(a.Values, b.Values) {
		rows = append(rows, Row{Name: "$" + name, A: a.Values[name], B: b.Values[name]})
	}
	for _, name := range keys(a.Repro.Files, b.Repro.Files) {
		// With equal hashes, only the manifests' prose can differ.
		if a.Repro.Hash != b.Repro.Hash {
			rows = append(rows, fileRow(name, a.Repro.Files, b.Repro.Files))
		}
	}
	rows = append(rows, Row{Name: "Programs", A: built(a), B: built(b)})
	return slices.DeleteFunc(rows, func(r Row) bool { return !r.Differs() })
}

func fileRow(name string, a, b repro.Files) Row {
	inA, hasA := a[name]
	inB, hasB := b[name]
	row := Row{Name: name, A: valueIf(hasA, "present"), B: valueIf(hasB, "present")}
	if hasA && hasB && !bytes.Equal(inA, inB) {
		row.A, row.B = repro.Size(len(inA)).String(), repro.Size(len(inB)).String()+", with other content"
	}
	return row
}

func built(r *repro.Record) string {
	return cmp.Or(valueIf(r.Start != nil && r.Start.Prebuilt, "built elsewhere"), "built from the sources")
}

func keys[M ~map[string]V, V any](a, b M) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func valueIf(known bool, value string) string {
	if !known {
		return ""
	}
	return value
}
