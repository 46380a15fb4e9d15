package main

import "testing"

func TestOnlyARunOfOnesOwnReproInstallsUnasked(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	type installs struct{ own, permalink, agent bool }
	for flag, want := range map[string]installs{
		"--verbose":             {own: true},
		"--install-packages":    {own: true, permalink: true, agent: true},
		"--no-install-packages": {},
	} {
		parsed, err := newParser().Parse([]string{"run", "target", flag})
		if err != nil {
			t.Fatal(err)
		}
		flags := parsed.Selected().Target.Interface().(runCommand).runnerFlags
		got := installs{
			own:       flags.optionsFor(target{}).InstallPackages,
			permalink: flags.optionsFor(target{permalink: true}).InstallPackages,
			agent:     flags.options("").InstallPackages,
		}
		if got != want {
			t.Errorf("with %s, got %+v", flag, got)
		}
	}
}
