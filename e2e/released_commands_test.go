package e2e

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func TestCommandLinesAndServersOfDifferentReleasesWorkTogether(t *testing.T) {
	eachMixedPair(t, func(t *testing.T, server *testbed.Server, client string) {
		startAgentWith(t, server, server.Args[0])
		submit := func(args ...string) invocation {
			words := []string{"submit", "--server", server.URL, "--token", server.Token}
			return succeed(t, client, append(words, args...)...)
		}
		submit(everyKeyFolder(t), "--expect", "reproduced")

		// The permalink gives this verdict only if the parameter's value travels with it.
		link := strings.TrimSpace(submit(folderOf(t, repro.ManifestName, statusManifest), "--set", "status=0").stdout)
		saved := filepath.Join(t.TempDir(), "result.json")
		succeed(t, client, "run", link, "--expect", "not-reproduced", "--out", saved)
		if client != testbed.Binary(t) { // a release need not read a later one's results
			submit(saved, "--expect", "not-reproduced")
		}

		var report testbed.Report
		orFail(t, json.Unmarshal([]byte(submit("fork-blas", "--json").stdout), &report))
		if stored := server.Report(report.ID); stored.Preset != "fork-blas" || report.ManageToken == "" {
			t.Errorf("submit printed %+v, and the server has %+v", report, stored)
		}
	})
}

func TestEveryReleasedCommandAndFlagStillExists(t *testing.T) {
	testbed.EachRelease(t, func(t *testing.T, release testbed.Release) {
		program := release.Binary(t)
		_, listing, _ := strings.Cut(succeed(t, program, "--help").stdout, "\nCommands:")
		commands := helpCommand.FindAllStringSubmatch(listing, -1)
		if len(commands) == 0 {
			t.Fatal("the release's help lists no commands")
		}
		for _, found := range commands {
			name := found[1]
			today := optionsOf(t, testbed.Binary(t), name)
			for _, option := range optionsOf(t, program, name) {
				if !slices.Contains(today, option) {
					t.Errorf("gpurepro %s has lost %s", name, option)
				}
			}
		}
	})
}

var (
	helpCommand  = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*)`)
	helpFlag     = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?--(\[no-\])?([a-z-]+)`)
	helpVariable = regexp.MustCompile(`\$GPUREPRO_\w+`)
)

// optionsOf lists the flags and environment variables in a command's help.
func optionsOf(t *testing.T, program, name string) []string {
	t.Helper()
	help := succeed(t, program, name, "--help").stdout
	options := helpVariable.FindAllString(help, -1)
	for _, found := range helpFlag.FindAllStringSubmatch(help, -1) {
		short, negation, long := found[1], found[2], found[3]
		options = append(options, "--"+long)
		if short != "" {
			options = append(options, short)
		}
		if negation != "" {
			options = append(options, "--no-"+long)
		}
	}
	if !slices.Contains(options, "--help") {
		t.Fatalf("no flags were recognised in:\n%s", help)
	}
	return options
}
