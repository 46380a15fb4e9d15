package packages

import (
	"context"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gpurepro/internal/pkgspec"
)

const (
	oldestUV        = "0.8"
	uvCache         = "tools/uv-cache"
	uvTool          = "tools/uv"
	uvAndPythonTool = "tools/uv-and-python"
)

// A uv asks a Python for the machine's platform. That is the machine's own Python, or one that came with uv, and
// never an environment's, which would run the .pth files of its packages.
type uv struct {
	program string
	python  string
	site    string // where uv puts that Python's packages, relative to a prefix
	cache   string
}

// prepareUV finds uv and a Python for it, and gets them through micromamba if the machine lacks them.
func (j *job) prepareUV(ctx context.Context) error {
	if j.uv != nil {
		return nil
	}
	u := &uv{program: findProgram("uv")}
	hasPython := u.usePython(ctx, "/usr/bin/python3") || u.usePython(ctx, findProgram("python3"))
	if !hasPython || pkgspec.Compare(versionOf(ctx, u.program), oldestUV) < 0 {
		name, specs := uvTool, []string{"uv>=" + oldestUV}
		if !hasPython {
			name, specs = uvAndPythonTool, append(specs, "python="+pythons[0])
		}
		bin, err := j.getTool(ctx, name, specs)
		if err != nil {
			return err
		}
		u.program = filepath.Join(bin, "uv")
		if !hasPython && !u.usePython(ctx, filepath.Join(bin, "python3")) {
			return &Error{Kind: MissingTool, Reason: "uv needs a Python, and none runs here"}
		}
	}
	var err error
	u.cache, err = j.toolCache(ctx, uvCache)
	j.uv = u
	return err
}

func (u *uv) usePython(ctx context.Context, program string) bool {
	const question = "import sys; print('%d.%d' % sys.version_info[:2], sys.executable)"
	stdout, _, err := hostCommand{args: []string{program, "-I", "-S", "-c", question}}.run(ctx)
	version, executable, _ := strings.Cut(strings.TrimSpace(string(stdout)), " ")
	u.python, u.site = executable, "lib/python"+version+"/site-packages"
	return err == nil && pkgspec.Compare(version, "3.8") >= 0
}

// getTool installs programs of our own choosing on the host, and returns their folder. No repro has a say in them.
func (j *job) getTool(ctx context.Context, name string, specs []string) (string, error) {
	entry, err := j.cache.Obtain(ctx, name, nil, func(folder string) error {
		j.log.say("Getting uv")
		return j.withJob(ctx, folder, func(ctx context.Context, own *job) error {
			if err := own.prepareConda(ctx); err != nil {
				return err
			}
			prefix := filepath.Join(folder, prefixFolder)
			create := []string{"create", "--no-pyc", "--no-always-softlink", "--prefix", prefix}
			_, err := own.mamba(ctx, create, fromChannel, specs)
			return err
		})
	})
	if Is(err, Unsolvable) {
		return "", &Error{Kind: MissingTool, Reason: "uv is neither on the PATH nor in the conda channel"}
	}
	if err != nil {
		return "", err
	}
	j.hold(entry)
	return filepath.Join(entry.Path, prefixFolder, "bin"), nil
}

// pip runs a subcommand of uv pip for a version of Python. It takes only wheels, so nothing is ever built.
func (u *uv) pip(ctx context.Context, python string, progress io.Writer, args ...string) ([]byte, error) {
	fixed := []string{
		"--only-binary", ":all:", "--python", u.python, "--python-version", python, "--no-python-downloads",
		"--cache-dir", u.cache, "--color", "never",
	}
	stdout, stderr, err := hostCommand{
		args:   slices.Concat([]string{u.program, "pip", args[0]}, fixed, args[1:]),
		env:    []string{"UV_NO_WRAP=1"},
		stderr: progress,
	}.run(ctx)
	if err != nil && !Is(err, MissingTool) {
		return nil, uvError(stderr)
	}
	return stdout, err
}

// indexFailed matches uv's hints that it ruled a package out only because it could not fetch it.
var indexFailed = regexp.MustCompile(`not be queried|returned a 40[13]|network was disabled|invalid package format`)

func uvError(message string) *Error {
	_, reason, unsolved := strings.Cut(message, "No solution found when resolving dependencies")
	if !unsolved || indexFailed.MatchString(message) {
		return downloadError(message)
	}
	reason, _, _ = strings.Cut(reason, "hint:")
	return unsolvable(strings.TrimLeft(strings.Replace(reason, "cause:", "", 1), ":"))
}
