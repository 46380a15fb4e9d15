package repro

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"gpurepro/internal/words"
)

func (s Symptom) fitsEnding(end End) bool {
	switch {
	case s.Hang:
		return end.Hung
	case s.Signal != "" || s.Crash:
		return s.wantsSignal(end.Signal) && !end.Hung
	case s.Exit == "nonzero":
		return end.Exited() && end.Exit != 0 && !neverStarted(end)
	case s.Exit != "":
		return end.Exited() && strconv.Itoa(end.Exit) == s.Exit
	default:
		return true
	}
}

func (s Symptom) wantsSignal(signal string) bool {
	if s.Signal != "" {
		return signal == s.Signal
	}
	return s.Crash && IsCrash(signal)
}

// endsCleanly reports whether a step ended as those of a clean attempt do.
func (c Case) endsCleanly(step *Step) bool {
	if step.Build && c.Run != "" {
		return step.End.Succeeded()
	}
	return step.End.Exited() && step.End.Exit == c.CleanExit && !neverStarted(*step.End)
}

// These begin the message of whatever could not start a program. A script's shell gives its name and line.
const (
	byScript   = `^[^:]+: (line )?\d+: `
	byLauncher = `^(\S*/)?(sh|bash|env|nice|stdbuf|taskset|timeout): `
)

var (
	cannotExecute = regexp.MustCompile(`(` + byScript + `|` + byLauncher + `).*` +
		`(not found|No such file or directory|Permission denied|Is a directory|Exec format error)$` +
		`|^sh: |: error while loading shared libraries: `)
	cannotInterpret = regexp.MustCompile(byScript +
		"(Syntax error: |syntax error: unexpected end|`.*'$|Bad substitution|set: Illegal option)" +
		`|^sh: |^\S*python[\d.]*: can't open file `)
	// A line that starts with a capital is an exception's, and so comes from a program that did start.
	libraryTooOld = regexp.MustCompile("^[^A-Z]\\S*: \\S+: version `.*' not found \\(required by ")
)

// neverStarted reports whether the status is the shell's or the loader's, after a mistyped command
// or on a machine that lacks something, and so says nothing of the program. A program may exit with
// any status itself, so the last line must also be the message that goes with that status.
func neverStarted(end End) bool {
	if end.LastLine == nil {
		return false
	}
	switch last := end.LastLine.Text; end.Exit {
	case 126, 127:
		return cannotExecute.MatchString(last)
	case 2:
		return cannotInterpret.MatchString(last) && !strings.HasSuffix(last, "not found") // a shell would exit 127
	case 1:
		return libraryTooOld.MatchString(last)
	}
	return false
}

// statusHint explains an exit status that its author may take for the symptom.
func statusHint(c Case, step *Step) []Clue {
	for _, s := range c.Conditions() {
		switch {
		case step.Build:
		case (s.Signal != "" || s.Crash) && step.End.Exit > 128:
			return []Clue{{Remark: "a shell turns a signal into such a status; " +
				"to keep the signal, write exec before the command's last part"}}
		case s.Exit == "nonzero" && neverStarted(*step.End):
			return []Clue{{Remark: "the program could not be started, so the status is not its own"}}
		}
	}
	if c.CleanExit != 0 && step.End.Exited() && step.End.Exit != c.CleanExit {
		return []Clue{{Remark: fmt.Sprintf("a clean attempt exits with status %d", c.CleanExit)}}
	}
	return nil
}

// Ending says how the step ended, as in "exited with status 1".
func (s *Step) Ending() string {
	switch end := s.End; {
	case end == nil:
		return "had not ended"
	case s.Cached && s.Install:
		return "was installed already"
	case s.Cached:
		return "came from the build cache"
	case end.Stopped != "":
		return "was cut short: " + end.Stopped
	case s.Install && end.Lock != nil:
		return "installed " + english.Plural(len(end.Lock.Conda)+len(end.Lock.Pip), "package", "")
	case s.Install:
		return "could not be installed"
	case end.StoppedAsAsked:
		return "ran until stop_after, when we ended it"
	case end.Hung:
		return "was still running at the timeout, so we ended it"
	case end.Signal == "SIGKILL":
		return "was killed by a SIGKILL that we did not send"
	case end.Signal != "":
		return "ended with " + end.Signal
	default:
		return fmt.Sprintf("exited with status %d", end.Exit)
	}
}

// shortEnding is Ending in a word or two, so that attempts can be counted by it.
func (s *Step) shortEnding() string {
	switch end := s.End; {
	case end.Stopped != "":
		return "cut short"
	case s.Build && !end.Succeeded():
		return "failed build"
	case end.StoppedAsAsked:
		return "stop_after"
	case end.Hung:
		return "timeout"
	case end.Signal != "":
		return words.Clip(end.Signal, 20)
	default:
		return fmt.Sprint("exit ", end.Exit)
	}
}

// Endings counts the ways in which the attempts ended, the most frequent first, as in
// "6× SIGABRT, 4× timeout". It is empty when they all ended alike.
func (t Tally) Endings() string {
	var endings []string
	counts := map[string]int{}
	for _, a := range t.Attempts {
		if counts[a.Ending] == 0 {
			endings = append(endings, a.Ending)
		}
		counts[a.Ending]++
	}
	if len(endings) < 2 {
		return ""
	}
	slices.SortStableFunc(endings, func(a, b string) int { return counts[b] - counts[a] })
	for i, ending := range endings {
		endings[i] = fmt.Sprintf("%d× %s", counts[ending], ending)
	}
	return strings.Join(endings, ", ")
}
