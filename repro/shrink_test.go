package repro_test

import (
	"errors"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

const (
	shrinkable = `run = "sh main.sh"
repeat = 2
[symptom]
output = 'wrong'
[params]
N = { default = 8, min = 1, max = 64 }
MODE = { default = "2", choices = ["1", "2"] }
`
	markedScript = "a=1; b=2\n# gpurepro:keep\ncheck\n# gpurepro:end\nlast\n"
	markedLines  = "# gpurepro:keep\ncheck\n# gpurepro:end\n"
)

// settled is a record whose attempts have printed the lines, and which has not finished.
func settled(t *testing.T, manifest string, lines ...string) *repro.Record {
	r := reprotest.Load(t, manifest, "main.sh", markedScript, "data.bin", "\x00\x01\x02", "other.txt", "x\n")
	attempts := map[string][]reprotest.Attempt{r.Cases[0].Name: reprotest.Prints(lines...)}
	record := reprotest.Script{Repro: r, Attempts: attempts}.Record(t)
	record.Finish = nil
	return record
}

func TestASmallerReproMayOnlyDeleteAndLower(t *testing.T) {
	edit := func(name, text string) repro.Cut { return repro.Cut{Edited: reprotest.Files(name, text)} }
	for _, c := range []struct {
		cut     repro.Cut
		refusal string
	}{
		{cut: edit("main.sh", "b=2\n"+markedLines)},
		{cut: repro.Cut{Deleted: []string{"data.bin"}, Lowered: repro.Values{"N": "1"}}},
		{cut: repro.Cut{}, refusal: "is the original"},
		{cut: edit("main.sh", "b=2; a\n"+markedLines), refusal: "text that the original lacks"},
		{cut: edit("main.sh", "a=1; b=2\n"), refusal: "gpurepro:keep"},
		{cut: edit("main.sh", "# gpurepro:keep\n# gpurepro:end\n"), refusal: "gpurepro:keep"},
		{cut: repro.Cut{Deleted: []string{"main.sh"}}, refusal: "gpurepro:keep"},
		{cut: edit("other.txt", "x\n"), refusal: "no shorter"},
		{cut: edit("data.bin", "\x01"), refusal: "not text"},
		{cut: edit("new.sh", ""), refusal: "not one of"},
		{cut: edit(repro.ManifestName, `run = "sh"`), refusal: "not one of"},
		{cut: repro.Cut{Deleted: []string{repro.ManifestName}}, refusal: "not one of"},
		{cut: repro.Cut{Deleted: []string{"other.txt", "other.txt"}}, refusal: "not one of"},
		{cut: repro.Cut{Lowered: repro.Values{"N": "9"}}, refusal: "only lower"},
		{cut: repro.Cut{Lowered: repro.Values{"MODE": "1"}}, refusal: "only lower"},
		{cut: repro.Cut{Lowered: repro.Values{"N": "0"}}, refusal: "bad parameter"},
		{cut: repro.Cut{Lowered: repro.Values{"LD_PRELOAD": "1"}}, refusal: "bad parameter"},
	} {
		err := settled(t, shrinkable, "wrong").Add(repro.Event{Shrink: &repro.ShrinkProgress{Best: &c.cut}})
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%q: want the refusal %q, got %v", c.cut, c.refusal, err)
		}
	}
}

func TestASearchMustMakeSense(t *testing.T) {
	best := &repro.Cut{Deleted: []string{"other.txt"}}
	unsettled := settled(t, shrinkable, "wrong")
	unsettled.Trials = unsettled.Trials[:1]
	for want, c := range map[string]struct {
		record *repro.Record
		events []repro.ShrinkProgress
	}{
		"before the verdict":    {record: unsettled, events: []repro.ShrinkProgress{{}}},
		"did not show the bug":  {record: settled(t, shrinkable, "right"), events: []repro.ShrinkProgress{{Best: best}}},
		"the search has ended":  {events: []repro.ShrinkProgress{{Done: true}, {Best: best}}},
		"count of candidates":   {events: []repro.ShrinkProgress{{Tried: 2}, {Tried: 1}}},
		"only the winner of a ": {events: []repro.ShrinkProgress{{Done: true, Confirmed: true}}},
	} {
		if c.record == nil {
			c.record = settled(t, shrinkable, "wrong")
		}
		var err error
		for _, p := range c.events {
			err = c.record.Add(repro.Event{Shrink: &p})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want a refusal with %q, got %v", want, err)
		}
	}
}

func TestVaryingFiguresNeedAControlThatRunsTheSameCheck(t *testing.T) {
	const control = "[[case]]\nname = 'bug'\nrole = 'bug'\n[[case]]\nname = 'control'\nrole = 'control'\n"
	for _, c := range []struct {
		cases, first, second string
		needsControl         bool
	}{
		{first: "wrong: 3", second: "wrong: 3"},
		{first: "==7== wrong at 0x7f01", second: "==8== wrong at 0x7fa2"},
		{first: "wrong: 3", second: "wrong: 4", needsControl: true},
		{first: "wrong: 3", second: "wrong: 4", cases: control},
		{first: "wrong: 3", second: "wrong: 4", cases: control + "symptom = { output = 'x' }", needsControl: true},
	} {
		record := settled(t, shrinkable+c.cases, c.first, c.second)
		record.Finish = &repro.Finish{State: repro.Finished}
		err := record.Repro.CheckShrinkable(record.Result())
		if (err != nil) != c.needsControl || errors.Is(err, repro.ErrNeedsControl) != c.needsControl {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}
