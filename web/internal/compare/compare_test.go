package compare

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
	"gpurepro/store"
)

const manifest = `run = "./main"
repeat = 3
params.n = { default = 1, min = 1, max = 9 }
symptom.metrics = [{ pattern = 'slowdown=(\S+)', above = 2 }]
`

func side(t testing.TB, script reprotest.Script, outputs ...string) Side {
	if script.Repro == nil {
		script.Repro = reprotest.Load(t, manifest)
	}
	script.Attempts = map[string][]reprotest.Attempt{script.Repro.Cases[0].Name: reprotest.Prints(outputs...)}
	record := script.Record(t)
	return Side{Run: store.Run{Result: record.Result()}, Record: record}
}

func standing(verdict repro.Verdict, m repro.Machine) store.Run {
	return store.Run{Result: repro.Result{Verdict: verdict, Machine: &m}}
}

func diffText(d Diff) string {
	var lines []string
	for _, line := range d.Lines {
		signs := map[[2]bool]string{{true, true}: " ", {true, false}: "-", {false, true}: "+", {}: "…"}
		lines = append(lines, signs[[2]bool{line.A, line.B}]+line.Text)
	}
	return strings.Join(lines, "|")
}

func TestUndecidedRunsNeverPassForCleanOnes(t *testing.T) {
	for want, verdicts := range map[string][]repro.Verdict{
		"no verdict yet":                     nil,
		"inconclusive on 1 configuration":    {repro.Inconclusive},
		"reproduced on 0 of 1 configuration": {repro.NotReproduced},
		"reproduced on 3 of 4 configurations": {repro.Reproduced, repro.Reproduced,
			repro.Intermittent, repro.NotReproduced},

		"reproduced on 1 of 1 configuration, inconclusive on 1 more": {repro.Reproduced, repro.Inconclusive},
	} {
		var runs []store.Run
		for _, v := range verdicts {
			runs = append(runs, standing(v, repro.Machine{}))
		}
		if got := Count(runs).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyAKnownFactThatSplitsEveryMachineSeparates(t *testing.T) {
	runs := []store.Run{
		standing(repro.Reproduced, repro.Machine{GPU: "H100", Driver: "580", Kernel: "6.1"}),
		standing(repro.Intermittent, repro.Machine{GPU: "A100", Driver: "575"}),
		standing(repro.NotReproduced, repro.Machine{GPU: "H100", Driver: "590", Kernel: "6.8"}),
		standing(repro.Inconclusive, repro.Machine{GPU: "T4", Driver: "580"}),
	}
	want := []Separator{{"Driver", []string{"580", "575"}, []string{"590"}}}
	if got := Separators(runs); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Separators(runs[:2]); len(got) > 0 {
		t.Errorf("with no clean machine, got %v", got)
	}
}

func TestMaskHidesWhatAlwaysVariesAndKeepsData(t *testing.T) {
	for line, want := range map[string]string{
		"fault at 0x7ffd3a2b1c40, 0x00007f12ab340000":        "fault at ‹address›, ‹address›",
		"got 0x7FFFFFFF and 0xffffffffffffffff":              "got 0x7FFFFFFF and 0xffffffffffffffff",
		"2026-01-02T03:04:05.678Z took 12.5 ms, then 3s":     "‹time› took ‹time›, then ‹time›",
		"[2026-01-02 03:04:05][CUSPARSE][4711][Api] n=5":     "[‹time›][CUSPARSE][‹pid›][Api] n=5",
		"==991== pid=12 Process 7 /proc/33/maps":             "==‹pid›== pid=‹pid› Process ‹pid› /proc/‹pid›/maps",
		"/tmp/ccAb12Cd.o: /tmp/tmpxft_0001_000-6_main.cpp":   "/tmp‹temporary›.o: /tmp/‹temporary›-6_main.cpp",
		"main.cu:12:34: error=14, 2 streams, overlap=0.97":   "main.cu:12:34: error=14, 2 streams, overlap=0.97",
		"rapid 5 is no id, and main.c:1:10:20 is not a time": "rapid 5 is no id, and main.c:1:10:20 is not a time",
	} {
		if got := mask(line); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRunsOfOneReproDifferInMachineOutcomeFiguresAndLog(t *testing.T) {
	log := func(address, slowdown string) string {
		return "1\n2\n3\nat " + address + "\n5\nslowdown=" + slowdown + "\n7\n8\n9\n"
	}
	a := side(t, reprotest.Script{Machine: repro.Machine{Driver: "580"}},
		log("0x7f0000001000", "3"), "slowdown=9", "slowdown=4")
	b := side(t, reprotest.Script{Machine: repro.Machine{Driver: "590"}}, log("0x7fabcdef2000", "1.5"))
	c := Runs(a, b)
	differing := slices.DeleteFunc(c.Machine, func(r Row) bool { return !r.Differs() })
	if !slices.Equal(differing, []Row{{Name: "Driver", A: "580", B: "590"}}) {
		t.Errorf("machine: %v", differing)
	}
	if len(c.Setup) != 0 || len(c.Separators) != 1 {
		t.Errorf("setup %v, separators %v", c.Setup, c.Separators)
	}
	pair := c.Cases[0]
	if pair.A.Outcome != repro.Symptomatic || pair.B.Outcome != repro.Clean ||
		pair.Figures[0] != (Row{Name: `/slowdown=(\S+)/`, A: "4", B: "1.5"}) {
		t.Errorf("case: %+v", pair)
	}
	if got, want := diffText(pair.Logs[0]), "…| at ‹address›| 5|-slowdown=3|+slowdown=1.5| 7| 8|…"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheMachineIsNotBlamedWhenTheSetupDiffersToo(t *testing.T) {
	a := side(t, reprotest.Script{Machine: repro.Machine{Driver: "580"}, Values: repro.Values{"n": "2"}}, "slowdown=3")
	b := side(t, reprotest.Script{Machine: repro.Machine{Driver: "590"}}, "slowdown=1")
	if c := Runs(a, b); !slices.Equal(c.Setup, []Row{{"$n", "2", "1"}}) || c.Separators != nil {
		t.Errorf("setup %v, separators %v", c.Setup, c.Separators)
	}
}

func TestUnrelatedReprosAreComparedByTheirBugCases(t *testing.T) {
	other := reprotest.Load(t, "run = 'x'\n[[case]]\nname = 'other'", "x", "data")
	c := Runs(side(t, reprotest.Script{}, "slowdown=3"), side(t, reprotest.Script{Repro: other}, "hello"))
	if len(c.Cases) != 1 || c.Cases[0].Name != "default / other" ||
		diffText(c.Cases[0].Logs[0]) != "-slowdown=3|+hello| (exited with status 0)" {
		t.Errorf("cases: %+v", c.Cases)
	}
	if !slices.Contains(c.Setup, Row{Name: "x", A: "", B: "present"}) {
		t.Errorf("setup: %v", c.Setup)
	}
}

func TestAFailedBuildIsComparedWithTheOtherBuild(t *testing.T) {
	r := reprotest.Load(t, "build = 'cc'\nrun = 'x'")
	broken := reprotest.Script{Repro: r,
		Attempts: map[string][]reprotest.Attempt{"default": {{Output: "error: no", BuildFails: true}}}}.Record(t)
	logs := Runs(Side{Run: store.Run{Result: broken.Result()}, Record: broken},
		side(t, reprotest.Script{Repro: r}, "fine")).Cases[0].Logs
	if len(logs) != 1 || !logs[0].Build ||
		diffText(logs[0]) != "-error: no|-(exited with status 1)|+(exited with status 0)" {
		t.Errorf("logs: %+v", logs)
	}
}

func TestARunThatNeverBeganCanBeCompared(t *testing.T) {
	waiting := Side{Record: &repro.Record{Repro: reprotest.Load(t, manifest), Values: repro.Values{"n": "1"}}}
	if c := Runs(waiting, side(t, reprotest.Script{}, "slowdown=3")); len(c.Cases) != 1 || c.Cases[0].Logs != nil {
		t.Errorf("cases: %+v", c.Cases)
	}
}

func longRun(t testing.TB, word string, bytes int) Side {
	var log strings.Builder
	for i := 0; log.Len() < bytes; i++ {
		fmt.Fprintf(&log, "%s %d at 0x7f00%08x\n", word, i, i)
	}
	return side(t, reprotest.Script{Repro: reprotest.Load(t, "run = 'x'")}, log.String())
}

func TestALongLogGivesAShortDiffThatSaysItIsPartial(t *testing.T) {
	d := Runs(longRun(t, "left", 1<<20), longRun(t, "right", 1<<20)).Cases[0].Logs[0]
	if !d.Partial || len(d.Lines) != shownLines || d.Omitted == 0 {
		t.Errorf("partial %t, %d lines, %d omitted", d.Partial, len(d.Lines), d.Omitted)
	}
}

func BenchmarkLogsAtTheLimit(b *testing.B) {
	left, right := longRun(b, "left", 16<<20), longRun(b, "right", 16<<20)
	for b.Loop() {
		Runs(left, right)
	}
}

func TestLibrariesThatOnlyOneRunLoadedAreCompared(t *testing.T) {
	a, b := side(t, reprotest.Script{}, "slowdown=3"), side(t, reprotest.Script{}, "slowdown=3")
	a.Record.Steps[len(a.Record.Steps)-1].End.Libraries = []string{"libc.so.6", "libcublas.so.12.9"}
	b.Record.Steps[len(b.Record.Steps)-1].End.Libraries = []string{"libc.so.6", "libcublas.so.13.0"}
	rows := Runs(a, b).Machine
	if !slices.Contains(rows,
		Row{Name: "Libraries seen in one run only", A: "libcublas.so.12.9", B: "libcublas.so.13.0"}) {
		t.Errorf("got %v", rows)
	}
}

func TestALibraryIsNotMissedInARunThatWasNotSampled(t *testing.T) {
	a, b := side(t, reprotest.Script{}, "slowdown=3"), side(t, reprotest.Script{}, "slowdown=3")
	a.Record.Steps[0].End.Libraries = []string{"libc.so.6"}
	if rows := Runs(a, b).Machine; slices.ContainsFunc(rows, Row.Differs) {
		t.Errorf("got %v", rows)
	}
}

func TestDecidingLinesAreNeverMasked(t *testing.T) {
	script := reprotest.Script{Repro: reprotest.Load(t, `run = "x"`+"\n"+`symptom.output = 'took \d{3} ms'`)}
	printing := func(time string) Side { return side(t, script, "began after "+time+"\ntook "+time+"\ndone") }
	for other, want := range map[string]string{
		"3 ms":   " began after ‹time›|-took 950 ms|+took 3 ms| done| (exited with status 0)",
		"951 ms": " began after ‹time›|-took 950 ms|+took 951 ms| done| (exited with status 0)",
		"950 ms": "",
	} {
		if got := diffText(Runs(printing("950 ms"), printing(other)).Cases[0].Logs[0]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
