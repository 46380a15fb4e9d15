package match

import (
	"fmt"
	"strings"
	"testing"

	"gpurepro/internal/pattern"
	"gpurepro/repro"
)

func matcherFor(output string) *Matcher {
	cases := []repro.Case{{Symptoms: []repro.Symptom{{Output: output}}}}
	return Compile(&repro.Repro{Cases: cases}).For(repro.Begin{})
}

func endOf(pattern, output string) (end repro.End) {
	m := matcherFor(pattern)
	m.Scan(1, []byte(output))
	m.Record(&end)
	return end
}

func TestALineThatDiffersOnlyInItsNumbersIsANearMiss(t *testing.T) {
	for pattern, lines := range map[string]struct{ near, far string }{
		`^FAILED after 246\.8 ms$`: {near: "FAILED after 31.25 ms", far: "FAILED after many ms"},
		`after 246.8 ms, 1.5.2`:    {near: "after 7 ms, 1.6.0", far: "after 7 s, 1.6.0"},
		`error=-3$`:                {near: "error=1.5e-07", far: "error=1.5 or so"},
		`error=1e\+10 here`:        {near: "error=-.5 here", far: "error= here"},
		`at 0x7ffd3a2c \(main\)`:   {near: "at 0xDEADBEEF (main)", far: "at 0x1 (other)"},
		`^sum 9f86d081$`:           {near: "sum abcdef12", far: "sum unknown"},
		`(?i)decade (12|xii) lost`: {near: "Decade 3 LOST", far: "123456 3 lost"},
	} {
		near := endOf(pattern, "first\n"+lines.near+"\n").NearMisses
		if near[pattern] != (repro.Match{Line: 2, Text: lines.near}) {
			t.Errorf("/%s/ on %q gave %v", pattern, lines.near, near)
		}
		if far := endOf(pattern, lines.far).NearMisses; len(far) > 0 {
			t.Errorf("/%s/ gave %v", pattern, far)
		}
	}
}

func TestOnlyAPatternThatSpellsANumberAndNeverMatchesHasANearMiss(t *testing.T) {
	for _, pattern := range []string{`code 7`, `code [1-4]`, `code \d{2}`} {
		m := matcherFor(pattern)
		m.Scan(1, []byte("code 5\n"))
		m.Scan(2, []byte("code 7\n"))
		var end repro.End
		m.Record(&end)
		if len(end.NearMisses) > 0 {
			t.Errorf("/%s/ gave %v", pattern, end.NearMisses)
		}
	}
}

func FuzzAnyPatternCanBeLoosened(f *testing.F) {
	for _, seed := range []string{`1.2.3.`, `(?i)0X1f|7(00|19)`, `1{3}.5+`, `[0-9].\x{FFFD}4`} {
		f.Add(seed, "0x2 1.5")
	}
	f.Fuzz(func(t *testing.T, text, output string) {
		if pattern.Check(text, 0) != nil {
			t.Skip("no manifest has this pattern")
		}
		if end := endOf(text, output); len(end.Matches)+len(end.NearMisses) > 1 {
			t.Errorf("it both matches and misses: %+v", end)
		}
	})
}

func TestAWrappersReportOfASignalIsFound(t *testing.T) {
	for line, want := range map[string]string{
		"Program received signal SIGSEGV, Segmentation fault.":                 "SIGSEGV",
		`Thread 2 "main" received signal SIGBUS, Bus error.`:                   "SIGBUS",
		"Program terminated with signal SIGKILL, Killed.":                      "SIGKILL",
		"* thread #1, name = 'main', stop reason = signal SIGABRT":             "SIGABRT",
		"==7== Process terminating with default action of signal 8 (SIGFPE)":   "SIGFPE",
		"==7==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000": "SIGSEGV",
		"==7==ERROR: AddressSanitizer: stack-overflow on address 0x7ffc":       "SIGSEGV",
		"Segmentation fault":    "SIGSEGV",
		"Aborted (core dumped)": "SIGABRT",
		"run.sh: line 2:    12 Illegal instruction     ./main":                  "SIGILL",
		"make: *** [Makefile:2: run] Floating point exception":                  "SIGFPE",
		"timeout: sending signal TERM to command './main'":                      "SIGTERM",
		"rank 0 with PID 0 on node a exited on signal 11 (Segmentation fault).": "SIGSEGV",
		"CalledProcessError: Command './main' died with <Signals.SIGSEGV: 11>.": "SIGSEGV",
		"\x1b[1mFatal Python error: Bus error\x1b[0m":                           "SIGBUS",
		"Aborted transfers: 0": "",
		"installing a handler for SIGSEGV, to catch any Segmentation fault here": "",
	} {
		var got repro.Match
		if found := endOf("", "first\n"+line+"\nlast\n").SignalLine; found != nil {
			got = *found
		}
		if got.Group != want || want != "" && got.Line != 2 {
			t.Errorf("%q gave %+v", line, got)
		}
	}
}

func TestTheFirstCrashIsPreferredToOtherSignals(t *testing.T) {
	const output = "Program received signal SIGUSR1\nBus error\nProgram received signal SIGABRT\nKilled\n"
	if got := endOf("", output).SignalLine; *got != (repro.Match{Line: 2, Text: "Bus error", Group: "SIGBUS"}) {
		t.Errorf("got %+v", got)
	}
}

func TestTheLastErrorsSkipBlankLinesAndStdout(t *testing.T) {
	m := matcherFor("")
	m.ScanStderr(1, []byte("one\ntwo\n"))
	m.Scan(3, []byte("out\n"))
	m.ScanStderr(4, []byte("10%\r100%\r\n\n \x1b[31mfailed\x1b[0m\n\t\n"))
	m.ScanStderr(8, []byte("\n"))
	var end repro.End
	m.Record(&end)
	if got := fmt.Sprint(end.LastErrors); got != "[{2 two } {4 100% } {6  failed }]" {
		t.Error(got)
	}
}

func BenchmarkScanningLinesThatMatchNothing(b *testing.B) {
	var text strings.Builder
	for i := 0; text.Len() < 4000; i++ {
		fmt.Fprintf(&text, "Batch %d: loss 0.%d, signal strength is fine\n", i, i*7919)
	}
	m, lines := matcherFor(`^FAILED after 246\.8 ms`), []byte(text.String())
	b.SetBytes(int64(len(lines)))
	for b.Loop() {
		m.ScanStderr(1, lines)
	}
}
