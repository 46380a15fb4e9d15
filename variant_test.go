package main

import (
	"io"
	"strings"
	"testing"

	"gpurepro/repro"
	"gpurepro/repro/presets"
)

const comparedCases = `run = 'true'
symptom.metrics = [{ pattern = 'ms=(.+)', above = 2, relative_to = 'old' }]
case = [
  { name = 'slow', repeat = 9 },
  { name = 'crash', symptom = { crash = true } },
  { name = 'old', role = 'control' },
  { name = 'cpu', role = 'control', symptom = { differs = { pattern = '(.+)', from = 'fix' } } },
  { name = 'fix', role = 'workaround' },
]`

func TestAVariantKeepsWhatItsVerdictNeeds(t *testing.T) {
	const withDefault = "run = 'true'\nsymptom.exit = 1\ncase = [{ name = 'a', role = 'control' }, " +
		"{ name = 'b', role = 'control' }]"
	for _, test := range []struct{ manifest, named, want, note string }{
		{manifest: comparedCases, named: "slow", want: "slow old"},
		{manifest: comparedCases, named: "crash", want: "crash"},
		{manifest: comparedCases, named: "fix crash crash", want: "crash fix"},
		{manifest: comparedCases, named: "crash cpu", want: "crash cpu fix"},
		{manifest: comparedCases, named: "fix", want: "slow crash old fix", note: "also runs slow and crash"},
		{manifest: withDefault, named: "default", want: "default"},
		{manifest: withDefault, named: "b", want: "default b", note: "also runs default"},
	} {
		original, err := repro.Load(repro.Files{repro.ManifestName: []byte(test.manifest)})
		if err != nil {
			t.Fatal(err)
		}
		var notes strings.Builder
		flags := variantFlags{Repeat: 4, Case: strings.Fields(test.named)}
		got, err := flags.variant(original, repro.DefaultLimits(), &notes)
		if err != nil {
			t.Fatalf("--case %s: %v", test.named, err)
		}
		if names := strings.Join(caseNames(got.Cases), " "); names != test.want || got.Hash == original.Hash ||
			!strings.Contains(notes.String(), test.note) {
			t.Errorf("--case %s runs %s, and says %q", test.named, names, &notes)
		}
		for _, c := range got.Cases {
			if c.Repeat != 4 || len(c.Symptoms) == 0 {
				t.Errorf("--case %s made %+v", test.named, c)
			}
		}
	}
}

func TestAPresetStaysOneUntilAFlagChangesIt(t *testing.T) {
	preset, err := presets.Named("opencl-init")
	if err != nil {
		t.Fatal(err)
	}
	same, err := variantFlags{Repeat: 1, Case: []string{"no-call"}}.variant(preset.Repro, repro.DefaultLimits(), io.Discard)
	if err != nil || same != preset.Repro {
		t.Errorf("flags that change nothing gave %v and %v", same, err)
	}
	var notes strings.Builder
	changed, err := variantFlags{Case: []string{"one-call"}}.variant(preset.Repro, repro.DefaultLimits(), &notes)
	if err != nil {
		t.Fatal(err)
	}
	_, stillPreset := presets.WithHash(changed.Hash)
	if stillPreset || changed.Title != preset.Title+" (only one-call)" || !strings.Contains(notes.String(), "no longer") {
		t.Errorf("the variant is called %q, with the note %q", changed.Title, &notes)
	}
}
