package trace

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// patience is long, since it only passes in full when a test is failing.
const patience = 2 * time.Minute

// A program is an executable from testdata, with a tracer built for it.
type program struct {
	api gpu.API
	dir string
}

func buildTracer(t *testing.T, api gpu.API) program {
	t.Helper()
	p := program{api: api, dir: t.TempDir()}
	for name, content := range Files(api) {
		if err := os.WriteFile(filepath.Join(p.dir, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	build := exec.Command("sh", "-c", BuildScript)
	build.Dir = p.dir
	if output, err := build.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("building the %s tracer: %v\n%s", api.Name, err, output)
	}
	return p
}

func buildProgram(t *testing.T, api gpu.API, compiler string, arguments ...string) program {
	t.Helper()
	p := buildTracer(t, api)
	compile := exec.Command(compiler, append(arguments, "-o", filepath.Join(p.dir, "main"))...)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", compiler, err, output)
	}
	return p
}

func (p program) command(t *testing.T, ending string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, filepath.Join(p.dir, "main"), ending)
	command.Dir, command.WaitDelay = p.dir, time.Second
	command.Env = append(os.Environ(), "POCL_CACHE_DIR="+filepath.Join(p.dir, "cache"))
	return command
}

// A recording is what one traced process tree left.
type recording struct {
	spans   []repro.Span
	dropped int
	output  string
	ended   string
	process int
}

// trace runs the program to its end, or kills it once it has been seen inside the call hangsIn.
func (p program) trace(t *testing.T, ending, hangsIn string) recording {
	t.Helper()
	command, dir := p.command(t, ending), t.TempDir()
	env := Variables(p.api, p.dir, dir)
	for name, value := range env {
		command.Env = append(command.Env, name+"="+value)
	}
	var output bytes.Buffer
	command.Stdout = &output
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	if hangsIn != "" {
		for start := time.Now(); time.Since(start) < patience; time.Sleep(20 * time.Millisecond) {
			data, _ := os.ReadFile(env["GPUREPRO_RECORDS"])
			if len(decode(t, data).named(hangsIn)) > 0 {
				break
			}
		}
		command.Process.Kill()
	}
	command.Wait()
	data, err := os.ReadFile(env["GPUREPRO_RECORDS"])
	if err != nil {
		t.Fatalf("after %s: %v", command.ProcessState, err)
	}
	r := decode(t, data)
	r.output, r.ended, r.process = output.String(), command.ProcessState.String(), command.Process.Pid
	return r
}

func decode(t testing.TB, data []byte) recording {
	t.Helper()
	var r recording
	dropped, err := Read(bytes.NewReader(data), 0, func(s repro.Span) { r.spans = append(r.spans, s) })
	if err != nil {
		t.Fatal(err)
	}
	r.dropped = dropped
	slices.SortStableFunc(r.spans, func(a, b repro.Span) int { return int(a.Start - b.Start) })
	return r
}

func (r recording) where(keep func(repro.Span) bool) []repro.Span {
	var kept []repro.Span
	for _, s := range r.spans {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

func (r recording) named(name string) []repro.Span {
	return r.where(func(s repro.Span) bool { return s.Name == name })
}

func (r recording) only(t *testing.T, name string) repro.Span {
	t.Helper()
	found := r.named(name)
	if len(found) != 1 {
		t.Fatalf("want one span named %s, got %+v", name, found)
	}
	return found[0]
}

// expect compares a line for each span that describe has words for, in order of time.
func (r recording) expect(t *testing.T, describe func(repro.Span) string, want ...string) {
	t.Helper()
	var got []string
	for _, s := range r.spans {
		if line := describe(s); line != "" {
			got = append(got, line)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func failures(s repro.Span) string {
	switch {
	case s.InvalidatedCapture:
		return s.Name + " " + s.Error + ", invalidating the capture"
	case s.Error != "":
		return s.Name + " " + s.Error
	}
	return ""
}

func unfinished(s repro.Span) string {
	if s.Unfinished {
		return s.Name
	}
	return ""
}
