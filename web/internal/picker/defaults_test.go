package picker

import (
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func TestTheDefaultsOfAnyRunThatFailedReproduceIt(t *testing.T) {
	manifests := []string{
		"run = 'x'", "build = 'x'", "\ufeffbuild = 'x'\r\nrun = 'x'\r\nrepeat = 2",
		"run = 'x'\ntimeout = '1s'", "run = 'x'\nstop_after = '2s'", "run = 'x'\nclean_exit = 3",
		"run = 'x'\ncase = [{ name = 'default', role = 'bug', stop_after = '1s' }]",
		"run = 'x'\n[[case]]\nname = 'default'\nrole = 'bug'\n[[case]]\nname = 'good'\nrole = 'control'",
	}
	outputs := []string{
		"", " \n\t", "fine", "error", "error: ''' \"\"\" \\ ([* 0x1f 1.5 ms", "error \xff\xfe\x00\x1b[31m",
		"10%\rfailed\r", "error " + strings.Repeat("é1 ", 3000),
	}
	ends := []repro.End{{}, {Exit: 1}, {Exit: 3}, {Exit: 255}, {Signal: "SIGSEGV"}, {Signal: "SIGKILL"}, {Hung: true}}
	for _, manifest := range manifests {
		for _, output := range outputs {
			for _, end := range ends {
				if end.Hung && strings.Contains(manifest, "stop_after") {
					continue // It is ended before its timeout.
				}
				builds := strings.Contains(manifest, "build") && end.Exit == 1
				checkDefaults(t, manifest, reprotest.Attempt{Output: output, End: end, BuildFails: builds})
			}
		}
	}
}

func checkDefaults(t *testing.T, manifest string, attempt reprotest.Attempt) {
	t.Helper()
	script := reprotest.Script{Repro: reprotest.Load(t, manifest), Attempts: attempts{"default": {attempt}}}
	record := script.Record(t)
	offer, _ := New(record, "")
	if !Applies(record.Repro, record.Result().Verdict) || offer.Empty() || offer.LooksHealthy {
		return // The page has no picker, or asks for a choice.
	}
	code, err := pick(t, manifest, script.Attempts, "", "")
	if err != nil {
		t.Errorf("%q after %.30q: %.200v", manifest, attempt.Output, err)
		return
	}
	script.Repro = code
	if !script.Record(t).Result().Verdict.ShowedBug() {
		t.Errorf("after %.30q there is no bug by %.300q", attempt.Output, code.Files[repro.ManifestName])
	}
}
