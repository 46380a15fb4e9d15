package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"gpurepro/repro"
	"gpurepro/runner"
	"gpurepro/store"
)

type dataFlag struct {
	Data string `default:"data" placeholder:"DIR" help:"The server's folder."`
}

func (f dataFlag) database() string { return filepath.Join(f.Data, store.FileName) }

// needDatabase is for commands that must not make a new one in a mistyped folder.
func (f dataFlag) needDatabase() error {
	if !isFile(f.database()) {
		message := fmt.Sprintf("there is no database at %s; name the server's folder with --data", f.database())
		return &repro.Problem{Message: message}
	}
	return nil
}

// limitFlags bound a repro and its run. Their defaults are those of repro.DefaultLimits, and a test says so.
type limitFlags struct {
	MaxFiles       count    `group:"Limits" default:"128" help:"Files in a repro."`
	MaxBytes       size     `group:"Limits" default:"8MiB" help:"Size of a repro."`
	MaxCases       count    `group:"Limits" default:"16" help:"Cases in a repro."`
	MaxRepeat      count    `group:"Limits" default:"1000" help:"Attempts of one case."`
	MaxAttemptTime duration `group:"Limits" default:"10m" help:"Time for one attempt or build."`
	MaxRunTime     duration `group:"Limits" default:"20m" help:"Time for a whole run."`
	MaxInstallTime duration `group:"Limits" default:"30m" help:"Time to install a run's packages."`
	MaxLog         size     `group:"Limits" default:"16MiB" help:"Output stored for a run."`
	MaxSpans       count    `group:"Limits" default:"1000000" help:"Timeline events stored for a run."`
	MaxSnapshots   count    `group:"Limits" default:"20000" help:"Snapshots of /proc stored for a run."`
}

func (f limitFlags) limits() repro.Limits {
	return repro.Limits{
		Files: int(f.MaxFiles), Bytes: repro.Size(f.MaxBytes), Cases: int(f.MaxCases), Repeat: int(f.MaxRepeat),
		AttemptTime: time.Duration(f.MaxAttemptTime), RunTime: time.Duration(f.MaxRunTime),
		InstallTime: time.Duration(f.MaxInstallTime),
		Log:         repro.Size(f.MaxLog), Spans: int(f.MaxSpans), Snapshots: int(f.MaxSnapshots),
	}
}

// runnerFlags say which folders, GPUs and resources of this machine a run may use.
type runnerFlags struct {
	Expose []string `group:"Sandbox" placeholder:"DIR" help:"Show one more folder read-only, such as a Python venv."`
	GPUs   []int    `group:"Sandbox" name:"gpus" placeholder:"INDEX" help:"Use only these GPUs, by doctor's numbers."`

	MaxMemory size `group:"Sandbox" placeholder:"SIZE" help:"Resident memory per command (default: half the RAM)."`

	MaxProcesses count `group:"Sandbox" default:"1024" help:"Processes and threads for one command."`
	MaxScratch   size  `group:"Sandbox" default:"4GiB" help:"Files that one command may write."`

	InstallPackages *bool `group:"Packages" negatable:"" help:"${install_packages}"`
	MaxPackages     size  `group:"Packages" default:"20GiB" help:"Installed packages and their downloads."`
}

var runnerFlagTexts = kong.Vars{
	"install_packages": "Let repros install from conda-forge and PyPI. Any package in your own mirrors and indexes " +
		"becomes readable to them. On by default only for a repro that you run here, unless it is a permalink.",
}

func (f runnerFlags) options(stateDir string) runner.Options {
	return runner.Options{
		StateDir: stateDir, Expose: f.Expose, GPUs: f.GPUs,
		Memory: repro.Size(f.MaxMemory), Processes: int(f.MaxProcesses), Scratch: repro.Size(f.MaxScratch),
		InstallPackages: f.InstallPackages != nil && *f.InstallPackages, Packages: repro.Size(f.MaxPackages),
	}
}

// optionsFor is for a command that runs a target here. Naming a repro of one's own is consent to install its packages.
func (f runnerFlags) optionsFor(t target) runner.Options {
	options := f.options(cacheDir())
	if f.InstallPackages == nil {
		options.InstallPackages = !t.permalink
	}
	options.OnInstallFailure = func(message string) {
		for line := range strings.Lines(message) {
			fmt.Fprintln(os.Stderr, " ", printable(strings.TrimSpace(line)))
		}
	}
	return options
}

// These types are the values of limits, and refuse one that is not above zero.
type (
	count    int
	size     repro.Size
	duration time.Duration
)

func (c *count) Decode(from *kong.DecodeContext) error {
	return decodeLimit(from, c, strconv.Atoi, "a whole number")
}

func (s *size) Decode(from *kong.DecodeContext) error {
	return decodeLimit(from, s, repro.ParseSize, "a size, such as 16MiB,")
}

func (d *duration) Decode(from *kong.DecodeContext) error {
	return decodeLimit(from, d, time.ParseDuration, "a time, such as 90s,")
}

func decodeLimit[T, P ~int | ~int64](
	from *kong.DecodeContext, into *T, parse func(string) (P, error), kind string,
) error {
	var text string
	if err := from.Scan.PopValueInto("limit", &text); err != nil {
		return err
	}
	value, err := parse(text)
	if err != nil || value <= 0 {
		return fmt.Errorf("must be %s above zero, not %q", kind, text)
	}
	*into = T(value)
	return nil
}
