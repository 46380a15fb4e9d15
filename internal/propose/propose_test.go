package propose_test

import (
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/propose"
	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func TestAPickedSymptomIsAddedToAnyManifest(t *testing.T) {
	proposed, _ := propose.Manifest(reprotest.Files("a.c", mainC))
	const written = "build = 'cc'\nrun = 'x'\n[[case]]\nname = 'a' # no final newline"
	symptoms := []repro.Symptom{
		{Output: `it's "\d"`, Exit: "3"}, {Exit: "nonzero"}, {Signal: "SIGSEGV"}, {Hang: true}, {BuildError: "error"},
	}
	for _, manifest := range []string{string(proposed), written} {
		for _, s := range symptoms {
			picked, err := propose.WithSymptom([]byte(manifest), s)
			if err != nil {
				t.Fatal(err)
			}
			got := reprotest.Load(t, string(picked)).Cases[0].Symptoms
			if len(got) != 1 || !slices.Equal(got[0].Describe(), s.Describe()) {
				t.Errorf("%+v became %+v", s, got)
			}
		}
	}
}

func shows(t *testing.T, pattern, line string) bool {
	manifest, err := propose.WithSymptom([]byte("run = 'x'"), repro.Symptom{Output: pattern})
	if err != nil {
		t.Fatal(err)
	}
	script := reprotest.Script{
		Repro:    reprotest.Load(t, string(manifest)),
		Attempts: map[string][]reprotest.Attempt{"default": reprotest.Prints(line)},
	}
	return script.Record(t).Result().Verdict == repro.Reproduced
}

func TestAPickedLineMatchesInTheNextRunAndNothingElse(t *testing.T) {
	for _, c := range []struct{ picked, again, other string }{
		{
			picked: "==123== bad write at 0x7ffd3a2b1c40",
			again:  "==9== bad write at 0x7f0000000001",
			other:  "==9== bad read at 0x7f0000000001",
		},
		{
			picked: "\x1b[31mv[0] = 0x00000000 (a+b)\x1b[0m\r",
			again:  "v[0] = 0x00000000 (a+b)",
			other:  "v[0] = 0x7fffffff (a+b)",
		},
		{
			picked: "~/venv/a.py failed for [user] on [host]",
			again:  "/home/ann/venv/a.py failed for ann on gpu7",
			other:  "/home/ann/venv/b.py failed for ann on gpu7",
		},
		{
			picked: "lost GPU-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx",
			again:  "lost GPU-0123abcd-0123-4567-89ab-0123456789ab",
			other:  "lost nothing",
		},
		{picked: "errors: 1", again: "errors: 1", other: "errors: 10"},
		{picked: "0 tests passed", again: "  0 tests passed", other: "10 tests passed"},
		{picked: "50%\r7 errors", again: "99%\r7 errors", other: "50%\r17 errors"},
		{picked: "error = 0", again: "error = 0", other: "error = 0.5"},
		{
			picked: "2026-01-02 03:04:05.6 pid=7 lost the device",
			again:  "2027-11-12 13:14:15.16 pid=88 lost the device",
			other:  "2027-11-12 13:14:15.16 pid=88 found the device",
		},
	} {
		pattern := propose.SplitLine(c.picked).Pattern(nil)
		if !shows(t, pattern, c.picked) || !shows(t, pattern, c.again) || shows(t, pattern, c.other) {
			t.Errorf("%q gave /%s/", c.picked, pattern)
		}
	}
}

func FuzzLinePattern(f *testing.F) {
	for _, line := range []string{
		"at 0x7ffd3a2b1c40: 1", "50%\r\x1b[1m100%", "a\x00\xff\xfeb",
		strings.Repeat("é.", 400), "…it's…", strings.Repeat("\x01a", 300),
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		pattern := propose.SplitLine(line).Pattern(nil)
		if pattern != "" && !strings.Contains(line, "\n") && !shows(t, pattern, line) {
			t.Fatalf("/%s/ does not match its own line", pattern)
		}
	})
}
