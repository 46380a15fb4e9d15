package runner

import (
	"bufio"
	"cmp"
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
	begin  repro.Begin  // of its step
	key    string       // in the cache; empty if no later run will find it
}

// A builder makes the builds of a run, and takes from the cache what it can. Its owner must close it.
type builder struct {
	*run
	steps  *recorder
	shared map[string]*build // by cache key
	latest map[string]*build // by case
	stamp  string            // what the keys of all its builds have in common
}

func newBuilder(r *run, steps *recorder) *builder {
	return &builder{run: r, steps: steps, shared: map[string]*build{}, latest: map[string]*build{}}
}

// build returns the folder for one attempt. A case that is about its build is built for each attempt. Any other
// shares its build with all that have the same command and variables.
func (b *builder) build(ctx context.Context, c repro.Case, suspect suspects.Suspect, attempt int) (*build, error) {
	if c.Build == "" || b.prebuilt != nil {
		return &build{folder: b.prebuilt}, nil
	}
	begin := repro.Begin{
		Purpose: repro.Purpose{Case: c.Name}, Build: true, Command: c.Build, Env: variables(b.job.Values).with(c.Env),
	}
	if suspect.Rebuilds() || c.JudgesBuild() {
		begin.Suspect, begin.Env = suspect.Name, suspect.Apply(begin.Env)
	}
	if c.JudgesBuild() {
		begin.Attempt = attempt
		built, err := b.compile(ctx, begin, "")
		if previous := b.latest[c.Name]; previous != nil {
			previous.folder.Close()
		}
		b.latest[c.Name] = built
		return built, err
	}

	key := b.key(begin)
	var err error
	if b.shared[key] == nil {
		b.shared[key], err = b.compileOrReuse(ctx, begin, key)
	}
	b.latest[c.Name] = b.shared[key]
	return b.shared[key], err
}

// latestOf returns the build of a case's latest attempt.
func (b *builder) latestOf(c repro.Case) *build {
	if built := b.latest[c.Name]; built != nil {
		return built
	}
	return &build{folder: b.prebuilt}
}

func (b *builder) compileOrReuse(ctx context.Context, begin repro.Begin, key string) (*build, error) {
	// With no sandbox a build can read any file, so no key could cover all that it depends on. A repository's
	// files differ in each commit, and a shrink's candidates would push everything else out.
	if !b.runner.box.Sandboxed() && !b.isPreset() || b.inRepository != nil || b.changeStep != nil {
		return b.compile(ctx, begin, "")
	}
	if folder := b.runner.cache.Get(key); folder != nil {
		return &build{step: b.steps.recordCached(begin), folder: folder, begin: begin, key: key}, nil
	}
	return b.compile(ctx, begin, key)
}

func (b *builder) isPreset() bool {
	_, found := presets.WithHash(b.job.Repro.Hash)
	return found
}

func (b *builder) compile(ctx context.Context, begin repro.Begin, key string) (*build, error) {
	built := &build{begin: begin, key: key}
	artifacts := b.steps.artifactsFor(begin.Purpose)
	store := func(_ int, end *repro.End, folder *bufio.Reader) (err error) {
		if end.Succeeded() {
			built.folder, err = b.runner.storeBuild(key, folder)
		}
		switch { // A build decides an attempt if it fails, or if nothing runs after it.
		case artifacts == nil || err != nil:
		case !end.Succeeded():
			artifacts.search(folder)
		case artifacts.of.Run == "":
			artifacts.search(built.folder.Reader())
		}
		return err
	}
	request := stepRequest{Begin: begin, files: b.files(built), collectFrom: workDir, collect: store}
	request.script, request.artifacts = suspects.Named(begin.Suspect).BuildScript(begin.Command), artifacts
	number, end, err := b.steps.execute(ctx, request)
	built.step, built.failed = number, !end.Succeeded()
	return built, err
}

// files returns a build's folder as a dirstream.
func (b *builder) files(built *build) io.Reader {
	if folder := cmp.Or(built.folder, b.inRepository); folder != nil {
		return folder.Reader()
	}
	return dirstream.Of(b.job.Repro.Sources())
}

func (b *builder) close() {
	for _, builds := range []map[string]*build{b.shared, b.latest} {
		for _, built := range builds {
			built.folder.Close()
		}
	}
}

// storeBuild copies a built folder to the cache. With an empty key, no later run will find it.
func (r *Runner) storeBuild(key string, folder *bufio.Reader) (*cache.Entry, error) {
	entry, err := r.storeFolder(key, folder)
	if err != nil {
		return nil, fmt.Errorf("the built folder could not be kept: %w", err)
	}
	return entry, nil
}

func (r *Runner) storeFolder(key string, folder *bufio.Reader) (*cache.Entry, error) {
	return r.cache.Put(key, func(to io.Writer) error {
		w := dirstream.NewWriter(to)
		var total repro.Size
		err := dirstream.Read(folder, func(entry dirstream.Entry, content io.Reader) error {
			total += repro.Size(entry.Size)
			if total > r.options.Scratch { // a sparse file took no room in the sandbox, but takes all of its size here
				return fmt.Errorf("it is over the scratch space limit of %s", r.options.Scratch)
			}
			return w.Add(entry, content)
		})
		if err != nil {
			return err
		}
		return w.Close()
	})
}
