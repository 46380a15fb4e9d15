package propose_test

import (
	"fmt"
	"strings"
	"testing"

	"gpurepro/internal/propose"
	"gpurepro/internal/reprotest"
	"gpurepro/repro"
)

const (
	mainC = "\nint main(void) {\n  return 0;\n}\n"
	nvcc  = "[cuda] nvcc -arch=native "
)

// proposed returns the manifest for the files, and the repro that it makes of them.
func proposed(t *testing.T, files repro.Files) (string, *repro.Repro) {
	t.Helper()
	manifest, err := propose.Manifest(files)
	if err != nil {
		t.Fatalf("%q: %v", files, err)
	}
	files[repro.ManifestName] = manifest
	r, err := repro.DefaultLimits().Admit(files)
	if err != nil || r.Cases[0].Symptoms != nil {
		t.Fatalf("%v\n%s", err, manifest)
	}
	return string(manifest), r
}

func summary(r *repro.Repro) string {
	return fmt.Sprintf("%v %s; %s", r.Needs, r.Cases[0].Build, r.Cases[0].Run)
}

// wantProposals takes the names and contents of files, by the summary of their proposal.
func wantProposals(t *testing.T, cases map[string][]string) {
	t.Helper()
	for want, files := range cases {
		if _, r := proposed(t, reprotest.Files(files...)); summary(r) != want {
			t.Errorf("\ngot  %s\nwant %s", summary(r), want)
		}
	}
}

func TestAProposalBuildsAndRunsBareCode(t *testing.T) {
	wantProposals(t, map[string][]string{
		nvcc + "a.cu -o main; ./main": {
			"a.cu", "__global__ void k() {}\nint main() { k<<<1,1>>>(); }\n// #include <cudnn.h>",
		},
		nvcc + "-rdc=true b.cu -o main -lcudadevrt; ./main": {
			"b.cu", "__global__ void k(int *p) {\n if (p) { } cudaMemsetAsync(p, 0, 4); }" + mainC,
		},
		nvcc + "-rdc=true c.cu -o main -lcudadevrt; ./main": {
			"c.cu", "__global__ void parent() { child<<<1,1>>>(); }" + mainC,
		},
		nvcc + "-Xcompiler -fopenmp d.cu -o main; ./main": {"d.cu", "#include <omp.h>" + mainC},
		nvcc + "e.c -o main -lcuda; ./main":               {"e.c", "\ufeff#include <cuda.h>\r\n" + mainC},
		nvcc + "f.cu -o main; ./main":                     {"f.cu", `#include "kernel.cu"` + mainC, "kernel.cu", ""},
		"[cuda lib:cublas lib:cusparse] nvcc -arch=native a.cu -o main -lcublas -lcusparse; ./main": {
			"a.cu", `#include "a.h"` + mainC, "a.h", "#include <cusparse.h>\n# include \"cublas_v2.h\"",
		},
		"[cmd:cc opencl] cc a.c -o main -lOpenCL -lm; ./main":     {"a.c", "#include <math.h>\n#include <CL/cl.h>" + mainC},
		"[cmd:cc lib:openblas] cc a.c -o main -lopenblas; ./main": {"a.c", "void dgemm_(char *);" + mainC},
		"[cmd:c++] c++ a.cpp -o main -lpthread; ./main":           {"a.cpp", "#include <thread>" + mainC},
		"[cmd:cc] cc ./-x.c 'my $bug.c' -o main; ./main":          {"my $bug.c", mainC, "-x.c", ""},
		"[cmd:cc] cc one.c shared.c -o main; ./main":              {"one.c", mainC, "two.c", mainC, "shared.c", ""},
		"[cmd:cc] cc main/a.c -o main.out; ./main.out":            {"main/a.c", mainC},
		"[nvidia cmd:python3] ; bash run.sh": {
			"run.sh", "# nvcc is not needed\nnvidia-smi -L | grep 'clinfo'\npython3 -V",
		},
		"[cmd:cc] cc long.c -o main -lm; ./main": {
			"long.c", "#include <math.h>\n" + strings.Repeat("// "+strings.Repeat("x", 100)+"\n", 10_000) + mainC,
		},
		"[] ; sh go": {"go", "#!/bin/sh\necho nvcc"},
	})
	_, err := propose.Manifest(reprotest.Files("notes.txt", ""))
	if !strings.Contains(fmt.Sprint(err), "no .cu, .c, .cpp, .py or .sh file") {
		t.Errorf("with no code: %v", err)
	}
}

