package cuda

import (
	"bytes"
	"slices"
	"strings"

	"gpurepro/internal/needs"
	"gpurepro/internal/pkgspec"
	"gpurepro/internal/toolkits"
	"gpurepro/repro"
	"gpurepro/runner/internal/gpu"
)

// These are conda-forge's names.
const (
	// CompilerPackage has a version for each toolkit that can be installed.
	CompilerPackage = "cuda-nvcc-impl"
	nvccPackage     = "cuda-nvcc-tools" // has the program itself
	releasePackage  = "cuda-version"
	hostCompiler    = "gxx" // the compiler's package bounds its version
)

var (
	// basePackages build a program with the runtime, cudadevrt or the driver API.
	basePackages = []string{"cuda-cudart-dev", "cuda-cudart-static", "cuda-driver-dev"}
	// extraPackages give the timeline and the generated code.
	extraPackages = []string{"cuda-cupti-dev", "cuda-cuobjdump", "cuda-nvdisasm"}
	// A repro gets only the libraryPackages that it needs, links or includes, since some are large.
	libraryPackages = map[string]string{
		"cublas": "libcublas-dev", "nvblas": "libcublas-dev", "cusparse": "libcusparse-dev",
		"cusolver": "libcusolver-dev", "cufft": "libcufft-dev", "curand": "libcurand-dev", "cufile": "libcufile-dev",
		"npp": "libnpp-dev", "nvjpeg": "libnvjpeg-dev", "nvJitLink": "libnvjitlink-dev", "nvrtc": "cuda-nvrtc-dev",
		"nvml": "cuda-nvml-dev", "nvidia-ml": "cuda-nvml-dev", "cuda_profiler_api": "cuda-profiler-api",
		"nvtx": "cuda-nvtx-dev", "nvToolsExt": "cuda-nvtx-dev",
	}
	commandPackages = map[repro.Need]string{
		"cmd:compute-sanitizer": "cuda-sanitizer-api", "cmd:cuobjdump": "cuda-cuobjdump",
		"cmd:nvdisasm": "cuda-nvdisasm", "cmd:cuda-gdb": "cuda-gdb",
	}
	// compilerBundles each bring nvcc.
	compilerBundles = []string{"cuda", "cuda-toolkit", "cuda-compiler", "cuda-nvcc"}
)

// BringsToolkit reports whether a manifest's packages name an nvcc of their own.
func BringsToolkit(packages repro.Packages) bool {
	return slices.ContainsFunc(packages.Conda, func(spec string) bool {
		name := pkgspec.Conda.Name(spec)
		return slices.Contains(compilerBundles, name) || strings.HasPrefix(name, "cuda-nvcc")
	})
}

// WithRelease holds a manifest's own toolkit to one release.
func WithRelease(specs []string, version string) []string {
	others := slices.DeleteFunc(slices.Clone(specs), func(spec string) bool {
		return pkgspec.Conda.Name(spec) == releasePackage
	})
	numbers := strings.Split(version, ".")
	if len(numbers) > 2 {
		others = append(others, nvccPackage+"=="+version)
	}
	return append(others, releasePackage+"="+strings.Join(numbers[:min(len(numbers), 2)], "."))
}

// WithoutExtras returns the packages less the extras that came with a toolkit, and that the manifest neither names
// nor needs. A channel that lacks one for some release can then still give a verdict.
func WithoutExtras(all, named repro.Packages, needs []repro.Need) (_ repro.Packages, differs bool) {
	rest := slices.DeleteFunc(slices.Clone(all.Conda), func(spec string) bool {
		needed := slices.ContainsFunc(needs, func(need repro.Need) bool { return commandPackages[need] == spec })
		return slices.Contains(extraPackages, spec) && !slices.Contains(named.Conda, spec) && !needed
	})
	differs, all.Conda = len(rest) < len(all.Conda), rest
	return all, differs
}

