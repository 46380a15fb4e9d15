package match

import (
	"bytes"

	"gpurepro/repro"
)

// A signalReport is a way in which a wrapper says that its child got a signal.
type signalReport struct {
	*compiledPattern
	signal string // empty where the pattern's group names it, without SIG
}

// newReport takes a clue that every match contains. All output is searched for each clue, which is quick only if its
// first letter is rare.
func newReport(signal, clue, pattern string) signalReport {
	compiled := compile(pattern, false)
	compiled.required = []byte(clue)
	return signalReport{compiledPattern: compiled, signal: signal}
}

// describing matches the C library's words for a signal, as shells, make, mpirun and srun print them.
func describing(signal, description string) signalReport {
	return newReport(signal, description, `(?:^|[:\]\d] +|\d \()`+description+`(?:\)\.?$| \(|  |$)`)
}

var signalReports = []signalReport{
	// These come from gdb, cuda-gdb, lldb and PyTorch's workers; valgrind and torchrun; and Python's subprocess.
	newReport("", "SIG", `(?:(?:received|with|=) signal |[Ss]ignal \d+ \(|died with <Signals\.)SIG([A-Z0-9]{2,6})`),
	newReport("", "Sanitizer: ", `Sanitizer: (SEGV|BUS|ILL|FPE|ABRT|TRAP) on`),
	newReport("SIGSEGV", "Sanitizer: ", `Sanitizer: stack-overflow`),
	newReport("", "g signal", `timeout: sending signal ([A-Z0-9]{2,6})`),
	describing("SIGSEGV", "Segmentation fault"),
	describing("SIGABRT", "Aborted"),
	describing("SIGBUS", "Bus error"),
	describing("SIGILL", "Illegal instruction"),
	describing("SIGFPE", "Floating point exception"),
	describing("SIGFPE", "Floating-point exception"),
	describing("SIGTRAP", "Trace/breakpoint trap"),
	describing("SIGSYS", "Bad system call"),
	describing("SIGKILL", "Killed"),
	describing("SIGTERM", "Terminated"),
}

// lookForSignal keeps the first report of a crash, since other signals often follow from it. With no crash, it keeps
// the first report of any signal.
func (m *Matcher) lookForSignal(first int, lines []byte) {
	if m.crashReported() {
		return
	}
	var possible []signalReport
	for _, report := range signalReports {
		if bytes.Contains(lines, report.required) {
			possible = append(possible, report)
		}
	}
	if len(possible) == 0 {
		return
	}
	number := first
	for line := range bytes.Lines(lines) {
		for _, report := range possible {
			if part, matches := report.matchingPart(bytes.TrimRight(line, "\r\n")); matches {
				m.noteSignal(report, number, part)
			}
		}
		number++
	}
}

func (m *Matcher) crashReported() bool {
	return m.signalLine != nil && repro.IsCrash(m.signalLine.Group)
}

func (m *Matcher) noteSignal(report signalReport, number int, line []byte) {
	signal := report.signal
	if signal == "" {
		signal = "SIG" + string(report.FindSubmatch(line)[1])
	}
	if m.signalLine == nil || repro.IsCrash(signal) && !m.crashReported() {
		m.signalLine = new(m.quote(number, line, report.FindIndex(line)))
		m.signalLine.Group = signal
	}
}