func TestCommentsAndStringsAreNoClues(t *testing.T) {
	wantProposals(t, map[string][]string{
		"[cmd:cc] cc a.c -o main; ./main": {
			"a.c", "char *s = \"dgemm_(\";\n#define S \"cblas.h\"\n#if 0\n#include <cuda.h>\n#endif\n// ls -la" + mainC,
		},
		"[cmd:cc] cc b.c -o main -lm; ./main": {"b.c", "char *s = \"/*\";\n#include <math.h>\n/* */" + mainC},
		nvcc + "c.cu -o main; ./main":         {"c.cu", `__global__ void k() { printf("<<< cudaMalloc("); }` + mainC},
		"[cmd:python3] ; python3 a.py": {
			"a.py", "'''On cuda:\nimport torch\n'''\n# cuda is not needed; import cupy\nprint('no cuda here')",
		},
		"[cmd:python3] ; python3 z.py": {"a.py", "# has no __main__", "z.py", "if __name__ == '__main__': pass"},
	})
}

func TestACompileCommandGuidesTheProposal(t *testing.T) {
	wantProposals(t, map[string][]string{
		"[cmd:gcc cuda lib:nvblas lib:openblas] echo 'NVBLAS_CPU_BLAS_LIB libopenblas.so.0' >nvblas.conf && " +
			"gcc a.c -o test -Wl,--no-as-needed -lnvblas -lopenblas; ./test": {
			"a.c", "// gcc test.c -o test -L/usr/local/cuda/lib64 -lnvblas\nvoid dgemm_(char *);" + mainC,
		},
		"[cuda lib:nvblas lib:openblas] nvcc -arch=native a.c -o main -Xlinker --no-as-needed -lnvblas -lopenblas; ./main": {
			"a.c", "/* Link with -lnvblas to see it. */\nvoid dgemm_(char *);" + mainC, "nvblas.conf", "",
		},
		nvcc + "-O3 -std=c++17 '-DN=1 + 2' -Xcompiler -Wall --default-stream per-thread a.cu -o bug; ./bug 8 'a b'": {
			"a.cu", "/*\n * Build: /opt/cuda/bin/nvcc -O3 -std=c++17 -arch sm_70 -D'N=1 + 2' -Xcompiler -Wall \\\n" +
				" *   -I$CUDA/include --default-stream per-thread a.cu -o ../bin/bug\n * Run: ./bug 8 'a b' >log\n */" + mainC,
		},
		"[cmd:g++ lib:fftw3] g++ -Iinc a.cpp -o main -lfftw3; ./main": {
			"a.cpp", "// I build with g++-12 -Iinc -I.. a.cpp -lfftw3 and it's -O0 that fails.\n// Usage:\n// ./a.out [size]" +
				mainC, "inc/a.h", "",
		},
		"[cmd:gcc] gcc -g b.c -o main; ./main": {
			"b.c", "// gcc -g b.c $(touch x) -fplugin=a.so -o \"$(id)\" @more -wrapper evil; rm -rf ~ | sh" + mainC,
		},
		"[cmd:gcc] gcc -O1 c.c -o c; ./c": {"c.c", "// gcc -O1 -c c.c && gcc c.o -o c" + mainC},
		"[cuda cmd:compute-sanitizer] nvcc -arch=native d.cu -o main; compute-sanitizer --tool racecheck ./main 3": {
			"d.cu", "// $ nvcc d.cu\n// $ compute-sanitizer --tool racecheck ./a.out 3" + mainC,
		},
		"[cmd:python3] ; python3 z.py --size 4": {"a.py", "", "z.py", "", "README.md", "Run `python z.py --size 4`."},
	})
	const comment = "// nvcc -arch=sm_70 -L/opt/x a.cu\n// CUDA_LAUNCH_BLOCKING=1 LD_PRELOAD=a.so CUDA_VISIBLE_DEVICES=3 ./a.out"
	manifest, r := proposed(t, reprotest.Files("a.cu", comment+mainC))
	if fmt.Sprint(r.Cases[0].Env) != "map[CUDA_LAUNCH_BLOCKING:1]" ||
		!strings.Contains(manifest, "one machine: -L/opt/x") || !strings.Contains(manifest, "stands for -arch=sm_70") {
		t.Error(manifest)
	}
}

