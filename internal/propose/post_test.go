package propose_test

import (
	"strings"
	"testing"

	"gpurepro/internal/propose"
)

func TestPastedCodeIsNamedByItsCodeAlone(t *testing.T) {
	for want, pastes := range map[string][]string{
		"main.c": {
			"// port of our cudaMemcpy test\n#include <stdio.h>" + mainC,
			"char *s = \"\\\nprint(1)\";\n/*\nimport os\n*/" + mainC,
			"#include <stdio.h>\n#define WHY \"std::cudaFree <<<1>>>\"\nvoid f() {\nprint(1);\n}",
			"/* using namespace std */\nint x;",
			"#include <CL/cl.h>\nchar *s = \"__kernel void k(__global int *p) {}\";" + mainC,
		},
		"main.cu":  {"__global__ void k() {}", "#include <cuda_runtime.h>" + mainC, "#define F cudaFree(0)" + mainC},
		"main.cpp": {"#include <vector>", "// __global__\nint main() { std::puts(“cudaFree”); }"},
		"main.py": {
			"import cupy\nk = '''\n#include <a.h>\n__global__ void k() {\n}'''", "print('cudaFree')",
			"#!/usr/bin/env python3\nx = 1", "# include a note\nimport os, sys", "import torch\nrun = 'x'",
		},
		"run.sh": {
			"#!/bin/bash\ncat >a.cu <<E\n#include <a.h>\nE", "set -e\nnvcc a.cu\n./a.out", "nvidia-smi",
			"cat >a.c <<'EOF'\n#include <a.h>\nint main() {\n}\nEOF\ngcc a.c",
		},
		"repro.toml":       {"# mine\ntitle = 'a'\nrun = 'python3 a.py'", "needs = ['cuda']\nbuild = 'nvcc a.cu'"},
		"CMakeLists.txt":   {"cmake_minimum_required(VERSION 3.20)"},
		"Makefile":         {"CC = gcc\nall: a.c\n\t$(CC) a.c"},
		"shader.comp":      {shader},
		"kernel.cl":        {"__kernel void k(__global int *p) {\n}"},
		"requirements.txt": {"# pins\ntorch==2.7.1\nnumpy<=2\n"},
		"environment.yml":  {"name: a\ndependencies:\n  - numpy"},
	} {
		for _, paste := range pastes {
			if got := propose.NewReader().Name([]byte(paste)); got != want {
				t.Errorf("%q is named %s, not %s", paste, got, want)
			}
		}
	}
}

func TestAPostsCodeBecomesFilesAndNothingIsLost(t *testing.T) {
	for want, post := range map[string]string{
		"main.cu post.md: " + nvcc + "-O2 main.cu -o main; ./main 7": "# It hangs\nI ran this:\n```cpp\n" +
			"__global__ void k() {}" + mainC + "```\nas\n```bash\nnvcc -O2 main.cu\n./a.out 7\n```\nOutput of main.cu:\n" +
			"```cpp\nmain.cu(3): error: no\n  int main() {\n```\nThen I changed:\n```cpp\n__global__ void k() { x(); }\n```\n" +
			"and\n```cpp\nk<<<1, 2>>>();\n```\n```\ncudaErrorUnknown at 3\n```\n```console\n$ nvcc -V\n```",
		"main.c post.md shader.comp: [cmd:cc vulkan lib:vulkan cmd:glslangValidator] glslangValidator -V shader.comp " +
			"-o a.spv && cc main.c -o main -lvulkan; ./main": "```glsl\n" + shader + "```\nand\n```c\n" + usesVulkan +
			`char *f = "a.spv";` + mainC + "\n```",
		"bug.c k.cl post.md util.h: [cmd:cc] cc bug.c -o main; ./main": "**bug.c**:\n[CODE]#include \"util.h\"\n" +
			"char *f = \"k.cl\";" + mainC + "[/CODE] with [code=c]#pragma once\nint a[code];[/code]\n" +
			"~~~\n__kernel void k() {\n}\n~~~\n    ~~~~~^",
		"a.c b.c post.md: [cmd:cc] cc a.c b.c -o main; ./main": "1. First\n   ```c title=\"a.c\"\n   int main() {}\n   ```\n" +
			"> ```\n> // b.c\n>\n> int b;\n> int f() {}\n> ```",
		"post.md t1.cu: " + nvcc + "t1.cu -o t1; ./t1":               "```\n$ cat t1.cu" + mainC + "$ nvcc -o t1 t1.cu\n$ ./t1\nwrong\n$\n```",
		"main.c main2.c post.md: [cmd:cc] cc main.c -o main; ./main": "Bad:\n```" + mainC + "```\nGood:\n```" + mainC,
		"main.py post.md requirements.txt: [] ; python3 main.py": "```python\nimport numpy\n```\n```python\n" +
			"Traceback (most recent call last):\n  import numpy\n```\n```py\nx = 2\n```\n```\nnumpy==1.26.4\n```",
		"main.c: [cmd:cc] cc main.c -o main; ./main": "\ufeff```c\r\nint main() {}\r\n```\r\n",
	} {
		files := propose.NewReader().SplitPost("", []byte(post))
		if files == nil {
			t.Errorf("no files, for %s", want)
			continue
		}
		var kept string
		for _, content := range files {
			kept += string(content)
		}
		for line := range strings.Lines(post) {
			line = strings.Trim(line, "> \r\n")
			if !strings.Contains(kept, line) && !strings.ContainsAny(line, "`~[") {
				t.Errorf("%q was lost", line)
			}
		}
		names := files.Names()
		if _, r := proposed(t, files); strings.Join(names, " ")+": "+summary(r) != want {
			t.Errorf("\ngot  %s: %s\nwant %s", strings.Join(names, " "), summary(r), want)
		}
	}
}

func TestAProgramThatQuotesAFenceIsNoPost(t *testing.T) {
	for _, text := range []string{
		"import os\n'''\n```python\nimport sys\n```\n'''", "#include <a.h>\n/*\n```c" + mainC + "```\n*/",
		"#include <a.h>\nint x = a[code];" + mainC, "Only prose, and\n```\nsome output\n```",
	} {
		if files := propose.NewReader().SplitPost("", []byte(text)); files != nil {
			t.Errorf("%q gave %v", text, files.Names())
		}
	}
}
