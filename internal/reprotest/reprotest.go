// Package reprotest makes repros and records for tests, from a script of what each attempt did.
package reprotest

import (
	"slices"
	"strings"
	"time"

	"gpurepro/internal/match"
	"gpurepro/repro"
)

// T is what the testing package and property tests have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Load makes a repro from a manifest, and more files as pairs of name and content.
func Load(t T, manifest string, more ...string) *repro.Repro {
	t.Helper()
	files := Files(more...)
	files[repro.ManifestName] = []byte(manifest)
	r, err := repro.Load(files)
	if err != nil {
		t.Fatalf("loading the repro: %v", err)
	}
	return r
}

// Files takes pairs of name and content.
func Files(pairs ...string) repro.Files {
	files := repro.Files{}
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = []byte(pairs[i+1])
	}
	return files
}

// An Attempt is what one execution did. Builds succeed in silence, unless BuildFails.
type Attempt struct {
	Output     string
	End        repro.End
	BuildFails bool // Output is then the build's
	Hidden     []string
}

// Prints returns one attempt for each output. Each exits with 0.
func Prints(outputs ...string) []Attempt {
	var attempts []Attempt
	for _, output := range outputs {
		attempts = append(attempts, Attempt{Output: output})
	}
	return attempts
}

// A Script describes a finished run. A case that it leaves out prints nothing. A list of attempts
// that is shorter than the case's repeat starts over.
type Script struct {
	Repro    *repro.Repro
	Values   repro.Values
	Machine  repro.Machine
	Attempts map[string][]Attempt
	WarmUps  map[string]Attempt
	// InTurns has the cases take turns. Otherwise each makes all its attempts before the next, as in release 1.
	InTurns bool
}

// Record returns the record that the script's events make.
func (s Script) Record(t T) *repro.Record {
	t.Helper()
	values, err := s.Repro.Resolve(s.Values)
	if err != nil {
		t.Fatalf("resolving parameters: %v", err)
	}
	record := &repro.Record{Repro: s.Repro, Values: values}
	for _, e := range s.Events() {
		if err := record.Add(e); err != nil {
			t.Fatalf("adding the script's events: %v", err)
		}
	}
	return record
}

// Events returns the events that a runner would send for the script.
func (s Script) Events() []repro.Event {
	b := eventBuilder{patterns: match.Compile(s.Repro)}
	b.add(repro.Event{Start: &repro.Start{Machine: s.Machine}})
	type turn struct {
		repro.Case
		number int
	}
	var turns []turn
	for _, c := range s.Repro.Cases {
		if warmUp, given := s.WarmUps[c.Name]; given {
			begin := repro.Begin{Purpose: repro.Purpose{Case: c.Name, WarmUp: true}, Attempt: 1, Command: c.Run}
			b.step(begin, warmUp.Output, warmUp.End)
		}
		for i := range c.Repeat {
			turns = append(turns, turn{Case: c, number: i + 1})
		}
	}
	if s.InTurns {
		slices.SortStableFunc(turns, func(a, b turn) int { return a.number - b.number })
	}
	for _, turn := range turns {
		var attempt Attempt
		if given := s.Attempts[turn.Name]; len(given) > 0 {
			attempt = given[(turn.number-1)%len(given)]
		}
		b.attempt(turn.Case, turn.number, attempt)
	}
	b.add(repro.Event{Finish: &repro.Finish{State: repro.Finished}})
	return b.events
}

// An eventBuilder numbers events and steps as a runner does.
type eventBuilder struct {
	patterns match.Patterns
	events   []repro.Event
	steps    int
}

func (b *eventBuilder) add(e repro.Event) {
	e.Seq = int64(len(b.events) + 1)
	e.Time = time.Duration(e.Seq) * time.Millisecond
	b.events = append(b.events, e)
}

func (b *eventBuilder) attempt(c repro.Case, number int, attempt Attempt) {
	steps := repro.AttemptSteps{Purpose: repro.Purpose{Case: c.Name}}
	build := repro.Begin{Purpose: steps.Purpose, Build: true, Command: c.Build}
	if attempt.BuildFails {
		steps.Build = b.step(build, attempt.Output, repro.End{Exit: 1})
	} else if c.Build != "" {
		steps.Build = b.step(build, "", repro.End{})
	}
	if c.Run != "" && !attempt.BuildFails {
		run := repro.Begin{Purpose: steps.Purpose, Attempt: number, Command: c.Run, Hidden: attempt.Hidden}
		steps.Run = b.step(run, attempt.Output, attempt.End)
	}
	b.add(repro.Event{Attempt: &steps})
}

func (b *eventBuilder) step(begin repro.Begin, output string, end repro.End) int {
	b.steps++
	b.add(repro.Event{Step: b.steps, Begin: &begin})
	if output != "" {
		text := []byte(strings.TrimSuffix(output, "\n") + "\n")
		b.add(repro.Event{Step: b.steps, Output: &repro.Output{Line: 1, Text: text}})
		matcher := b.patterns.For(begin)
		matcher.Scan(1, text)
		lastErrors := end.LastErrors // a script's output has no streams, so it gives these itself
		matcher.Record(&end)
		end.LastErrors = lastErrors
		end.Lines = strings.Count(string(text), "\n")
	}
	b.add(repro.Event{Step: b.steps, End: &end})
	return b.steps
}
