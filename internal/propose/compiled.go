package propose

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gpurepro/repro"
)

// A library is linked when the code mentions it, usually by including its header.
type library struct {
	mention *regexp.Regexp
	link    string
	need    repro.Need // empty for what comes with the compiler
	cuda    bool       // the code must be built with nvcc
}

func header(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*#\s*include\s*[<"](` + pattern + `)[>"]`)
}

func cudaLibrary(headers, name string) library {
	return library{mention: header(headers), link: "-l" + name, need: repro.Need("lib:" + name), cuda: true}
}

func libraries() []library {
	return []library{
		{mention: header(`cuda_runtime(_api)?\.h|thrust/.*|cub/.*`), cuda: true},
		{mention: header(`cuda\.h`), link: "-lcuda", cuda: true},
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
		{mention: header(`CL/(cl\w*|opencl)\.h(pp)?`), link: "-lOpenCL", need: repro.NeedOpenCL},
		{
			mention: regexp.MustCompile(`\bcblas\.h\b|\b[sdcz](gemm|gemv|axpy|dot)_\s*\(`),
			link:    "-lopenblas",
			need:    "lib:openblas",
		},
		{mention: header(`omp\.h`), link: "-fopenmp"},
		{mention: header(`pthread\.h|thread`), link: "-lpthread"},
		{mention: header(`dlfcn\.h`), link: "-ldl"},
		{mention: header(`math\.h|complex\.h`), link: "-lm"},
	}
}

func forCompiled(files repro.Files, sources []string) proposal {
	code := concatenate(files, append(withExtension(files, ".h", ".hpp", ".cuh"), sources...))
	code = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`).ReplaceAll(code, nil)
	cuda := len(withExtension(files, ".cu")) > 0
	var needs []repro.Need
	var links []string
	for _, lib := range libraries() {
		if lib.mention.Match(code) {
			cuda = cuda || lib.cuda
			needs = append(needs, lib.need)
			links = append(links, lib.link)
		}
	}
	compiler, need := "cc", repro.Need("cmd:cc")
	if cuda {
		compiler, need = "nvcc -arch=native", repro.NeedCUDA
		if needsDeviceRuntime(code) {
			compiler += " -rdc=true"
			links = append(links, "-lcudadevrt")
		}
		if i := slices.Index(links, "-fopenmp"); i >= 0 {
			links[i] = "-Xcompiler -fopenmp"
		}
	} else if len(withExtension(files, ".c")) < len(sources) {
		compiler, need = "c++", "cmd:c++"
	}
	command := []string{compiler}
	for _, source := range sources {
		// A source that another includes would be defined twice.
		if !header(regexp.QuoteMeta(path.Base(source))).Match(code) {
			command = append(command, shellPath(source))
		}
	}
	command = slices.Concat(command, []string{"-o main"}, links)
	command = slices.DeleteFunc(command, func(word string) bool { return word == "" })
	needs = slices.DeleteFunc(slices.Insert(needs, 0, need), func(n repro.Need) bool { return n == "" })
	return proposal{Title: sources[0], Needs: needs, Build: strings.Join(command, " "), Run: "./main"}
}

// These bounds keep the search quick in code of any size.
const (
	maxDeviceFunctions = 1000     // later functions are not searched
	maxBlockBytes      = 64 << 10 // a longer function is not searched
)

// needsDeviceRuntime looks for what only links as relocatable device code: a launch or a runtime
// call inside device code, or a device symbol from another file.
func needsDeviceRuntime(code []byte) bool {
	deviceCall := regexp.MustCompile(
		`<<<|\bcuda(Mem(set|cpy)\w*Async|Stream\w+|Event\w+|Malloc|Free|GetLastError|LaunchDevice)\s*\(`)
	for _, at := range regexp.MustCompile(`__(global|device)__[^;{=]*\)\s*\{`).FindAllIndex(code, maxDeviceFunctions) {
		if deviceCall.Match(block(code[at[1]:])) {
			return true
		}
	}
	return regexp.MustCompile(`extern\s+__(device|constant)__`).Match(code)
}

// block takes the code after an opening brace, and returns it up to the matching closing brace.
func block(code []byte) []byte {
	depth := 1
	for i, c := range code[:min(len(code), maxBlockBytes)] {
		if c == '{' {
			depth++
		} else if c == '}' {
			depth--
			if depth == 0 {
				return code[:i]
			}
		}
	}
	return nil
}
