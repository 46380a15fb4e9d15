package packages

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"gpurepro/runner/internal/sandbox"
)

const (
	systemPath = "/usr/local/bin:/usr/bin:/bin"
	// maxScriptOutput bounds what we keep of each stream of a script.
	maxScriptOutput = 256 << 10
)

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
	case j.diskIsFull(), report.Status != 0 && noRoom.MatchString(complaint): // a script may ignore a failed write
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