func TestABugInTheBuildNeedsNoGPU(t *testing.T) {
	wantProposals(t, map[string][]string{
		"[cmd:nvcc] nvcc -c a.cu; ":              {"a.cu", "// There is no main() here.\n__global__ void k() {}"},
		"[cmd:nvcc] nvcc -c -arch=sm_90 a.cpp; ": {"a.cpp", "// nvcc -arch=sm_90 -c a.cpp" + mainC},
		"[cmd:nvcc] nvcc -ptx b.cu; ":            {"b.cu", "// nvcc -ptx b.cu -o b.ptx"},
		"[cmd:cc lib:OpenCL] cc -c a.c; ":        {"a.c", "#include <CL/cl.h>"},
		"[cmd:make cmd:nvcc] make; ":             {"a.cu", "", "Makefile", "a.o: a.cu\n\tnvcc -c a.cu"},
	})
}

func TestCMakeAndMakeBuildTheirOwnProgram(t *testing.T) {
	const cmake = "[cmd:cmake cmd:make cmd:cc] cmake -S . -B build && cmake --build build -j4; "
	lists := func(text string, more ...string) []string {
		return append([]string{"src/a.c", mainC, "CMakeLists.txt", text}, more...)
	}
	makefile := func(text string) []string { return []string{"a.c", mainC, "Makefile", text} }
	wantProposals(t, map[string][]string{
		cmake + "./build/demo": lists("project(demo C) # no CUDA\n# add_executable(old a.c)\n" +
			"add_executable(unit_tests t.c)\nADD_EXECUTABLE( ${PROJECT_NAME}\n  src/a.c)"),
		cmake + "./build/src/inner": lists("add_subdirectory(src)\nadd_subdirectory(.)",
			"src/CMakeLists.txt", `add_executable("inner" a.c)`),
		cmake + "./build/bin/b": lists("set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)\n" +
			"add_executable(a src/a.c)\nset_target_properties(a PROPERTIES OUTPUT_NAME b)"),
		cmake: lists("add_executable(${UNKNOWN} src/a.c)"),
		"[cmd:cmake cmd:make cuda] cmake -S . -B build -DCMAKE_CUDA_ARCHITECTURES=native && cmake --build build -j4; " +
			"./build/k": lists("project(k CUDA)\nadd_executable(k src/a.c)"),

		"[cmd:make cmd:cc] make; ./bug 5": makefile(".PHONY: all\nNAME := bug # nvcc\nall: $(NAME)\n\n" +
			"$(NAME): a.o\n\t$(CC) $(LDFLAGS) -o $@ $^\n%.o: %.c\n\t$(CC) -c $<\nrun: all\n\t@./$(NAME) 5"),
		"[cmd:make cmd:cc] make; ./a":     makefile("a: a.o"),
		"[cmd:make cmd:cc] make; ./out/b": makefile("all:\n\tmkdir out\n\tgcc a.c \\\n\t  -o out/b"),
		"[cmd:make cuda] make; ./a.out":   makefile("all:\n\tnvcc a.c"),
	})
}

func FuzzAProposalIsAValidManifest(f *testing.F) {
	f.Add("# A \"title\"\x01\n```c\n// gcc a.c -o 'x y' '-D\t' -l\n// A=1 ./a.out $(x)\nint main() {}\n```", "a\n-r x", "a: b\n\tc")
	f.Add("[code]import torch[/code]", "dependencies:\n- pip:\n  - a", "add_executable(a b)")
	f.Fuzz(func(t *testing.T, post, list, build string) {
		for _, files := range []repro.Files{
			propose.NewReader().SplitPost("", []byte(post)),
			reprotest.Files("a.py", post, "requirements.txt", list, "environment.yml", list),
			reprotest.Files("a.c", post+mainC, "Makefile", build),
			reprotest.Files("a.c", post+mainC, "CMakeLists.txt", build),
			reprotest.Files("a.sh", post),
		} {
			if _, err := propose.Manifest(files); err == nil {
				proposed(t, files)
			}
		}
	})
}
