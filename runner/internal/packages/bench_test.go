package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gpurepro/internal/packagetest"
	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

var benchmarked = map[string]repro.Packages{
	"pocl":    conda("pocl=6.0"),
	"numpy":   {Conda: []string{"python=3.12"}, Pip: []string{"numpy==1.26.4", "pyopencl"}},
	"pytorch": conda("pytorch-cpu=2.7.1", "python=3.12"),
}

// BenchmarkFirstInstall starts both sides with empty caches.
func BenchmarkFirstInstall(b *testing.B) {
	packagetest.NeedMicromamba(b)
	packagetest.NeedUV(b)
	for name, want := range benchmarked {
		b.Run(name, func(b *testing.B) {
			ours := func() time.Duration {
				in := newInstaller(b, Config{})
				defer os.RemoveAll(in.config.Folder)
				return testbed.Time(func() { install(b, in, want, nil).Close() })
			}
			testbed.Compare(b, 3, ours, func() time.Duration { return installByHand(b, want) })
		})
	}
}

func installByHand(b *testing.B, want repro.Packages) time.Duration {
	folder := b.TempDir()
	defer os.RemoveAll(folder)
	prefix := filepath.Join(folder, "env")
	script := fmt.Sprintf("export CONDA_PKGS_DIRS=%s/conda UV_CACHE_DIR=%[1]s/uv MAMBA_REGISTER_ENVS=false\n", folder)
	script += "micromamba create -qy -c conda-forge --override-channels -p " + prefix + " " + strings.Join(want.Conda, " ")
	if len(want.Pip) > 0 {
		script += "\nuv pip install --python " + prefix + " " + strings.Join(want.Pip, " ")
	}
	return testbed.Time(func() { byHand(b, script) })
}

// BenchmarkCachedEnvironment finds an environment by its lock and runs a command in it, beside one that has none.
func BenchmarkCachedEnvironment(b *testing.B) {
	packagetest.NeedMicromamba(b)
	in, want := newInstaller(b, Config{}), benchmarked["pytorch"]
	lock := install(b, in, want, nil).Lock
	afterAPause := func(f func()) func() time.Duration {
		return func() time.Duration {
			time.Sleep(50 * time.Millisecond) // in which the spare sandbox starts, as it does during a real command
			return testbed.Time(f)
		}
	}
	testbed.Compare(b, 21, afterAPause(func() {
		env := in.Cached(want, &lock)
		defer env.Close()
		wantOutput(b, in, env, "echo $CONDA_PREFIX", MountPoint)
	}), afterAPause(func() { wantOutput(b, in, nil, "echo $CONDA_PREFIX", "") }))
}
