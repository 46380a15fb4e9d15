package propose

import (
	"slices"

	"gpurepro/repro"
)

// A library is linked when the code uses it, usually by including its header, or when the author names it.
type library struct {
	name string     // as after -l
	clue string     // a pattern for bare code
	need repro.Need // empty for what comes with the compiler
	cuda bool       // it comes with the toolkit
}

func header(pattern string) string { return `^\s*#\s*include\s*[<"](` + pattern + `)[>"]` }

func cudaLibrary(headers, name string) library {
	return library{name: name, clue: header(headers), need: repro.Need("lib:" + name), cuda: true}
}

// knownLibraries is in the order of linking. NVBLAS takes over only the calls of a BLAS that comes after it.
var knownLibraries = []library{
	{name: "cudart", clue: header(`cuda_runtime(_api)?\.h|thrust/.*|cub/.*`), cuda: true},
	{name: "cuda", clue: header(`cuda\.h`), cuda: true},
	cudaLibrary(`nvblas\.h`, "nvblas"),
	cudaLibrary(`cublas(_v2|Xt)?\.h`, "cublas"),
	cudaLibrary(`cublasLt\.h`, "cublasLt"),
	cudaLibrary(`cusparse(_v2)?\.h`, "cusparse"),
	cudaLibrary(`cusolver\w*\.h`, "cusolver"),
	cudaLibrary(`cufft(Xt)?\.h`, "cufft"),
	cudaLibrary(`curand\.h`, "curand"),
	cudaLibrary(`cudnn\.h`, "cudnn"),
	cudaLibrary(`nccl\.h`, "nccl"),
	cudaLibrary(`nvrtc\.h`, "nvrtc"),
	cudaLibrary(`nvml\.h`, "nvidia-ml"),
	{name: "OpenCL", clue: header(`CL/(cl\w*|opencl)\.h(pp)?`), need: repro.NeedOpenCL},
	{name: "vulkan", clue: header(`vulkan/vulkan\w*\.h(pp)?`), need: repro.NeedVulkan},
	{name: "openblas", clue: `\bcblas\.h\b|\b[sdcz](gemm|gemv|axpy|dot)_\s*\(`, need: "lib:openblas"},
	{name: "pthread", clue: header(`pthread\.h|thread`)},
	{name: "dl", clue: header(`dlfcn\.h`)},
	{name: "m", clue: header(`math\.h|complex\.h`)},
}

// librariesOf lists what the code uses, then what else the compile command links. Other mentions count only for
// libraries that we know, since "ls -la" names none.
func librariesOf(c code, linked []string, remarks string) []library {
	mentioned := slices.Concat(linked, captures("(?:^|[\\s`'\"(])-l([\\w-]+)", remarks))
	ownBLAS := slices.ContainsFunc(linked, func(name string) bool { return matches(`\A(c?blas|blis|mkl_\w+)\z`, name) })
	found := keep(slices.Concat(hipLibraries, knownLibraries), func(lib library) bool {
		return slices.Contains(mentioned, lib.name) || c.has(lib.clue) && !(lib.name == "openblas" && ownBLAS)
	})
	for _, name := range linked {
		switch {
		case hasLibrary(found, name):
		case matches(`\A(rt|stdc\+\+|gomp|cudadevrt|cudart_static)\z`, name):
			found = append(found, library{name: name, cuda: name[0] == 'c'})
		default:
			found = append(found, library{name: name, need: repro.Need("lib:" + name)})
		}
	}
	return found
}

func hasLibrary(list []library, name string) bool {
	return slices.ContainsFunc(list, func(lib library) bool { return lib.name == name })
}

func fromToolkit(list []library) bool {
	return slices.ContainsFunc(list, func(lib library) bool { return lib.cuda })
}

func (p *proposal) needLibraries(list []library) {
	for _, lib := range list {
		p.need(lib.need)
		if lib.need == repro.NeedVulkan { // Most machines with a driver lack the headers.
			p.need("lib:vulkan")
		}
	}
}

// onlyBuilds takes the GPU out of the needs, since a compiler's bug shows on any machine that has the compiler.
func (p *proposal) onlyBuilds() {
	p.note("With no main, or with -c, there is no program to run. So this only builds, and needs no GPU.")
	needs := p.needs
	p.needs, p.run = nil, ""
	for _, need := range needs {
		switch need {
		case repro.NeedCUDA:
			need = "cmd:nvcc"
		case repro.NeedHIP:
			need = "cmd:hipcc"
		case repro.NeedOpenCL:
			need = "lib:OpenCL"
		case repro.NeedVulkan:
			need = "lib:vulkan"
		}
		p.need(need)
	}
}
