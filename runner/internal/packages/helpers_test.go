package packages

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gpurepro/internal/packagetest"
	"gpurepro/repro"
	"gpurepro/runner/internal/sandbox"
)

type (
	pkg   = packagetest.Package
	wheel = packagetest.Wheel
)

var boxConfig = sandbox.Config{Folders: []string{"/etc/OpenCL"}, Processes: 1000, Scratch: 1 << 30}

// TestMain also serves as another process that installs, for the tests that kill one or give it a small disk.
func TestMain(m *testing.M) {
	folder := os.Getenv("TEST_INSTALL_INTO")
	if folder == "" {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	in := New(must(sandbox.New(ctx, boxConfig)), Config{Folder: folder})
	for _, spec := range os.Args[1:] {
		env, err := in.Install(ctx, conda(spec), nil, os.Stdout)
		env.Close()
		fmt.Println(spec, "gave", err)
		if failure, ours := errors.AsType[*Error](err); ours {
			fmt.Println(failure.Detail)
		}
	}
}

// otherProcess installs each spec in turn. The wrapper, if any, is a command that executes its arguments.
func otherProcess(t *testing.T, in *Installer, wrapper []string, specs ...string) *exec.Cmd {
	args := append(append(wrapper, must(os.Executable())), specs...)
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Env = append(os.Environ(), "TEST_INSTALL_INTO="+in.config.Folder)
	return cmd
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func conda(specs ...string) repro.Packages { return repro.Packages{Conda: specs} }
func pip(specs ...string) repro.Packages   { return repro.Packages{Pip: specs} }

func newInstaller(t testing.TB, config Config) *Installer {
	t.Helper()
	box, err := sandbox.New(t.Context(), boxConfig)
	if err != nil {
		packagetest.Lacks(t, err)
	}
	config.Folder = filepath.Join(t.TempDir(), "my packages")
	return New(box, config)
}

func install(t testing.TB, in *Installer, want repro.Packages, constraints *repro.Lock) *Environment {
	t.Helper()
	env, err := in.Install(t.Context(), want, constraints, io.Discard)
	if err != nil {
		t.Fatalf("%v\n%#v", err, err)
	}
	t.Cleanup(env.Close)
	return env
}

// wantFailure also checks that nothing of the install is left in use.
func wantFailure(t *testing.T, in *Installer, want repro.Packages, kind Kind, reason string) error {
	t.Helper()
	_, err := in.Install(t.Context(), want, nil, io.Discard)
	if !Is(err, kind) || !strings.Contains(err.Error(), reason) {
		t.Fatalf("want %q with %q, got %#v", headlines[kind], reason, err)
	}
	if in.Cached(want, nil) != nil || len(entries(in, "scratch")) > 0 {
		t.Fatal("the failed install left something behind")
	}
	return err
}

func entries(in *Installer, kind string) []string {
	return must(filepath.Glob(filepath.Join(in.config.Folder, kind, "*")))
}

// run returns all that a command prints in the environment.
func run(t testing.TB, in *Installer, env *Environment, script string) string {
	t.Helper()
	root := in.box.NewRoot()
	command := sandbox.Command{
		Root: root, Script: "exec 2>&1\n" + script, Dir: root + "/tmp", Empty: []string{root + "/tmp"},
	}
	variables := map[string]string{"PATH": systemPath, "HOME": command.Dir}
	if env != nil {
		command.Mounts, variables = []sandbox.Mount{env.Mount}, env.Activate(variables)
	}
	for name, value := range variables {
		command.Env = append(command.Env, name+"="+value)
	}
	var output strings.Builder
	must(must(in.box.Start(t.Context(), command)).Wait(&output, io.Discard, nil))
	return strings.TrimSpace(output.String())
}

func wantOutput(t testing.TB, in *Installer, env *Environment, script, want string) {
	t.Helper()
	if got := run(t, in, env, script); got != want {
		t.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

func wantLock(t *testing.T, env *Environment, want string) {
	t.Helper()
	var got []string
	for _, pin := range append(env.Lock.Conda, env.Lock.Pip...) {
		if pin.Name != "python" && pin.Name != "pip" {
			got = append(got, pin.Name+"="+pin.Version)
		}
		if len(pin.SHA256) != 64 {
			t.Errorf("%s has no hash", pin.Name)
		}
	}
	if strings.Join(got, " ") != want {
		t.Errorf("the lock has %v, want %s", got, want)
	}
}
