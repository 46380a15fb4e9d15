package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"gpurepro/internal/propose"
	"gpurepro/internal/worktree"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/runner/client"
)

// A target is what a command line names, with its parameters resolved.
type target struct {
	*repro.Repro
	given     repro.Values // the values that --set or the permalink gave
	values    repro.Values // those, with the defaults for the rest
	locks     []repro.Lock // those of the permalink's report
	reportID  string       // that of the permalink
	preset    string       // its name, if it was named as one
	foreign   bool         // someone else's code, from a permalink
	permalink bool         // it was named by one, even if it is a preset
	proposed  bool         // it came with no manifest
	unused    string       // a manifest beside a file that was named alone
	notes     []string     // what became of its files

	repository *worktree.Repository // one that a folder may refer to, if set before loading
	visit      *worktree.Visit      // the folder beside that repository, unless it is a bundle of someone else's
}

// loadTarget reads a preset, folder, file or permalink. Each setting is NAME=VALUE.
func loadTarget(ctx context.Context, name string, settings []string, limits repro.Limits) (target, error) {
	return target{}.load(ctx, name, settings, limits)
}

func (t target) load(ctx context.Context, name string, settings []string, limits repro.Limits) (target, error) {
	t.given = repro.Values{}
	files, err := t.read(ctx, name, limits)
	// These come first, since a file that was kept or left out may be the cause of a refusal.
	for _, note := range t.notes {
		fmt.Fprintln(os.Stderr, printable(note))
	}
	if err != nil {
		return t, err
	}
	if _, ok := files[repro.ManifestName]; !ok {
		manifest, err := propose.Manifest(files)
		if err != nil {
			return t, err
		}
		files[repro.ManifestName], t.proposed = manifest, true
		if beside := filepath.Join(filepath.Dir(name), repro.ManifestName); isFile(name) && isFile(beside) {
			t.unused = beside
		}
	}
	t.Repro, err = limits.Admit(files)
	if err != nil {
		return t, err
	}
	if _, ours := presets.WithHash(t.Hash); ours {
		t.foreign = false
	}
	if t.permalink && t.HasPackages() {
		t.locks, err = client.FetchLocks(ctx, name)
		if err != nil {
			return t, exitError{status: exitNothingLearned, cause: fmt.Errorf("getting the report's lock: %w", err)}
		}
	}
	for _, setting := range settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return t, &repro.Problem{Key: "--set " + setting, Message: "write it as NAME=VALUE"}
		}
		t.given[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	t.values, err = t.Resolve(t.given)
	return t, err
}

// read returns the files that the name stands for, and notes in the target where they came from.
func (t *target) read(ctx context.Context, name string, limits repro.Limits) (repro.Files, error) {
	if strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://") {
		files, values, err := client.Fetch(ctx, name)
		if err != nil {
			return nil, exitError{status: exitNothingLearned, cause: err}
		}
		maps.Copy(t.given, values)
		t.foreign, t.permalink = true, true
		t.reportID, err = client.ReportID(name)
		return files, err
	}

	// A folder with a preset's name wins over the preset, since it is likely the user's edited copy.
	preset, noPreset := presets.Named(name)
	if noPreset == nil && !isFile(filepath.Join(name, repro.ManifestName)) {
		t.preset = name
		return preset.Files, nil
	}
	if _, err := os.Stat(name); err != nil && !strings.ContainsAny(name, "./") {
		return nil, noPreset
	}
	files, err := t.readPath(name, limits)
	return files, asProblem(err)
}

func (t target) showProposal() {
	manifest := t.Files[repro.ManifestName]
	if t.unused != "" {
		fmt.Fprintf(os.Stderr, "A file stands alone. To use %s, name that or its folder. This one is used:\n\n%s\n",
			t.unused, manifest)
	} else if t.proposed {
		fmt.Fprintf(os.Stderr, "There is no %s, so this one is used:\n\n%s\n", repro.ManifestName, manifest)
	}
	for _, warning := range propose.Warnings(t.Repro) {
		fmt.Fprintln(os.Stderr, "Warning:", printable(warning))
	}
}
