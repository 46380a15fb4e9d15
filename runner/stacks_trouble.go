package runner

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"gpurepro/repro"
	"gpurepro/runner/internal/step"
)

// A trouble is something that has stacks.
type trouble string

const (
	gpuException trouble = "GPU exception"
	crash        trouble = "crash"
	hang         trouble = "hang"
	// A hintedCrash is a child's, which only its parent saw and put in words of its own.
	hintedCrash trouble = "possible crash"
)

var crashWords = regexp.MustCompile(
	`(?i)\b(?:died|crash\w*|segfault\w*|segmentation|abort\w*|signal+ed|signal \d+|terminated)\b|exit ?code\W+-\d|` +
		`\b(?:child|worker|(?:sub)?process)\W+(?:\d+\W+)?(?:has |was )?(?:failed|killed)\b|` +
		`\b(?:status|code)\W+13[2-69]\b`)

// troubles are what the deciding attempts of one bug case met.
type troubles struct {
	times map[trouble]int
	// atHang is what a debugger found in the first attempt that hung. It is nil if none was tried.
	atHang *sighting
}

// watchForTrouble changes nothing of how an attempt runs, until it has hung.
func (a *attempter) watchForTrouble(c repro.Case, request *stepRequest) {
	if !a.job.Repro.Stacks || c.Role != repro.Bug || !request.Counts() {
		return
	}
	if a.troubles[c.Name] == nil {
		a.troubles[c.Name] = &troubles{times: map[trouble]int{}}
	}
	met, onGPU := a.troubles[c.Name], false
	gpuErrors := a.gpuStacks().Errors
	request.onOutput = func(output repro.Output) {
		printed := func(text string) bool { return bytes.Contains(output.Text, []byte(text)) }
		onGPU = onGPU || slices.ContainsFunc(gpuErrors, printed)
	}
	request.onEnd = func(end *repro.End, result step.Result) {
		if end.Stopped != "" {
			return
		}
		if onGPU || quotes(end, a.gpuStacks().ErrorCode) {
			met.times[gpuException]++
		}
		met.times[troubleOnHost(end)]++
		if end.Hung && request.onHang != nil {
			met.atHang = a.readInspections(result.Inspections)
			end.Stacks = a.sourceFolder().Publish(met.atHang.stacks)
		}
	}
	// A debugger's processes would spoil exact figures of memory.
	judged := judgedMemory(a.job.Repro, c.Name)
	if met.atHang == nil && !judged[repro.AddressSpace] && !judged[repro.ResidentMemory] {
		request.debugger = a.debugger(c, variables{"HUNG": "1"})
		request.onHang = func() { a.grantedTime.Add(int64(debuggerTime)) }
	}
}

// troubleOnHost is empty for none.
func troubleOnHost(end *repro.End) trouble {
	behindShell := end.Exit > 128 && repro.IsCrash(unix.SignalName(syscall.Signal(end.Exit-128)))
	switch {
	case end.Hung:
		return hang
	case repro.IsCrash(end.Signal), behindShell, end.SignalLine != nil && repro.IsCrash(end.SignalLine.Group):
		return crash
	case quotes(end, crashWords):
		return hintedCrash
	}
	return ""
}

// quotes reports whether a line that shows the symptom matches, or one of the last words of a command that failed.
func quotes(end *repro.End, pattern *regexp.Regexp) bool {
	lines := slices.Collect(maps.Values(end.Matches))
	if !end.Succeeded() && end.LastLine != nil {
		lines = append(append(lines, *end.LastLine), end.LastErrors...)
	}
	matches := func(line repro.Match) bool { return pattern.MatchString(line.Text) }
	return pattern != nil && slices.ContainsFunc(lines, matches)
}
