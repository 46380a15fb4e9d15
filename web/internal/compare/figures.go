package compare

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gpurepro/repro"
)

// maxFigures is how many of a symptom's metrics are compared. It bounds the work on a manifest with thousands.
const maxFigures = 16

// figures measures one case over its attempts: what its symptoms read, then time and memory.
func figures(record *repro.Record, result repro.CaseResult) []repro.Field {
	steps := runSteps(record, result)
	if len(steps) == 0 {
		return nil
	}
	var fields []repro.Field
	add := func(name, value string) {
		if value != "" && !slices.ContainsFunc(fields, func(f repro.Field) bool { return f.Name == name }) {
			fields = append(fields, repro.Field{Name: name, Value: value})
		}
	}
	c, _ := record.Repro.Case(result.Name)
	for _, symptom := range c.Conditions() {
		for _, metric := range symptom.Metrics[:min(len(symptom.Metrics), maxFigures)] {
			add(label(metric.Pattern), medianFigure(steps, metric.Pattern))
		}
		if d := symptom.Differs; d != nil {
			add(label(d.Pattern), steps[0].End.Matches[d.Pattern].Group)
		}
	}
	var times []time.Duration
	var address, resident, device repro.Size
	for _, step := range steps {
		times = append(times, step.Ended-step.Began)
		peaks := step.End.Peaks
		address = max(address, peaks[repro.AddressSpace].Bytes)
		resident = max(resident, peaks[repro.ResidentMemory].Bytes)
		device = max(device, peaks[repro.GPUMemory].Bytes)
		for _, s := range step.Snapshots {
			address, resident, device = max(address, s.VmPeak), max(resident, s.VmHWM), max(device, s.GPUMemory)
		}
	}
	add("Time", median(times).Round(time.Millisecond).String())
	add("Address space, highest seen", valueIf(address > 0, address.String()))
	add("Resident memory, highest seen", valueIf(resident > 0, resident.String()))
	add("GPU memory, highest seen", valueIf(device > 0, device.String()))
	return fields
}

// runSteps are the run commands of a case's attempts.
func runSteps(record *repro.Record, result repro.CaseResult) []*repro.Step {
	var steps []*repro.Step
	for _, attempt := range result.Attempts {
		if step := record.Step(attempt.Step); step != nil && step.End != nil && !step.Build {
			steps = append(steps, step)
		}
	}
	return steps
}

func label(pattern string) string { return "/" + pattern + "/" }

func medianFigure(steps []*repro.Step, pattern string) string {
	var numbers []float64
	for _, step := range steps {
		number, err := strconv.ParseFloat(strings.TrimSpace(step.End.Matches[pattern].Group), 64)
		if err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) == 0 {
		return ""
	}
	return strconv.FormatFloat(median(numbers), 'g', 15, 64)
}

func median[N time.Duration | float64](values []N) N {
	slices.Sort(values)
	low, high := values[(len(values)-1)/2], values[len(values)/2]
	return low + (high/2 - low/2)
}

// align matches two lists of figures or facts by name.
func align(a, b []repro.Field) []Row {
	var rows []Row
	for _, f := range a {
		rows = append(rows, Row{Name: f.Name, A: f.Value})
	}
	for _, f := range b {
		if i := slices.IndexFunc(rows, func(r Row) bool { return r.Name == f.Name }); i >= 0 {
			rows[i].B = f.Value
		} else {
			rows = append(rows, Row{Name: f.Name, B: f.Value})
		}
	}
	return rows
}
