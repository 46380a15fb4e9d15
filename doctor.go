package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"gpurepro/repro"
	"gpurepro/repro/presets"
	"gpurepro/runner"
)

type doctorCommand struct {
	Report bool `help:"Add the details that maintainers need, and leave out all that is private."`
	runnerFlags
}

func (c doctorCommand) Run(ctx context.Context) error {
	options := c.optionsFor(target{})
	options.Retest = true
	machine, err := runner.New(ctx, options)
	if err != nil {
		return err
	}
	var text strings.Builder
	describeMachine(&text, machine)
	if c.Report {
		fmt.Fprintf(&text, "\nDetails\n  gpurepro\t%s\n", release())
		machine.DescribeHardware(rowsTo(&text))
	}
	describePackageTools(ctx, &text, machine)
	describePresets(ctx, &text, machine)
	shown := text.String()
	if c.Report {
		shown = machine.Anonymous(shown)
	} else if commands := machine.SandboxRemedy(); len(commands) > 0 {
		shown += "\nTo get a sandbox, run\n  " + strings.Join(commands, "\n  ") + "\n"
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, shown)
	return w.Flush()
}

func rowsTo(w io.Writer) func(label, value string) {
	return func(label, value string) { fmt.Fprintf(w, "  %s\t%s\n", label, value) }
}

func describePresets(ctx context.Context, w io.Writer, machine *runner.Runner) {
	noInstalls := machine.InstallProblem(ctx) != nil

	var missing []repro.Need
	first := machine.Seats()[0].Machine
	fmt.Fprintln(w, "\nPresets")
	for _, preset := range presets.All() {
		lacks, err := machine.Lacks(ctx, runner.Job{Repro: preset.Repro, NoInstalls: true})
		switch {
		case err != nil:
			fmt.Fprintf(w, "  %s\tcannot run: %v\n", preset.Name, err)
		case len(lacks) > 0 && !noInstalls && installMeets(ctx, machine, preset.Repro):
			fmt.Fprintf(w, "  %s\tcan run on a toolkit that gpurepro installs\n", preset.Name)
			continue
		case len(lacks) > 0:
			fmt.Fprintf(w, "  %s\tlacks %s\n", preset.Name, first.DescribeLacks(lacks, preset.Repro.Needs))
		default:
			fmt.Fprintf(w, "  %s\tcan run\n", preset.Name)
		}
		missing = append(missing, lacks...)
	}
	remedies := machine.Remedies(ctx, missing)
	if len(remedies) > 0 {
		fmt.Fprintln(w, "\nMissing")
	}
	for _, need := range slices.Sorted(maps.Keys(remedies)) {
		fmt.Fprintf(w, "  %s\t%s\n", need, remedies[need])
	}
}

func installMeets(ctx context.Context, machine *runner.Runner, r *repro.Repro) bool {
	lacks, err := machine.Lacks(ctx, runner.Job{Repro: r})
	return err == nil && len(lacks) == 0
}

func describePackageTools(ctx context.Context, w io.Writer, machine *runner.Runner) {
	fmt.Fprintln(w, "\nPackages")
	micromamba, uv, err := machine.PackageTools(ctx)
	if err != nil {
		fmt.Fprintf(w, "  micromamba\tno repro can install packages: %v\n", err)
		fmt.Fprintln(w, "  uv\tcomes through micromamba")
		return
	}
	fmt.Fprintf(w, "  micromamba\t%s\n", micromamba)
	fmt.Fprintf(w, "  uv\t%s\n", cmp.Or(uv, "none yet; micromamba gets it for the first repro that needs it"))
}

func describeMachine(w io.Writer, machine *runner.Runner) {
	row := rowsTo(w)
	host := machine.Seats()[0].Machine
	fmt.Fprintln(w, "Machine")
	row("System", fmt.Sprintf("%s, %s, %s", host.Distribution, host.Kernel, host.Arch))
	row("Compiler", cmp.Or(host.Compiler, "none"))
	machine.DescribeAPIs(row)
	if problem := machine.SandboxProblem(); problem != nil {
		row("Sandbox", fmt.Sprintf("none, so only presets and your own code can run: %v", problem))
	} else {
		row("Sandbox", "works")
	}
	row("Memory limit", machine.DescribeMemoryLimit())
}
