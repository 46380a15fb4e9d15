package packages

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"gpurepro/internal/pkgspec"
)

const getMicromamba = "get version 2 or later as mamba.readthedocs.io describes, and put it on the PATH"

// Tools are the versions of what installs packages.
type Tools struct {
	Micromamba string
	UV         string // empty if it is not there yet; the first pip install then gets it through micromamba
}

var toolVersion = regexp.MustCompile(`\d+(\.\d+)+`)

// Check says whether packages can be installed, and if not, how to get the tools. It uses no network.
func (in *Installer) Check(ctx context.Context) (Tools, error) {
	micromamba, err := findMicromamba()
	if err != nil {
		return Tools{}, err
	}
	tools := Tools{Micromamba: versionOf(ctx, micromamba)}
	if pkgspec.Compare(tools.Micromamba, "2") < 0 {
		return tools, &Error{Kind: MissingTool, Reason: "micromamba is too old or does not run; " + getMicromamba}
	}
	tools.UV = versionOf(ctx, findProgram("uv"))
	for _, name := range []string{uvTool, uvAndPythonTool} {
		if entry := in.cache.Get(name); entry != nil {
			if pkgspec.Compare(tools.UV, oldestUV) < 0 {
				tools.UV = versionOf(ctx, filepath.Join(entry.Path, prefixFolder, "bin", "uv"))
			}
			entry.Close()
		}
	}
	if pkgspec.Compare(tools.UV, oldestUV) < 0 {
		tools.UV = ""
	}
	return tools, ctx.Err()
}

func findMicromamba() (string, error) {
	if path := findProgram("micromamba"); path != "" {
		return path, nil
	}
	return "", &Error{Kind: MissingTool, Reason: "micromamba is not installed; " + getMicromamba}
}

// findProgram also looks where the tools' own installers put them, which a service's PATH lacks.
func findProgram(name string) string {
	for _, candidate := range []string{name, filepath.Join(os.Getenv("HOME"), ".local", "bin", name)} {
		if path, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// versionOf is empty if the program does not run.
func versionOf(ctx context.Context, program string) string {
	stdout, _, _ := hostCommand{args: []string{program, "--version"}}.run(ctx)
	return string(toolVersion.Find(stdout))
}

// A hostCommand runs a tool outside the sandbox, with the owner's settings and network.
type hostCommand struct {
	args   []string
	env    []string  // added to the owner's
	stderr io.Writer // if set, it gets a copy
}

func (c hostCommand) run(ctx context.Context) (stdout []byte, stderr string, err error) {
	var complaints strings.Builder
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Dir = "/" // so that no project's settings are found
	cmd.Env = append(append(os.Environ(), "NO_COLOR=1"), c.env...)
	cmd.Stdout, cmd.Stderr = &output, &complaints
	if c.stderr != nil {
		cmd.Stderr = io.MultiWriter(&complaints, c.stderr)
	}
	// With a session of its own, a tool cannot ask for a password on the owner's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	err = cmd.Run()
	if err != nil && cmd.Process == nil {
		err = &Error{Kind: MissingTool, Reason: filepath.Base(c.args[0]) + " does not run", Detail: err.Error()}
	}
	return output.Bytes(), complaints.String(), err
}
