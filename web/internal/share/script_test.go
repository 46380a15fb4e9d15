package share

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/reprotest"
)

func bundleOf(t *testing.T, manifest string, files ...string) (folder string) {
	return unpack(t, subject(t, reprotest.Script{Repro: reprotest.Load(t, manifest, files...)}))
}

var saidLine = regexp.MustCompile(`(?m)^said (.*)$`)

// wantSaid runs a bundle, and checks the lines that its commands began with "said".
func wantSaid(t *testing.T, folder, want string) (output string) {
	t.Helper()
	output, err := runScript(t, folder)
	var said []string
	for _, match := range saidLine.FindAllStringSubmatch(output, -1) {
		said = append(said, match[1])
	}
	if got := strings.Join(said, ", "); err != nil || got != want {
		t.Errorf("%v: the commands said %q, want %q:\n%s", err, got, want, output)
	}
	return output
}

func TestRunScriptRebuildsAnOldProgram(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("make is not on the PATH")
	}
	for _, commands := range []string{"build = 'make -s'\nrun = './main'", "run = 'make -s && ./main'"} {
		folder := bundleOf(t, commands, "Makefile", "main: main.sh\n\tcp main.sh main\n",
			"main.sh", "#!/bin/sh\necho said the bug\n", "main", "#!/bin/sh\necho said all good\nexit\n\x00")
		byHand := exec.Command("make", "--question", "-C", filepath.Join(folder, "repro"))
		if byHand.Run() == nil {
			t.Error("make by hand takes the old program for up to date")
		}
		wantSaid(t, folder, "the bug")

		// A bundle may pass through a program that keeps neither times nor modes.
		old, later := filepath.Join(folder, "repro", "main"), time.Now().Add(time.Hour)
		os.Chtimes(old, later, later)
		os.Chmod(filepath.Join(folder, "repro", "main.sh"), 0o444)
		wantSaid(t, folder, "the bug")
	}
}

func TestRunScriptGivesCommandsWhatARunDoes(t *testing.T) {
	folder := bundleOf(t, `
build = "echo 'echo said built' >made && touch ~/mark"
run = '''./made; echo said $(ls) $(ls -A ~) $(umask) $LANG "[$CFLAGS] [$WANTED] [$POCL_DEVICES]"
(sleep 0.3; echo said late) &'''`, "data", "")
	wantSaid(t, folder, "built, data made 0022 C.UTF-8 [] [] [], late")

	sh := exec.Command("/bin/sh", filepath.Join(folder, "run.sh"))
	sh.Env = []string{"PATH=/usr/bin:/bin", "CFLAGS=-O0", "KEEP=WANTED", "WANTED=a b", "POCL_DEVICES=basic"}
	if output, err := sh.CombinedOutput(); err != nil || !strings.Contains(string(output), "[] [a b] [basic]") {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestRunScriptHasCasesTakeTurnsAndWarmUp(t *testing.T) {
	wantSaid(t, bundleOf(t, `
run = 'echo said $WHO $(cat ~/cache 2>/dev/null); echo warmed >>~/cache'
repeat = 2
case = [
  { name = "a", env = { WHO = "a" }, warm = true, repeat = 3 },
  { name = "b", env = { WHO = "b" }, build = "echo said build" },
  { name = "c", build = "echo said broken; false" },
]`), "a, build, broken, a warmed, b, a warmed, b, a warmed")
}

func TestRunScriptHonoursStopAfterAndCleanExit(t *testing.T) {
	output := wantSaid(t, bundleOf(t, `
symptom.any = [{ crash = true }, { memory = { of = "resident", above = "1GiB" } }]
case = [
  { name = "endless", run = "echo said begun; sleep 20; echo said survived", stop_after = "700ms" },
  { name = "refused", role = "control", run = "exit 2", clean_exit = 2 },
]`), "begun")
	for _, want := range []string{
		"Symptom: either the program crashes, or the peak resident memory is above 1GiB",
		"endless (bug), stopped after 700ms", "ended after 0.7 s, as stop_after asks",
		"refused (control), clean with exit status 2", "exit status 2, which is that of a clean attempt",
	} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
}
