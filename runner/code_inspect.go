package runner

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"gpurepro/internal/listing"
	"gpurepro/repro"
	"gpurepro/runner/internal/devicecode"
	"gpurepro/runner/internal/step"
)

// The step that gets generated code has these folders too.
const (
	judgedDir = "/judged"
	dumpsDir  = "/dumps"
)

func (k *codeKeeper) dumpRequest() devicecode.Request {
	request := devicecode.Request{
		Build: k.built.begin.Command, BuildTime: min(codeTime, k.job.Limits.AttemptTime) / 2,
		Judged: k.root + judgedDir, Rebuilt: k.root + workDir, Dumps: k.root + dumpsDir,
	}
	if c := k.cases[0]; c.Run != "" {
		request.Capability, request.ForcesJIT = k.seat.Machine.Capability, forcesJIT(c)
	}
	return request
}

// inspect dumps the build in a step of its own, and passes the listing to use before that step ends.
func (k *codeKeeper) inspect(ctx context.Context, use func(*repro.End, listing.Listing)) error {
	dump, sources := k.dumpRequest(), k.sourceFolder()
	locate := func(recorded string) string {
		name := strings.TrimPrefix(path.Clean(recorded), sources.Path+"/")
		if _, own := k.job.Repro.Files[name]; !own {
			return ""
		}
		return name
	}
	var found listing.Listing
	_, end, err := k.attempts.steps.execute(ctx, stepRequest{
		Begin: k.begin(), script: dump.Script(), private: true, collectFrom: dumpsDir,
		files: k.attempts.builds.files(&build{}), moreFolders: map[string]io.Reader{judgedDir: k.built.folder.Reader()},
		collect: func(_ int, end *repro.End, folder *bufio.Reader) (err error) {
			if end.Succeeded() {
				found, err = dump.Read(folder, locate, sources.Redact)
			}
			return err
		},
		onEnd: func(end *repro.End, _ step.Result) {
			if end.Succeeded() {
				use(end, found)
			}
		},
	})
	if err == nil && !end.Succeeded() {
		err = errors.New(cmp.Or(end.Stopped, "the step that reads it failed"))
	}
	return err
}
