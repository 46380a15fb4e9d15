package main

import (
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"gpurepro/repro"
)

func TestTheFlagsDefaultToTheDefaultLimits(t *testing.T) {
	var flags struct{ limitFlags }
	if _, err := kong.Must(&flags).Parse(nil); err != nil || flags.limits() != repro.DefaultLimits() {
		t.Errorf("got %+v, %v", flags.limits(), err)
	}
}

func TestTheManualGivesEveryLimitsFlagAndDefault(t *testing.T) {
	manual, err := os.ReadFile("docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, subcommand := range newParser().Model.Children {
		for _, flag := range subcommand.Flags {
			isLimit := flag.Group != nil && (flag.Group.Key == "Limits" || strings.HasPrefix(flag.Name, "max-"))
			if row := "| `--" + flag.Name + "` | " + flag.Default; isLimit && !strings.Contains(string(manual), row) {
				t.Errorf("docs/limits.md has no row with %s", row)
			}
		}
	}
}

func TestAnEmptyVariableMeansTheDefault(t *testing.T) {
	for _, name := range []string{"MAX_FILES", "MAX_BYTES", "MAX_RUN_TIME", "MAX_MEMORY", "LOCAL_AGENT", "LOG_LEVEL"} {
		t.Setenv("GPUREPRO_"+name, "")
	}
	t.Setenv("GPUREPRO_MAX_CASES", "3")
	dropEmptyVariables()
	parser := newParser()
	if _, err := parser.Parse([]string{"serve"}); err != nil {
		t.Fatal(err)
	}
	want := repro.DefaultLimits()
	want.Cases = 3
	if got := parser.Model.Target.Interface().(commands).Serve.limits(); got != want {
		t.Errorf("got %+v", got)
	}
}
