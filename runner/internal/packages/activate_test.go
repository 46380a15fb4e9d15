package packages

import (
	"testing"

	"gpurepro/internal/packagetest"
)

func TestActivationIsRememberedAndComesFirst(t *testing.T) {
	packagetest.NewMirror(t).Add(pkg{Name: "app", Version: "1", Files: map[string]string{
		"etc/conda/activate.d/app.sh": "echo noise; [[ -d $CONDA_PREFIX ]] && export APP=$'two\\nlines'\n" +
			"export PYTHONPATH=$CONDA_PREFIX/py:$PYTHONPATH PATH=$CONDA_PREFIX/tools:$PATH",
	}})
	in := newInstaller(t, Config{})
	install(t, in, conda("app"), nil)
	env := install(t, New(in.box, in.config), conda("app"), nil)
	got := env.Activate(map[string]string{"PATH": "/opt/bin", "PYTHONPATH": "/opt/py", "HOME": "/home"})
	for name, want := range map[string]string{
		"APP": "two\nlines", "PATH": "/env/tools:/env/bin:/opt/bin", "PYTHONPATH": "/env/py:/opt/py", "HOME": "/home",
		"CONDA_PREFIX": "/env", "OCL_ICD_VENDORS": "/etc/OpenCL/vendors",
		"LD_LIBRARY_PATH": "", "VK_DRIVER_FILES": "", "CUDA_HOME": "", "INPUTS": "",
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
}

func TestAnEnvironmentsDriversReplaceTheMachines(t *testing.T) {
	packagetest.NewMirror(t).Add(pkg{Name: "drivers", Version: "1", Files: map[string]string{
		"etc/OpenCL/vendors/a.icd": "", "share/vulkan/icd.d/a.json": "", "bin/nvcc": "",
	}})
	env := install(t, newInstaller(t, Config{}), conda("drivers"), nil)
	got := env.Activate(map[string]string{"OCL_ICD_VENDORS": "/opt", "OCL_ICD_FILENAMES": "a.so", "CUDA_HOME": "/opt"})
	for name, want := range map[string]string{
		"OCL_ICD_VENDORS": "/env/etc/OpenCL/vendors", "OCL_ICD_FILENAMES": "", "CUDA_HOME": "/env",
		"VK_DRIVER_FILES": "/env/share/vulkan/icd.d/a.json",
	} {
		if got[name] != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
}
