package reprotest

import "gpurepro/repro"

// NearMiss is a run that is not reproduced, with a warning, because its pattern spells out a time.
func NearMiss(t T) Script {
	const pattern, line = `FAILED: result wrong after 246\.8 ms`, "FAILED: result wrong after 251.3 ms"
	end := repro.End{NearMisses: map[string]repro.Match{pattern: {Line: 1, Text: line}}}
	return Script{
		Repro:    Load(t, "title = 'The sum is wrong'\nrun = './main'\nrepeat = 5\nsymptom.output = '"+pattern+"'"),
		Attempts: map[string][]Attempt{"default": {{Output: line, End: end}}},
	}
}

// Race is a run with no control, whose attempts end in 3 aborts, 2 segmentation faults, a timeout and a clean exit.
func Race(t T) Script {
	abort := Attempt{Output: "double free or corruption (out)", End: repro.End{Signal: "SIGABRT"}}
	fault := Attempt{End: repro.End{Signal: "SIGSEGV"}}
	return Script{
		Repro: Load(t, `title = "Two threads release one event"
run = "./main"
repeat = 7
symptom.signal = "SIGABRT"`),
		Attempts: map[string][]Attempt{
			"default": {fault, abort, {End: repro.End{Hung: true}}, abort, {Output: "done"}, fault, abort},
		},
	}
}

// Slowdown is a run in which the case "new" takes four times as long as its control "old". They are warm, and take
// turns.
func Slowdown(t T) Script {
	return Script{
		Repro: Load(t, `title = "The new kernel is slower"
run = "./main"
repeat = 3
warm = true
symptom.metrics = [{ pattern = 'ms=(\S+)', above = 3, relative_to = "old" }]
case = [{ name = "new" }, { name = "old", role = "control" }]`),
		Attempts: map[string][]Attempt{"new": Prints("ms=39", "ms=40", "ms=41"), "old": Prints("ms=10")},
		WarmUps:  map[string]Attempt{"new": {Output: "ms=900"}, "old": {Output: "ms=800"}},
		InTurns:  true,
	}
}
