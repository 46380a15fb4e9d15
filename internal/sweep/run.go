package sweep

import (
	"reflect"
	"regexp"
	"slices"

	"gpurepro/internal/pkgspec"
	"gpurepro/repro"
)

// A Run is all that a sweep needs to know of one of its runs. It is stored as JSON. One that has not
// ended has only its ID, Value and State.
type Run struct {
	ID      string        `json:"id"`
	Value   string        `json:"value"`            // the step's
	Report  string        `json:"report,omitempty"` // on a server, the point's own
	State   repro.State   `json:"state"`
	Verdict repro.Verdict `json:"verdict,omitempty"`
	Reason  string        `json:"reason,omitempty"`

	Bugs      map[string]Rate    `json:"bugs,omitempty"`      // by bug case
	Version   string             `json:"version,omitempty"`   // of the package or toolkit that it really had
	Installed map[string]string  `json:"installed,omitempty"` // the versions in its lock, by name
	Figure    *float64           `json:"figure,omitempty"`
	Figures   map[string]float64 `json:"figures,omitempty"`
	// Errors has the kind of error of each attempt that showed the bug, if all did so by their exit
	// status alone. The kind is empty where the last lines name none.
	Errors []string `json:"errors,omitempty"`
}

// A Rate counts a bug case's attempts.
type Rate struct {
	Shown int `json:"shown"`
	Clean int `json:"clean"`
}

// Observe reads the record of a step's run, once that has ended.
func (p Plan) Observe(id, value string, record *repro.Record) Run {
	result := record.Result()
	run := Run{ID: id, Value: value, State: result.State, Verdict: result.Verdict, Reason: result.Reason}
	if result.State != repro.Finished {
		return run
	}
	run.Bugs, run.Errors = ratesOf(result), errorsOf(record, result)
	run.Figure, run.Figures = p.Measure.read(record, result)
	if p.Kind.IsParam() {
		return run
	}
	lock := p.lockOf(record)
	run.Installed = map[string]string{}
	for _, pin := range lock.Conda {
		run.Installed[pkgspec.Conda.Name(pin.Name)] = pin.Version
	}
	for _, pin := range lock.Pip {
		run.Installed[pkgspec.Pip.Name(pin.Name)] = pin.Version
	}
	run.Version = run.Installed[p.Name]
	if p.Kind == Toolkit && result.Machine != nil && run.Verdict != repro.Unsupported {
		run.Version = result.Machine.Toolkit
	}
	return run
}

func ratesOf(result repro.Result) map[string]Rate {
	rates := map[string]Rate{}
	for _, c := range result.Cases {
		rate := Rate{Shown: c.Shown}
		for _, attempt := range c.Attempts {
			if attempt.Outcome == repro.Clean {
				rate.Clean++
			}
		}
		if c.Role == repro.Bug {
			rates[c.Name] = rate
		}
	}
	return rates
}

// lockOf finds the lock of the varied case. It may be for more than the case's packages, as for a toolkit's too.
func (p Plan) lockOf(record *repro.Record) repro.Lock {
	varied, _ := p.variedCase(record.Repro)
	size := func(l repro.Lock) int { return len(l.For.Conda) + len(l.For.Pip) }
	locks := slices.DeleteFunc(record.Locks(), func(l repro.Lock) bool {
		return !containsAll(l.For.Conda, varied.Packages.Conda) || !containsAll(l.For.Pip, varied.Packages.Pip)
	})
	if len(locks) == 0 {
		return repro.Lock{}
	}
	return slices.MinFunc(locks, func(a, b repro.Lock) int { return size(a) - size(b) })
}

func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(item string) bool { return !slices.Contains(list, item) })
}

func errorsOf(record *repro.Record, result repro.Result) (kinds []string) {
	for _, c := range result.Cases {
		declared, _ := record.Repro.Case(c.Name)
		for _, attempt := range c.Attempts {
			if c.Role != repro.Bug || attempt.Outcome != repro.Symptomatic {
				continue
			}
			end := record.Step(attempt.Step).End
			if !end.Exited() || end.Exit == 0 || !slices.ContainsFunc(declared.Symptoms, asksOnlyForStatus) {
				return nil
			}
			if kind := kindOfError(end); !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// asksOnlyForStatus reports whether an exit status is enough for the symptom, by itself or as an alternative.
func asksOnlyForStatus(s repro.Symptom) bool {
	return reflect.DeepEqual(s, repro.Symptom{Exit: s.Exit, Any: s.Any}) &&
		(len(s.Any) == 0 || slices.ContainsFunc(s.Any, asksOnlyForStatus))
}

// errorName finds the class in the line of an exception, or the loader's complaint.
var errorName = regexp.MustCompile(`^(?:[\w.]+\.)?(\w{0,60}(?:Error|Exception))(?::|$)|: (symbol lookup error): `)

func kindOfError(end *repro.End) string {
	lines := slices.Clone(end.LastErrors)
	if end.LastLine != nil {
		lines = slices.Insert(lines, 0, *end.LastLine)
	}
	for _, line := range slices.Backward(lines) {
		// A C program may print "Error: …" for anything, so that names no kind.
		if found := errorName.FindStringSubmatch(line.Text); found != nil && found[1] != "Error" {
			return found[1] + found[2]
		}
	}
	return ""
}
