package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

// byHand runs a shell command with no gpurepro.
func byHand(folder, script string, env ...string) (took time.Duration, output []byte, err error) {
	shell := exec.Command("sh", "-c", script)
	shell.Dir, shell.Env = folder, append(os.Environ(), env...)
	took = testbed.Time(func() { output, err = shell.CombinedOutput() })
	return took, output, err
}

// timeByHand is for a command that must succeed, since one that failed early would be no baseline.
func timeByHand(t testing.TB, folder, script string, env ...string) time.Duration {
	t.Helper()
	took, output, err := byHand(folder, script, env...)
	if err != nil {
		t.Fatalf("by hand, %s: %v\n%s", script, err, output)
	}
	return took
}

// buildByHand builds the cases as a reader would, into folders that all their runs then share. The
// returned function times running them all, and checks that those which a run found clean succeed.
func buildByHand(t testing.TB, r *repro.Repro) func(testbed.Run) time.Duration {
	values := check(r.Resolve(nil))
	environment := func(c repro.Case) (env []string) {
		variables := maps.Clone(values)
		maps.Copy(variables, c.Env)
		for name, value := range variables {
			env = append(env, name+"="+value)
		}
		return env
	}
	folders := map[string]string{}
	for _, c := range r.Cases {
		if folders[c.Build] != "" {
			continue
		}
		folders[c.Build] = t.TempDir()
		for name, content := range r.Sources() {
			check(0, os.WriteFile(filepath.Join(folders[c.Build], name), content, 0o644))
		}
		timeByHand(t, folders[c.Build], c.Build, environment(c)...)
	}
	return func(run testbed.Run) (total time.Duration) {
		for i, c := range r.Cases {
			for range c.Repeat {
				took, output, err := byHand(folders[c.Build], c.Run, environment(c)...)
				total += took
				if err != nil && run.Cases[i].Outcome == repro.Clean {
					t.Fatalf("%s is clean in a run, but by hand: %v\n%s", c.Name, err, output)
				}
			}
		}
		return total
	}
}
