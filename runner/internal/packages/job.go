package packages

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"gpurepro/repro"
	"gpurepro/runner/internal/diskcache"
)

// A job is one use of the tools, with the scratch folder and the cache entries that it needs.
type job struct {
	*Installer
	want repro.Packages
	pins repro.Lock
	log  *progressLog

	scratch    string
	micromamba string
	uv         *uv // nil until it is needed
	held       []*diskcache.Entry
	toolCaches []*diskcache.Entry // those of held that the tools add to
}

// withJob cleans up after work. The folder, if any, counts toward the limit on the job's size.
func (in *Installer) withJob(ctx context.Context, folder string, work func(context.Context, *job) error) error {
	micromamba, err := findMicromamba()
	if err != nil {
		return err
	}
	scratch, err := in.cache.Scratch()
	if err != nil {
		return err
	}
	defer in.cache.Discard(scratch)
	j := &job{Installer: in, log: &progressLog{to: io.Discard}, scratch: scratch.Path, micromamba: micromamba}
	defer j.release()
	ctx, stop := in.withSizeLimit(ctx, folder, scratch.Path, filepath.Join(in.config.Folder, uvCache))
	defer stop()
	err = work(ctx, j)
	if err != nil && !Is(err, Unsolvable) && in.diskIsFull() {
		return &Error{Kind: DiskFull, Detail: err.Error()}
	}
	return in.explain(ctx, err)
}

func (j *job) hold(entry *diskcache.Entry) {
	entry.Touch()
	j.held = append(j.held, entry)
}

// toolCache returns the folder in which a tool keeps its own cache. That names mirrors, so no sandbox shows it.
// It is evicted as a whole, and its age is that of its oldest part.
func (j *job) toolCache(ctx context.Context, name string) (string, error) {
	entry, err := j.cache.Obtain(ctx, name, nil, func(folder string) error {
		return os.Mkdir(filepath.Join(folder, "cache"), 0o700)
	})
	if err != nil {
		return "", err
	}
	j.held, j.toolCaches = append(j.held, entry), append(j.toolCaches, entry)
	return filepath.Join(entry.Path, "cache"), nil
}

func (j *job) release() {
	for _, entry := range j.toolCaches {
		entry.Measure()
	}
	for _, entry := range j.held {
		entry.Close()
	}
}

// fetchConda solves and downloads the conda packages, with a Python that suits the wheels.
func (j *job) fetchConda(ctx context.Context) ([]condaPackage, error) {
	j.log.say("Solving")
	if err := j.prepareConda(ctx); err != nil {
		return nil, err
	}
	solution, err := j.solveWithPython(ctx)
	if err != nil {
		return nil, err
	}
	if !keeps(condaPins(solution), j.pins.Conda) {
		return nil, unsolvable("a package differs from the one that was locked")
	}
	return solution, j.download(ctx, solution)
}

// install makes an environment in the folder of its cache entry.
func (j *job) install(ctx context.Context, folder string) error {
	solution, err := j.fetchConda(ctx)
	if err != nil {
		return err
	}
	prefix := prefixMount(folder)
	var fetched wheels
	both, bothCtx := errgroup.WithContext(ctx)
	both.Go(func() error { return j.link(bothCtx, prefix, solution) })
	both.Go(func() (err error) {
		fetched, err = j.fetchWheels(bothCtx, solution, j.box.Where(prefix))
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	lock := repro.Lock{For: j.want, Conda: condaPins(solution), Pip: fetched.pins}
	if err := lock.Check(); err != nil {
		return err
	}
	if err := j.finishPython(ctx, prefix, solution, fetched); err != nil {
		return err
	}
	if err := makeReadable(prefix.From); err != nil {
		return err
	}
	size := repro.Size(diskcache.Size(folder))
	if size > j.config.MaxSize {
		return j.tooLarge()
	}
	variables, err := j.activate(ctx, prefix)
	if err != nil {
		return err
	}
	encoded, _ := json.Marshal(contents{Lock: lock, Variables: variables})
	if err := os.WriteFile(filepath.Join(folder, contentsFile), encoded, 0o644); err != nil {
		return err
	}
	j.log.say("Installed %s (%s)", count(len(lock.Conda)+len(lock.Pip)), size)
	return nil
}

func count(packages int) string {
	if packages == 1 {
		return "1 package"
	}
	return fmt.Sprint(packages, " packages")
}
