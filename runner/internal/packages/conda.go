package packages

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gpurepro/repro"
)

const indexCache = "tools/micromamba-cache"

// fromChannel names the one channel. The owner's settings say where that is.
var fromChannel = []string{"--channel", "conda-forge", "--override-channels"}

// A condaPackage is micromamba's record of one build.
type condaPackage struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Build   string `json:"build"`
	File    string `json:"fn"`
	Subdir  string `json:"subdir"`
	URL     string `json:"url"`
	SHA256  string `json:"sha256"`
	MD5     string `json:"md5"`
	Size    int64  `json:"size"`
}

func (p condaPackage) pin() repro.Pin {
	return repro.Pin{Name: p.Name, Version: p.Version, Build: p.Build, SHA256: p.SHA256}
}

func condaPins(solution []condaPackage) (pins []repro.Pin) {
	for _, p := range solution {
		pins = append(pins, p.pin())
	}
	return sortedPins(pins)
}

func exactSpec(pin repro.Pin) string {
	return strings.TrimSuffix(pin.Name+"=="+pin.Version+"="+pin.Build, "=")
}

// A mambaAnswer is the part of micromamba's JSON that we read.
type mambaAnswer struct {
	Actions struct {
		Link []condaPackage `json:"LINK"`
	} `json:"actions"`
	Result struct {
		Packages []condaPackage `json:"pkgs"`
	} `json:"result"`
	Caches   []string `json:"pkgs_dirs"`
	Problems []string `json:"solver_problems"`
	Log      []struct {
		Level   string `json:"level"`
		Message string `json:"message"`
	} `json:"log_history"`
}

// staging is where micromamba downloads to. Nobody else uses it, so a cut download harms nobody.
func (j *job) staging() string { return filepath.Join(j.scratch, "staging") }

// emptyPrefix is the environment that micromamba solves for. It stays empty.
func (j *job) emptyPrefix() string { return filepath.Join(j.scratch, "empty") }

// prepareConda gives micromamba the shared cache of indexes, and the pins. A pin bounds a package that the solve
// needs anyway, and adds none.
func (j *job) prepareConda(ctx context.Context) error {
	indexes, err := j.toolCache(ctx, indexCache)
	if err != nil {
		return err
	}
	if err := os.Mkdir(j.staging(), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(indexes, filepath.Join(j.staging(), "cache")); err != nil {
		return err
	}
	var pinned []string
	for _, pin := range j.pins.Conda {
		pinned = append(pinned, exactSpec(pin))
	}
	if err := writeLines(filepath.Join(j.emptyPrefix(), "conda-meta", "pinned"), pinned); err != nil {
		return err
	}
	return writeLines(filepath.Join(j.emptyPrefix(), "conda-meta", "history"), nil)
}

func (j *job) solve(ctx context.Context, specs []string) ([]condaPackage, error) {
	answer, err := j.mamba(ctx, []string{"install", "--dry-run", "--prefix", j.emptyPrefix()}, fromChannel, specs)
	if err != nil {
		return nil, err
	}
	// Names from an index become paths and arguments.
	return answer.Actions.Link, repro.Lock{Conda: condaPins(answer.Actions.Link)}.Check()
}

// passingFault matches the failures that another try can cure or explain. micromamba can read an index while
// another install is writing it, and a lock of our own would make every solve wait for other installs' downloads. It
// also sometimes crashes without a word when a download fails.
var passingFault = regexp.MustCompile(`json\.exception\.parse_error|^\s*$`)

// mamba runs micromamba on the host.
func (j *job) mamba(ctx context.Context, args ...[]string) (mambaAnswer, error) {
	const maxTries = 3
	for try := 1; ; try++ {
		answer, err := j.mambaOnce(ctx, args...)
		failure, explained := errors.AsType[*Error](err)
		if try == maxTries || ctx.Err() != nil || !explained || !passingFault.MatchString(failure.Detail) {
			return answer, err
		}
	}
}

func (j *job) mambaOnce(ctx context.Context, args ...[]string) (mambaAnswer, error) {
	stdout, stderr, err := hostCommand{
		args: slices.Concat([]string{j.micromamba}, slices.Concat(args...), []string{"--json", "--yes"}),
		env:  []string{"CONDA_PKGS_DIRS=" + j.staging(), "MAMBA_REGISTER_ENVS=false"},
	}.run(ctx)
	var answer mambaAnswer
	unreadable := json.Unmarshal(stdout, &answer)
	switch {
	case err == nil:
		return answer, unreadable
	case Is(err, MissingTool):
		return answer, err
	}
	message := stderr
	for _, entry := range answer.Log {
		message += entry.Level + " " + entry.Message + "\n"
	}
	return answer, mambaError(message, answer.Problems)
}

func mambaError(message string, problems []string) *Error {
	// micromamba goes on with half of a channel, and then blames the packages. Its retries are the only sign.
	indexFailed := strings.Contains(message, "not loaded") || strings.Contains(message, "Retrying in")
	_, reason, unsolved := strings.Cut(message, "Could not solve for environment specs")
	if indexFailed || !unsolved && len(problems) == 0 {
		return downloadError(message)
	}
	reason, _, _ = strings.Cut(reason, "\ncritical ")
	reason = strings.Replace(reason, "The following packages are incompatible", "", 1)
	reason = strings.Replace(reason, "The following package could not be installed", "", 1)
	// The full explanation is a tree, which can run to pages.
	if tooLong := strings.Count(reason, "\n") > 8; len(problems) > 0 && (tooLong || !unsolved) {
		reason = strings.Join(slices.Compact(problems), "; ")
	}
	return unsolvable(reason)
}

func writeLines(path string, lines []string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	return os.WriteFile(path, []byte(text.String()), 0o644)
}
