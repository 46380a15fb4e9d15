package repro_test

import (
	"errors"
	"strings"
	"testing"

	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

func TestABadPatternForArtifactsIsRefusedWithItsLine(t *testing.T) {
	for pattern, want := range map[string]string{
		"/tmp/*": "outside", "a/../../b": "outside", "~/.triton/**": "outside", "[a": "no pattern", "": "no pattern",
		"dump/": `write "dump/**"`, strings.Repeat("{a,b}", 4): "braces",
	} {
		_, err := repro.Load(reprotest.Files(repro.ManifestName, "run = 'x'\nartifacts = ['"+pattern+"']"))
		if problem, ok := errors.AsType[*repro.Problem](err); !ok || problem.Line != 2 ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", pattern, err)
		}
	}
}
