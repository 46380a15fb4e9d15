package runner

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"gpurepro/internal/suspects"
	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/runner/internal/cache"
	"gpurepro/runner/internal/dirstream"
)

// A build is the folder that a case's attempts start from.
type build struct {
	step   int // 0 when nothing was built
	failed bool
	folder *cache.Entry // nil for the sources as they are
}

func (x *run) build(ctx context.Context, c repro.Case, suspect suspects.Suspect, attempt int) (*build, error) {
	if c.Build == "" || x.prebuilt != nil {
		return &build{folder: x.prebuilt}, nil
	}
	begin := repro.Begin{Purpose: repro.Purpose{Case: c.Name}, Build: true, Command: c.Build, Env: variables(x.Values).with(c.Env)}
	if suspect.Rebuilds() || c.JudgesBuild() {
		begin.Suspect, begin.Env = suspect.Name, suspect.Apply(begin.Env)
	}
	if c.JudgesBuild() {
		begin.Attempt = attempt
		built, err := x.compile(ctx, begin, "")
		if x.latest[c.Name] != nil {
			x.latest[c.Name].folder.Close()
		}
		x.latest[c.Name] = built
		return built, err
	}

	key := x.buildKey(begin)
	var err error
	if x.shared[key] == nil {
		x.shared[key], err = x.compileOrReuse(ctx, begin, key)
	}
	x.latest[c.Name] = x.shared[key]
	return x.shared[key], err
}

func (x *run) compileOrReuse(ctx context.Context, begin repro.Begin, key string) (*build, error) {
	// With no sandbox a build can read any file, so no key could cover all that it depends on.
	if !x.box.Sandboxed() && !x.isPreset() {
		return x.compile(ctx, begin, "")
	}
	folder := x.cache.Get(key)
	if folder == nil {
		return x.compile(ctx, begin, key)
	}
	begin.Cached = true
	number := x.begin(begin)
	x.add(repro.Event{Step: number, End: &repro.End{}})
	return &build{step: number, folder: folder}, nil
}

func (x *run) isPreset() bool {
	_, is := presets.WithHash(x.Repro.Hash)
	return is
}

func (x *run) compile(ctx context.Context, begin repro.Begin, key string) (*build, error) {
	built := &build{}
	number, end, err := x.execute(ctx, step{Begin: begin, files: x.filesOf(built), bringBack: workDir,
		collect: func(_ int, end *repro.End, folder *bufio.Reader) (err error) {
			if end.Succeeded() {
				built.folder, err = x.keep(key, folder)
			}
			return err
		}})
	built.step, built.failed = number, !end.Succeeded()
	return built, err
}

// keep stores a parcel, under a key unless that is empty.
func (r *Runner) keep(key string, folder *bufio.Reader) (*cache.Entry, error) {
	entry, err := r.cache.Put(key, func(to io.Writer) error {
		w := dirstream.NewWriter(to)
		var total repro.Size
		err := dirstream.Read(folder, func(entry dirstream.Entry, content io.Reader) error {
			if total += repro.Size(entry.Size); total > r.options.Scratch { // a sparse file takes no room until now
				return fmt.Errorf("it is over the scratch space limit of %s", r.options.Scratch)
			}
			return w.Add(entry, content)
		})
		if err != nil {
			return err
		}
		return w.Close()
	})
	if err != nil {
		return nil, fmt.Errorf("the built folder could not be kept: %w", err)
	}
	return entry, nil
}

func (x *run) filesOf(built *build) io.Reader {
	if built.folder == nil {
		return dirstream.Of(x.Repro.Sources())
	}
	return built.folder.Reader()
}

func (x *run) closeBuilds() {
	x.prebuilt.Close()
	for _, builds := range []map[string]*build{x.shared, x.latest} {
		for _, built := range builds {
			built.folder.Close()
		}
	}
}
