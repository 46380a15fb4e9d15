// Package suspects is the table of what a diagnosis tries.
package suspects

import (
	"maps"
	"slices"
	"strings"
)

// Unchanged names the baseline of a diagnosis.
const Unchanged = "unchanged"

// nvccFlags carries a suspect's flag, so that it also reaches the calls of nvcc in a Makefile.
const nvccFlags = "NVCC_APPEND_FLAGS"

// A Suspect is one change to try on a bug case. The zero value changes nothing.
type Suspect struct {
	Name    string // the setting as a user would type it, or the name of a tool
	Meaning string // what it means if the symptom vanishes; with Gathers, what the output holds
	Gathers bool   // it is run for its output, and not judged
	Tool    string // a command that must be installed

	env     map[string]string
	flag    string // for nvcc
	options string // for Tool
	cuda    bool   // applies only to a repro that needs CUDA
	library string // names separated by spaces; applies only when one of them is needed or was seen loaded
}

func setting(name string, applies Suspect, meaning string) Suspect {
	variable, value, _ := strings.Cut(name, "=")
	applies.Name, applies.Meaning, applies.env = name, meaning, map[string]string{variable: value}
	return applies
}

func compilerFlag(flag, meaning string) Suspect {
	return Suspect{Name: "nvcc " + flag, Meaning: meaning, flag: flag, cuda: true}
}

func sanitizer(tool, meaning string) Suspect {
	return Suspect{
		Name: "compute-sanitizer " + tool, Meaning: meaning, Gathers: true, cuda: true,
		Tool: "compute-sanitizer", options: "--tool " + tool + " --target-processes all",
	}
}

func libraryLog(name, library, meaning string, env map[string]string) Suspect {
	return Suspect{Name: name + " log", Meaning: meaning, Gathers: true, cuda: true, library: library, env: env}
}

var table = []Suspect{
	{Name: Unchanged, Meaning: "The bug case again, with nothing changed, to compare the rest with."},

	setting("CUDA_MODULE_LOADING=EAGER", Suspect{cuda: true},
		"Loads every kernel at start-up. If that helps, the cause is lazy loading, "+
			"which can hold a kernel's first launch back until running work ends."),
	setting("CUDA_LAUNCH_BLOCKING=1", Suspect{cuda: true},
		"Makes each launch wait for its kernel. "+
			"If that helps, look for a missing synchronisation between streams, or with the host."),
	setting("CUDA_DEVICE_MAX_CONNECTIONS=32", Suspect{cuda: true},
		"Gives streams 32 work queues instead of 8. "+
			"If that helps, streams that shared a queue were waiting for each other."),
	setting("CUDA_DEVICE_MAX_CONNECTIONS=1", Suspect{cuda: true},
		"Sends all streams through one work queue. "+
			"If that helps, the program depends on the order in which work from different streams starts."),
	setting("CUDA_CACHE_DISABLE=1", Suspect{cuda: true},
		"Turns off the cache of kernels that the driver compiles from PTX. "+
			"If that helps, the bug lies in storing or reusing them."),
	compilerFlag("-G",
		"Builds device code for debugging, without optimisation. "+
			"If that helps, suspect a race, undefined behaviour or a fault in the optimiser."),
	compilerFlag("--fmad=false",
		"Keeps the compiler from fusing a multiply with an add. "+
			"If that helps, the difference is one of floating-point rounding."),
	setting("POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable", Suspect{library: "pocl"},
		"Has PoCL build kernels without optimisation. "+
			"If that helps, suspect a race, undefined behaviour or a fault in the optimiser."),
	setting("OMP_NUM_THREADS=1", Suspect{library: "gomp omp iomp5 openblas"},
		"Keeps OpenMP and OpenBLAS to one thread. "+
			"If that helps, look for a race on the host, or for threads that did not survive a fork."),

	sanitizer("memcheck",
		"Accesses to device memory that are out of bounds or misaligned, and CUDA calls that failed."),
	sanitizer("racecheck", "Threads that use shared memory with no barrier between them."),
	sanitizer("initcheck", "Reads of device memory that nothing has written."),
	libraryLog("CUDA driver", "", "The driver's own account of each error, from CUDA 12.9 on.",
		map[string]string{"CUDA_LOG_FILE": "stderr"}),
	libraryLog("cuBLAS", "cublas cublasLt nvblas", "Each cuBLAS and cuBLASLt call, with its arguments.",
		map[string]string{"CUBLAS_LOGINFO_DBG": "1", "CUBLAS_LOGDEST_DBG": "stderr", "CUBLASLT_LOG_LEVEL": "5"}),
	libraryLog("cuSPARSE", "cusparse", "Each cuSPARSE call, and what it does inside.",
		map[string]string{"CUSPARSE_LOG_LEVEL": "5"}),
	libraryLog("cuSOLVER", "cusolver", "Each call to cuSOLVER's dense routines.",
		map[string]string{"CUSOLVERDN_LOG_LEVEL": "5"}),
	libraryLog("cuDNN", "cudnn", "cuDNN's errors and warnings.",
		map[string]string{"CUDNN_LOGLEVEL_DBG": "2", "CUDNN_LOGDEST_DBG": "stderr"}),
	libraryLog("NCCL", "nccl", "NCCL's version, errors and warnings.", map[string]string{"NCCL_DEBUG": "WARN"}),
}

// All lists everything that a diagnosis may try, in order, starting with the baseline.
func All() []Suspect { return slices.Clone(table) }

// Named finds a suspect. One from another release is unknown, and has only its name.
func Named(name string) Suspect {
	if i := slices.IndexFunc(table, func(s Suspect) bool { return s.Name == name }); i >= 0 {
		return table[i]
	}
	return Suspect{Name: name}
}

// Rebuilds reports whether the suspect changes the build.
func (s Suspect) Rebuilds() bool { return s.flag != "" }

// Apply returns a case's environment under the suspect.
func (s Suspect) Apply(env map[string]string) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, env)
	maps.Copy(changed, s.env)
	if s.Rebuilds() {
		changed[nvccFlags] = strings.TrimSpace(env[nvccFlags] + " " + s.flag)
	}
	return changed
}

// Command returns a case's run command under the suspect.
func (s Suspect) Command(run string) string {
	if s.Tool == "" {
		return run
	}
	return s.Tool + " " + s.options + " sh -c '" + strings.ReplaceAll(run, "'", `'\''`) + "'"
}
