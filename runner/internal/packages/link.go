package packages

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"gpurepro/runner/internal/sandbox"
)

var (
	//go:embed scripts/link.sh
	linkScript string
	//go:embed scripts/python.sh
	pythonScript string
)

const (
	systemPath = "/usr/local/bin:/usr/bin:/bin"
	// rarelyImported matches the modules that are not worth compiling ahead. They still work, a little more slowly.
	rarelyImported = `/(tests|idlelib|lib2to3|turtledemo|tkinter|pydoc_data|site-packages/pip|python[\d.]+/test)/`
	// maxScriptOutput bounds what we keep of each stream of a script.
	maxScriptOutput = 256 << 10
)

// inputs holds micromamba and its list of packages, and nothing that names a mirror.
func (j *job) inputs() sandbox.Mount {
	return sandbox.Mount{From: filepath.Join(j.scratch, "inputs"), To: "/install"}
}

// link installs the downloaded conda packages at the prefix.
func (j *job) link(ctx context.Context, prefix sandbox.Mount, solution []condaPackage) error {
	j.log.say("Linking %s", count(len(solution)))
	downloads := sandbox.Mount{From: filepath.Join(j.config.Folder, downloadsKind), To: "/" + downloadsKind}
	inputs := j.inputs().From
	err := errors.Join(
		os.MkdirAll(filepath.Join(inputs, "packages"), 0o755),
		writeLines(filepath.Join(inputs, "explicit.txt"), explicitList(solution, condaPackage.neutralURL)),
		copyProgram(j.micromamba, filepath.Join(inputs, "micromamba")),
		os.MkdirAll(downloads.From, 0o755), os.Chmod(downloads.From, 0o755),
		os.Mkdir(prefix.From, 0o755), j.box.MakeWritable(prefix.From),
	)
	for _, p := range solution {
		unpacked := filepath.Join(j.box.Where(downloads), filepath.Base(p.entryName()), unpackedFolder)
		err = cmp.Or(err, os.Symlink(unpacked, filepath.Join(inputs, "packages", p.stem())))
	}
	if err = cmp.Or(err, makeReadable(inputs)); err != nil {
		return err
	}
	prefix.Writable = true
	_, err = j.runScript(ctx, linkScript, nil, prefix, downloads)
	return err
}

// finishPython adds the wheels, and compiles every module.
func (j *job) finishPython(ctx context.Context, prefix sandbox.Mount, solution []condaPackage, w wheels) error {
	python, ok := pythonOf(solution)
	if !ok {
		return nil
	}
	j.log.say("Compiling Python modules")
	var mounts []sandbox.Mount
	unpacked := ""
	if w.folder != "" {
		mounts = []sandbox.Mount{{From: w.folder, To: "/wheels"}}
		unpacked = j.box.Where(mounts[0])
	}
	env := []string{
		"WHEELS=" + unpacked, "REPLACED=" + strings.Join(w.replaced, " "),
		"PYTHON_MINOR=" + minorOf(python.Version), "RARELY_IMPORTED=" + rarelyImported,
	}
	prefix.Writable = true
	_, err := j.runScript(ctx, pythonScript, env, prefix, mounts...)
	return err
}

// runScript runs one of our scripts in the sandbox, with nothing of the owner's environment, and returns its output.
func (j *job) runScript(
	ctx context.Context, script string, env []string, prefix sandbox.Mount, more ...sandbox.Mount,
) (string, error) {
	root := j.box.NewRoot()
	home, temporary := root+"/home/"+sandbox.User, root+"/tmp"
	process, err := j.box.Start(ctx, sandbox.Command{
		Root: root, Script: script, Dir: temporary, Empty: []string{home, temporary},
		Env: append(env, "PATH="+systemPath, "HOME="+home, "TMPDIR="+temporary, "LANG=C.UTF-8", "NO_COLOR=1",
			"ENV_PREFIX="+j.box.Where(prefix), "INPUTS="+j.box.Where(j.inputs())),
		Mounts: append(more, prefix, j.inputs()),
	})
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, process.Stop)()
	var stdout, stderr tailBuffer
	report, err := process.Wait(&stdout, &stderr, nil)
	complaint := string(stderr)
	switch err := cmp.Or(ctx.Err(), err); {
	case err != nil:
		return "", err
	case report.ScratchFull:
		return "", &Error{Kind: Failed, Reason: "a package's script filled the sandbox's scratch space"}
	case noRoom.MatchString(complaint), j.diskIsFull(): // a script may have ignored a failed write
		return "", &Error{Kind: DiskFull, Detail: complaint}
	case report.Status != 0:
		lastLine := complaint[strings.LastIndexByte(strings.TrimSpace(complaint), '\n')+1:]
		return "", &Error{Kind: Failed, Reason: shorten(withoutPlaces(lastLine)), Detail: complaint}
	}
	return string(stdout), nil
}

// A tailBuffer keeps the end of what is written to it.
type tailBuffer []byte

func (b *tailBuffer) Write(text []byte) (int, error) {
	*b = append(*b, text...)
	if len(*b) > 2*maxScriptOutput {
		*b = bytes.Clone((*b)[len(*b)-maxScriptOutput:])
	}
	return len(text), nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
