package suspects

import (
	"slices"
	"strings"
)

const validationLayer = "VK_LAYER_KHRONOS_validation"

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
		Name: "compute-sanitizer " + tool, Meaning: meaning, Gathers: true, Checks: true, cuda: true,
		Tool: "compute-sanitizer", options: "--tool " + tool + " --target-processes all", flag: "-lineinfo",
	}
}

func hostSanitizer(kind string, applies Suspect, meaning string) Suspect {
	applies.Name, applies.Meaning, applies.hostFlag = "-fsanitize="+kind, meaning, "-fsanitize="+kind
	applies.Gathers, applies.Checks = true, true
	return applies
}

func libraryLog(name, library, meaning string, env map[string]string) Suspect {
	return Suspect{Name: name + " log", Meaning: meaning, Gathers: true, cuda: true, library: library, env: env}
}

var table = slices.Concat(general, ofROCm)

var general = []Suspect{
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
	compilerFlag("-Xptxas -O0",
		"Keeps the same PTX, and turns off only the optimiser that makes machine code of it. "+
			"If that helps, suspect ptxas or a race. If only -G helps, suspect the front end."),
	compilerFlag("--default-stream per-thread",
		"Gives each host thread a default stream that waits for no other stream. "+
			"If that helps, the cause is the legacy default stream's implicit synchronisation."),
	compilerFlag("--fmad=false",
		"Keeps the compiler from fusing a multiply with an add. "+
			"If that helps, the difference is one of floating-point rounding."),
	setting("NVIDIA_TF32_OVERRIDE=0", Suspect{cuda: true, library: "cublas cudnn"},
		"Keeps NVIDIA's libraries from computing 32-bit floats in TF32. "+
			"If that helps, the difference comes from TF32's 10-bit mantissa."),
	setting("CUBLAS_WORKSPACE_CONFIG=:4096:8", Suspect{cuda: true, library: "cublas"},
		"Gives cuBLAS fixed workspaces, so that its results do not vary between streams. "+
			"If that helps, cuBLAS was choosing different algorithms from call to call."),
	setting("PYTORCH_NO_CUDA_MEMORY_CACHING=1", Suspect{cuda: true, library: "torch"},
		"Turns off PyTorch's caching allocator. "+
			"If that helps, look for memory that is reused while another stream needs it, or is read uninitialised."),
	setting("TORCH_COMPILE_DISABLE=1", Suspect{library: "torch", mention: "compile"},
		"Has torch.compile run the code eagerly. If that helps, the cause lies in Dynamo or in what Inductor made."),
	setting("TRITON_INTERPRET=1", Suspect{mention: "triton"},
		"Runs Triton's kernels in its interpreter, on the CPU, one program at a time. "+
			"If that helps, suspect Triton's compiler, or a race between programs."),
	setting("POCL_WORK_GROUP_METHOD=cbs", Suspect{library: "pocl"},
		"Has PoCL form work-groups by continuation-based synchronisation. "+
			"If that helps, the cause lies in how its default method handles barriers and loops."),
	setting("POCL_WORK_GROUP_METHOD=loops", Suspect{library: "pocl"},
		"Has PoCL loop over work-items without vectorising. If that helps, suspect the vectoriser."),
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
	sanitizer("synccheck", "Barriers and warp primitives that not all of their threads reach."),
	// CUDA maps memory into the gap that AddressSanitizer would protect, and drivers never free all of theirs.
	hostSanitizer("address", Suspect{env: map[string]string{"ASAN_OPTIONS": "protect_shadow_gap=0:detect_leaks=0"}},
		"Accesses to host memory that are out of bounds, or come after it was freed."),
	hostSanitizer("undefined", Suspect{}, "Undefined behaviour on the host, such as an overflow or a bad shift."),
	// ThreadSanitizer leaves CUDA no room for its mappings, and cannot see the locks inside a driver.
	hostSanitizer("thread",
		Suspect{notCUDA: true, env: map[string]string{"TSAN_OPTIONS": "ignore_noninstrumented_modules=1"}},
		"Data races between the program's own host threads."),
	{
		Name: "oclgrind", Gathers: true, Checks: true, Tool: "oclgrind", options: "--data-races", openCL: true,
		Meaning: "Bad accesses, races and divergent barriers in OpenCL kernels, found on a simulated device.",
	},
	{
		Name: "Vulkan's validation layer", Gathers: true, Checks: true, Layer: validationLayer, vulkan: true,
		Meaning: "Calls and shaders that break Vulkan's rules, and accesses with no barrier between them.",
		env: map[string]string{
			"VK_INSTANCE_LAYERS": validationLayer,
			"VK_LAYER_ENABLES":   "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
		},
	},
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