// A ToolkitRequest says what an installed toolkit must suit.
type ToolkitRequest struct {
	Repro   *repro.Repro
	Needs   []repro.Need // the repro's, and those of its kind of run
	Bounds  needs.Bounds
	Machine repro.Machine
	GCC     int // the major version of the machine's, or 0 with none
}

// Specs names the packages of a toolkit, and leaves the choice among those that suit to the solver, which takes the
// newest. It is nil when none does. The second result says whether they include a host compiler.
func (r ToolkitRequest) Specs() (specs []string, ownCompiler bool) {
	usable := toolkits.Usable(r.Machine, r.Bounds)
	if len(usable) == 0 {
		return nil, false
	}
	accepting := slices.DeleteFunc(slices.Clone(usable), func(t toolkits.Release) bool {
		return r.GCC == 0 || r.GCC > t.NewestGCC
	})
	if len(accepting) == 0 {
		return append(r.specsFor(usable), hostCompiler), true
	}
	return r.specsFor(accepting), false
}

func (r ToolkitRequest) specsFor(releases []toolkits.Release) []string {
	var patches []string
	for _, bound := range r.Bounds {
		if strings.Count(bound.Version, ".") > 1 {
			patches = append(patches, bound.Operator+bound.Version)
		}
	}
	specs := []string{anyOf(releases), CompilerPackage + strings.Join(patches, ",")}
	pieces := slices.DeleteFunc(r.pieces(), func(name string) bool { return slices.Contains(extraPackages, name) })
	return slices.Concat(specs, basePackages, extraPackages, pieces)
}

// anyOf is a spec that holds all of CUDA's packages to one of the releases.
func anyOf(releases []toolkits.Release) string {
	var versions []string
	for _, release := range releases {
		versions = append(versions, release.Version+".*")
	}
	return releasePackage + " " + strings.Join(versions, "|")
}

// commandSpecs names the packages of one of the toolkit's programs, for a release that the machine can use.
func commandSpecs(program string, machine repro.Machine) []string {
	usable := toolkits.Usable(machine, nil)
	if len(usable) == 0 {
		return nil
	}
	return []string{anyOf(usable), commandPackages[repro.Need("cmd:"+program)]}
}

func (r ToolkitRequest) pieces() []string {
	var pieces []string
	for library, name := range libraryPackages {
		if r.usesLibrary(library) {
			pieces = append(pieces, name)
		}
	}
	for _, need := range r.Needs {
		if name, known := commandPackages[need]; known {
			pieces = append(pieces, name)
		}
	}
	slices.Sort(pieces)
	return slices.Compact(pieces)
}

// usesLibrary goes by the start of a name, since cublas also has cublasLt and cublas_v2.h.
func (r ToolkitRequest) usesLibrary(library string) bool {
	if slices.ContainsFunc(r.Needs, func(n repro.Need) bool { return strings.HasPrefix(string(n), "lib:"+library) }) {
		return true
	}
	for _, c := range r.Repro.Cases {
		if strings.Contains(c.Build+" "+c.Run, " -l"+library) {
			return true
		}
	}
	for _, content := range r.Repro.Sources() {
		includes := func(quote string) bool { return bytes.Contains(content, []byte("include "+quote+library)) }
		if includes("<") || includes(`"`) {
			return true
		}
	}
	return false
}

// InstalledToolkit describes the toolkit of an environment that lies in folder, and that commands find at prefix.
func InstalledToolkit(lock repro.Lock, folder, prefix string) (_ gpu.Toolkit, found bool) {
	i := slices.IndexFunc(lock.Conda, func(pin repro.Pin) bool { return pin.Name == nvccPackage })
	if i < 0 {
		return gpu.Toolkit{}, false
	}
	toolkit := newToolkit(folder, lock.Conda[i].Version)
	toolkit.Root, toolkit.Variables["CUDA_HOME"] = prefix, prefix
	for _, paths := range [][]string{toolkit.Programs, toolkit.Headers, toolkit.Libraries} {
		for i := range paths {
			paths[i] = prefix + strings.TrimPrefix(paths[i], folder)
		}
	}
	return toolkit, true
}
