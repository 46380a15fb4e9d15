package propose

import "slices"

const (
	hipName = "main.hip"
	// hipClue comes before CUDA's, since the two share their keywords.
	hipClue = `#\s*include\s*[<"](hip|hipcub|rocprim)/`
)

// hipLibraries are ROCm's. Its runtime is not among them, since hipcc links that itself.
var hipLibraries = []library{
	rocmLibrary("hipblas"), rocmLibrary("rocblas"), rocmLibrary("hipsparse"), rocmLibrary("rocsparse"),
	rocmLibrary("hipfft"), rocmLibrary("hiprand"), rocmLibrary("rccl"),
}

// rocmLibrary knows the header of ROCm 6, which is in a folder of its own, and that of earlier releases.
func rocmLibrary(name string) library {
	lib := cudaLibrary(`(`+name+`/)?`+name+`\.h`, name)
	lib.cuda = false
	return lib
}

// usesHIP reports whether code needs hipcc. That is often kept in .cpp files, and after a port in .cu files.
func usesHIP(sources []string, all code, libraries []library) bool {
	return slices.ContainsFunc(sources, func(name string) bool { return hasExtension(name, ".hip") }) ||
		all.has(hipClue) ||
		slices.ContainsFunc(libraries, func(lib library) bool { return hasLibrary(hipLibraries, lib.name) })
}
