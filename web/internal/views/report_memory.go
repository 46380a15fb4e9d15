package views

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gpurepro/repro"
	"gpurepro/web/internal/logview"
	"gpurepro/web/internal/memory"
)

// These keep the memory panel small. The API has every snapshot.
const (
	shownProcesses = 24 // shared among the cases, with 2 to 6 for each
	shownMappings  = 8  // the largest groups of a process; the rest are summed
	shownThreads   = 64 // of a process that hung
	markedLines    = 12 // from each end of the log, marked on a chart's clock
)

// aboutMemory recognises a deciding line whose explanation is likely to be in /proc.
var aboutMemory = regexp.MustCompile(`\b(Vm(Peak|Size|HWM|RSS)|RSS|[Oo]ut of memory|bad_alloc)\b`)

// releaseOneMemoryLimit begins End.Stopped where release 1, which had no field for it, hit the memory limit.
const releaseOneMemoryLimit = "we ended it at the memory limit"

// A caseMemory is the processes of the attempt that decided a case.
type caseMemory struct {
	repro.CaseResult
	step      *repro.Step
	length    time.Duration
	processes []*memory.Process
	others    int
	lines     []logview.Row
	decisive  bool // the bug is a hang, a kill or a matter of memory
	unfolded  bool
}

func newCaseMemory(r *repro.Record, step *repro.Step, limit int) caseMemory {
	m := caseMemory{step: step, length: max(cmp.Or(step.Ended, r.Time)-step.Began, time.Millisecond)}
	m.processes, m.others = memory.Processes(step, limit)
	return m
}

func caseMemories(r *repro.Record, result repro.Result) []caseMemory {
	var all []caseMemory
	for _, c := range result.Cases {
		attempt, _ := c.Deciding()
		step := r.Step(attempt.Step)
		if last := r.Step(len(r.Steps)); step == nil && last != nil && last.Case == c.Name && !last.Inspected {
			step = last // the run broke off here
		}
		if step == nil || len(step.Snapshots) == 0 {
			continue
		}
		m := newCaseMemory(r, step, min(max(shownProcesses/len(result.Cases), 2), 6))
		var deciding []int
		for _, clue := range shownClues(attempt) {
			deciding = append(deciding, clue.Line)
			m.decisive = m.decisive || c.Outcome != repro.Clean && aboutMemory.MatchString(clue.Text)
		}
		m.CaseResult, m.lines = c, logview.Excerpt(step, markedLines, deciding)
		onHost := func(kind repro.MemoryKind) bool { return kind != repro.GPUMemory }
		tooLarge := c.Outcome == repro.Symptomatic && slices.ContainsFunc(judgedKinds(r.Repro, c.Name), onHost)
		m.decisive = m.decisive || tooLarge || m.hung() || m.killed()
		all = append(all, m)
	}
	if len(all) > 0 {
		firstUnclean := slices.IndexFunc(all, func(m caseMemory) bool { return m.Outcome != repro.Clean })
		all[max(firstUnclean, 0)].unfolded = true
	}
	return all
}

func (m caseMemory) hung() bool { return m.step.End != nil && m.step.End.Hung }

// killed reports an ending that a lack of memory may have caused.
func (m caseMemory) killed() bool {
	end := m.step.End
	return end != nil &&
		(end.Signal == "SIGKILL" || end.AtMemoryLimit || strings.HasPrefix(end.Stopped, releaseOneMemoryLimit))
}

func (m caseMemory) largest() *memory.Process {
	bySize := func(a, b *memory.Process) int { return cmp.Compare(a.AddressSpace, b.AddressSpace) }
	return slices.MaxFunc(m.processes, bySize)
}

// title says which step was sampled, unless that is the case's first attempt.
func (m caseMemory) title() string {
	if s := m.step; s.Build || !s.Counts() || s.Attempt > 1 {
		return safeText(s.Title())
	}
	return m.Name
}

func (m caseMemory) topic() string {
	if m.hung() {
		return "Threads"
	}
	return "Memory"
}

// keyPoint is the one thing that /proc adds to the case's outcome.
func (m caseMemory) keyPoint() string {
	if m.hung() {
		return m.hangSentence()
	}
	if b := m.largest().Breakdown(shownMappings); b != nil {
		return breakdownSentence(b)
	}
	return ""
}

func (m caseMemory) hangSentence() string {
	var places []string
	counts := map[string]int{}
	for _, p := range m.processes {
		for _, t := range p.HungThreads() {
			place := "in state " + safeText(t.State)
			if t.WaitChannel != "" {
				place = "waiting in " + safeText(t.WaitChannel)
			}
			counts[place]++
			if counts[place] == 1 {
				places = append(places, place)
			}
		}
	}
	if places == nil {
		return ""
	}
	for i, place := range places {
		places[i] = plural(counts[place], "thread") + " " + place
	}
	return "At the timeout, " + shorten(strings.Join(places, ", "), maxLabel) + "."
}

func breakdownSentence(b *memory.Breakdown) string {
	total := b.Total
	sentence := fmt.Sprintf("Of %s of address space at %s, %s (%s) was in memory",
		total.Size, formatDuration(b.Time), total.Resident, percentage(total.Resident, total.Size))
	if total.Reserved > total.Size/100 {
		sentence += fmt.Sprintf(", and %s was only reserved", percentage(total.Reserved, total.Size))
	}
	return sentence + "."
}

// roomAfter is the width up to the next line of the log.
func (m caseMemory) roomAfter(i int) string {
	room := m.length
	if i+1 < len(m.lines) {
		room = m.lines[i+1].Time - m.lines[i].Time - m.length/200
	}
	return m.at(max(room, m.length/400))
}

func (m caseMemory) at(d time.Duration) string { return position(float64(d) / float64(m.length)) }

func sizeOrDash(size repro.Size) string {
	if size <= 0 {
		return "–"
	}
	return size.String()
}
