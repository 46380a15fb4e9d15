package runner

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"gpurepro/internal/suspects"
	"gpurepro/repro"
	"gpurepro/runner/internal/gpu/vulkan"
)

// likeliestBug picks the bug case that showed its symptom most reliably. It finds none unless all controls were clean.
func likeliestBug(of *repro.Repro, result repro.Result) (bug repro.Case, seen repro.Tally, found bool) {
	for i, c := range result.Cases {
		if c.Role == repro.Control && c.Outcome != repro.Clean {
			return bug, seen, false
		}
		moreReliable := !found || c.Shown*len(seen.Attempts) > seen.Shown*len(c.Attempts)
		if c.Role == repro.Bug && c.Shown > 0 && moreReliable {
			bug, seen, found = of.Cases[i], c.Tally, true
		}
	}
	return bug, seen, found
}

// applicableSuspects leaves out those whose tool is not installed. The first is the one that changes nothing.
func (d *diagnosis) applicableSuspects(ctx context.Context) ([]suspects.Suspect, error) {
	var applicable []suspects.Suspect
	for _, suspect := range suspects.For(d.subject()) {
		if suspect.Tool != "" {
			installed, _, err := d.runner.meets(ctx, repro.Need("cmd:"+suspect.Tool), d.environments[d.bug.Name])
			if err != nil {
				return nil, err
			}
			if !installed {
				d.journal.note("%s is not installed here, so its findings are missing.", suspect.Tool)
				continue
			}
		}
		if suspect.Layer != "" && !d.hasLayer(ctx, suspect.Layer) {
			d.journal.note("%s is not installed here, so its findings are missing.", suspect.Name)
			continue
		}
		applicable = append(applicable, suspect)
	}
	return applicable, nil
}

// hasLayer looks beforehand, since Vulkan's loader silently goes on without a layer that a variable names.
func (d *diagnosis) hasLayer(ctx context.Context, name string) bool {
	env := d.environments[d.bug.Name]
	search := helperCommand{script: vulkan.FindLayer, env: env, variables: variables{"LAYER": name}}
	_, err := d.runner.runHelper(ctx, search)
	return err == nil
}

// subject is what the table of suspects is told of the bug case.
func (d *diagnosis) subject() suspects.Subject {
	of, bug := d.job.Repro, d.bug
	subject := suspects.Subject{
		Build: bug.Build, Run: bug.Run, Env: bug.Env,
		CUDA: of.Uses(repro.NeedCUDA), OpenCL: of.Uses(repro.NeedOpenCL),
		Vulkan:  of.Uses(repro.NeedVulkan),
		HIP:     of.Uses(repro.NeedHIP),
		Sources: string(bytes.Join(slices.Collect(maps.Values(of.Sources())), []byte("\n"))),
	}
	hasFile := func(endings ...string) bool {
		return slices.ContainsFunc(of.Files.Names(), func(name string) bool {
			return slices.Contains(endings, path.Ext(name))
		})
	}
	builtHere := bug.Build != "" && d.prebuilt == nil
	subject.HostCode = builtHere && !bug.JudgesBuild() && hasFile(".c", ".cc", ".cpp", ".cxx", ".cu")
	subject.DeviceCode = strings.Contains(bug.Run, "nvcc") ||
		builtHere && (hasFile(".cu") || strings.Contains(bug.Build, "nvcc"))
	if subject.HIP { // The scripts that add a sanitizer do not reach hipcc.
		subject.HostCode = false
		subject.DeviceCode = strings.Contains(bug.Run, "hipcc") || builtHere
	}
	for _, need := range of.Needs {
		if kind, name := need.Split(); kind == "lib" {
			subject.Libraries = append(subject.Libraries, "lib"+name)
		}
	}
	for _, step := range d.journal.record.Steps {
		if step.Case == bug.Name {
			subject.Libraries = append(subject.Libraries, step.End.Libraries...)
			for _, software := range slices.Concat(step.Declared, step.End.Seen) { // Sampling misses a short program's.
				subject.Libraries = append(subject.Libraries, "lib"+software.Name)
			}
		}
	}
	return subject
}
