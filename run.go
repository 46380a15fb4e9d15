package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"gpurepro/repro"
	"gpurepro/runner"
)

type runCommand struct {
	Target   string   `arg:"" help:"A preset, a folder, a source file, a forum post or a permalink."`
	Set      []string `placeholder:"NAME=VALUE" sep:"none" help:"Give a parameter a value."`
	Out      string   `placeholder:"FILE" help:"Save the whole result, which submit can upload."`
	Prebuilt string   `placeholder:"DIR" help:"Skip the build, and run the programs in this folder."`
	Diagnose bool     `help:"Rerun the bug under each suspect, to find what makes it vanish."`
	Verbose  bool     `short:"v" help:"Show what the commands print."`
	repositoryFlags
	variantFlags
	resultFlags
	runnerFlags
	limitFlags
}

func (c runCommand) Run(ctx context.Context) error {
	result, err := c.run(ctx)
	if err != nil {
		return nothingLearned(err)
	}
	return c.report(result, result)
}

func (c runCommand) run(ctx context.Context) (result repro.Result, err error) {
	repository, err := c.findRepository(ctx)
	if err != nil {
		return result, err
	}
	target, err := target{repository: repository}.load(ctx, c.Target, c.Set, c.limits())
	if err != nil {
		return result, err
	}
	variant, err := c.variant(target.Repro, c.limits(), os.Stderr)
	if err != nil {
		return result, err
	}
	if err := checkWritable(c.Out); err != nil {
		return result, asProblem(err)
	}
	machine, err := c.openMachine(ctx, target)
	if err != nil {
		return result, err
	}
	job := runner.Job{
		Repro: variant, Values: target.values, Limits: c.limits(),
		Prebuilt: c.Prebuilt, SandboxOnly: target.foreign, Locks: target.locks,
	}
	if c.Prebuilt == "" || c.InRepository {
		job.Repository, err = c.copyFor(ctx, target)
		if err != nil {
			return result, err
		}
	}
	if c.Diagnose {
		job.Kind = repro.DiagnosisRun
	}
	record, saved, err := runHere(ctx, machine, job, progress{to: os.Stderr, verbose: c.Verbose}, c.Out != "")
	if err == nil && c.Out != "" {
		saved.Parent = target.reportID
		err = save(saved, c.Out)
	}
	result = record.Result()
	if repository == nil {
		suggestRepository(target, result)
	}
	if result.Verdict != "" {
		// These name the caller's folders, so they are no part of the evidence.
		result.Warnings = append(result.Warnings, machine.ShellWarnings(job.Repro)...)
	}
	return result, err
}

// cacheDir is empty, so that nothing is cached, for a user who has no folder to write to.
func cacheDir() string {
	dir, err := os.UserCacheDir()
	dir = filepath.Join(dir, "gpurepro")
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

// checkWritable finds a mistyped path before the run rather than after it, and changes no file.
func checkWritable(name string) error {
	if name == "" {
		return nil
	}
	_, missing := os.Lstat(name)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if missing != nil {
		defer os.Remove(name)
	}
	return file.Close()
}

func save(saved repro.Saved, name string) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(saved.Write(file), file.Close())
}
